#include "algorithms/catalogue.hpp"

namespace collsim {
namespace {

// Sends the fewest bytes, but takes 2(P-1) steps. Patarasuk and Yuan, JPDC 69(2), 2009.
Task run(Comm comm, Call call) {
  const Buffer own = call.output.split(comm.size())[comm.rank()];
  co_await plain<reduce_scatter_ring>()(comm, call.with_buffers(call.input, own));
  co_await plain<allgather_ring>()(comm, call.with_buffers(own, call.output));
}

// 2(P-1) * (alpha + n/P * beta) + (P-1)/P * n * gamma
Cost cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return plain<reduce_scatter_ring>().cost(model, bytes) +
         plain<allgather_ring>().cost(model, bytes);
}

}  // namespace

const Algorithm& allreduce_ring() {
  static const Algorithm entry{
      .operation = Operation::allreduce,
      .name = "ring",
      .summary = "reduce-scatter then allgather round a ring; for large messages",
      .cost = cost,
      .run = run};
  return entry;
}

}  // namespace collsim
