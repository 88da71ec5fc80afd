#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/ring.hpp"

namespace collsim {
namespace {

// After round k, a rank has heard from the 2^(k+1) - 1 ranks before it.
// Hensgen, Finkel and Manber, IJPP 17(1), 1988.
Task run(Comm comm, Call call) {
  const Ring ring(comm);
  for (int distance = 1; distance < comm.size(); distance *= 2) {
    co_await comm.sendrecv(call.input, ring.at(+distance), call.output, ring.at(-distance));
  }
}

// ceil(log2 P) * alpha
Cost cost(const CostModel& model, double /*bytes*/, const Settings& /*settings*/) {
  Cost total;
  for (int distance = 1; distance < model.ranks(); distance *= 2) total += model.shift(distance, 0);
  return total;
}

}  // namespace

const Algorithm& barrier_dissemination() {
  static const Algorithm entry{.operation = Operation::barrier,
                               .name = "dissemination",
                               .summary = "log2 P rounds of empty messages",
                               .cost = cost,
                               .run = run};
  return entry;
}

}  // namespace collsim
