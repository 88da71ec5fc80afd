#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/pairing.hpp"

namespace collsim {
namespace {

Task run(Comm comm, Call call) {
  const Pairing pair(comm.rank(), comm.size());
  if (pair.leads || pair.follows)
    co_await comm.sendrecv(call.input, pair.peer, call.output, pair.peer);
}

// alpha + n * beta
Cost cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return model.exchange(model.ranks() / 2, bytes,
                        std::min(2 * Pairing::pairs(model.ranks()), model.ranks()));
}

}  // namespace

const Algorithm& bisection_direct() {
  static const Algorithm entry{.operation = Operation::bisection,
                               .name = "direct",
                               .summary = "ranks r and r + P/2 swap a message, all pairs at once",
                               .cost = cost,
                               .run = run};
  return entry;
}

}  // namespace collsim
