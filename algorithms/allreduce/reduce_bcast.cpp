#include "algorithms/catalogue.hpp"

namespace collsim {
namespace {

Task run(Comm comm, Call call) {
  call.root = 0;
  co_await plain<reduce_binomial>()(comm, call);
  co_await plain<bcast_binomial>()(comm, call.with_buffers(call.output, call.output));
}

// ceil(log2 P) * (2 alpha + n * (2 beta + gamma))
Cost cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return plain<reduce_binomial>().cost(model, bytes) + plain<bcast_binomial>().cost(model, bytes);
}

}  // namespace

const Algorithm& allreduce_reduce_bcast() {
  static const Algorithm entry{.operation = Operation::allreduce,
                               .name = "reduce_bcast",
                               .summary = "up a binomial tree and down again; the fewest messages",
                               .cost = cost,
                               .run = run};
  return entry;
}

}  // namespace collsim
