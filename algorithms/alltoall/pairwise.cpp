#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/ring.hpp"

namespace collsim {
namespace {

// Step k sends to rank r + k. Thakur, Rabenseifner and Gropp, IJHPCA 19(1), 2005.
Task run(Comm comm, Call call) {
  // In place, a block would be overwritten before its turn to be sent.
  const bool in_place = call.input == call.output;
  const Scratch saved = comm.scratch(call.input, in_place ? call.input.count() : 0);
  if (in_place) co_await comm.copy(call.input, into(saved));

  const Ring ring(comm);
  const Blocks outgoing =
      (in_place ? static_cast<const Buffer&>(saved) : call.input).split(comm.size());
  const Blocks incoming = call.output.split(comm.size());
  if (!in_place) co_await comm.copy(outgoing[comm.rank()], into(incoming[comm.rank()]));
  for (int step = 1; step < comm.size(); ++step) {
    const int to = ring.at(+step);
    const int from = ring.at(-step);
    co_await comm.sendrecv(outgoing[to], to, incoming[from], from);
  }
}

// (P-1) * (alpha + n/P * beta)
Cost cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  Cost total;
  for (int step = 1; step < model.ranks(); ++step)
    total += model.shift(step, bytes / model.ranks());
  return total;
}

}  // namespace

const Algorithm& alltoall_pairwise() {
  static const Algorithm entry{.operation = Operation::alltoall,
                               .name = "pairwise",
                               .summary = "P-1 steps, each with one other rank; for large messages",
                               .cost = cost,
                               .run = run};
  return entry;
}

}  // namespace collsim
