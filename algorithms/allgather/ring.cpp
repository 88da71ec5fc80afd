#include "algorithms/patterns/ring.hpp"
#include "algorithms/catalogue.hpp"

namespace collsim {
namespace {

// Each step forwards the block that the previous step received.
// Thakur, Rabenseifner and Gropp, IJHPCA 19(1), 2005.
Task run(Comm comm, Call call) {
  const Ring ring(comm);
  const Blocks blocks = call.output.split(comm.size());

  co_await comm.copy(call.input, into(blocks[comm.rank()]));
  for (int step = 1; step < comm.size(); ++step) {
    co_await comm.sendrecv(blocks[ring.at(1 - step)], ring.at(+1), blocks[ring.at(-step)],
                           ring.at(-1));
  }
}

// (P-1) * (alpha + n/P * beta)
Cost cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return (model.ranks() - 1) * model.shift(1, bytes / model.ranks());
}

}  // namespace

const Algorithm& allgather_ring() {
  static const Algorithm entry{.operation = Operation::allgather,
                               .name = "ring",
                               .summary = "passes blocks round a ring; fewest bytes",
                               .cost = cost,
                               .run = run};
  return entry;
}

}  // namespace collsim
