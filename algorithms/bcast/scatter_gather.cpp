#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/spread.hpp"

namespace collsim {
namespace {

// As in the MPI libraries, all blocks but the last few have the same size.
Blocks scattered_blocks(const Comm& comm, const Buffer& data) {
  const auto ranks = static_cast<std::uint64_t>(comm.size());
  return data.cut(comm.size(), (data.count() + ranks - 1) / ranks);
}

Task bcast_scatter_ring(Comm comm, Call call) {
  const FromRoot places(comm, call.root);
  const Blocks blocks = scattered_blocks(comm, call.output);
  co_await scatter_in_place(comm, places, blocks);
  for (const int step : ring_steps(comm, blocks)) {
    const int block = places.position() - step;
    co_await comm.sendrecv(blocks[places.wrapped(block)], places.rank_at(places.position() + 1),
                           blocks[places.wrapped(block - 1)],
                           places.rank_at(places.position() - 1));
  }
}

Task bcast_scatter_doubling(Comm comm, Call call) {
  const FromRoot places(comm, call.root);
  const Blocks blocks = scattered_blocks(comm, call.output);
  co_await scatter_in_place(comm, places, blocks);
  co_await gather_by_doubling(comm, places, blocks);
}

Cost bcast_scatter_ring_cost(const CostModel& model, double bytes, const Settings& /*settings*/) {
  return binomial_scatter_cost(model, bytes) +
         (model.ranks() - 1) * model.shift(1, bytes / model.ranks());
}

Cost bcast_scatter_doubling_cost(const CostModel& model, double bytes,
                                 const Settings& /*settings*/) {
  return binomial_scatter_cost(model, bytes) + doubling_cost(model, bytes);
}

}  // namespace

void add_bcast_scatter_gather(Registry& registry) {
  registry.add({.operation = Operation::bcast,
                .name = "scatter_doubling",
                .summary = "scatter, then allgather by recursive doubling",
                .formula = "2*lg(P)*a + 2*(P-1)/P*n*b",
                .source = sources::mpich,
                .cost = bcast_scatter_doubling_cost,
                .run = bcast_scatter_doubling});
  registry.add({.operation = Operation::bcast,
                .name = "scatter_ring",
                .summary = "scatter, then allgather round a ring; for large messages",
                .formula = "(lg(P)+P-1)*a + 2*(P-1)/P*n*b",
                .source = "Barnett and others, SHPCC 1994",
                .cost = bcast_scatter_ring_cost,
                .run = bcast_scatter_ring});
}

}  // namespace collsim
