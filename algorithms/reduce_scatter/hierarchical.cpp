#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/block_moves.hpp"
#include "algorithms/patterns/nvls_channels.hpp"
#include "algorithms/patterns/redistribute.hpp"

namespace collsim {
namespace {

// Reduce-scatters within each node, and then along each rail.
template <class Within>
Task reduce_scatter_on_even_nodes(Comm comm, Call call, Within within) {
  const NodeGrid grid(comm);
  const Scratch scratch = comm.scratch(call.input, call.input.count());
  const Buffer rail = scratch.split(grid.node.size())[grid.node.rank()];
  const int columns = grid.in_blocks ? grid.node.size() : 1;
  co_await transpose(comm, call.input, scratch, comm.size() / columns, columns);
  co_await within(grid.node, call.with_buffers(scratch, rail));
  co_await call.settings->algorithm("between")(grid.rail, call.with_buffers(rail, call.output));
}

// Each full rail reduces an equal share of the vector, which is then redistributed to its owners.
template <class Within>
Task reduce_scatter_on_uneven_nodes(Comm comm, Call call, Within within) {
  const NodeGrid grid(comm);
  const Scratch sum = comm.scratch(call.input, call.input.count());
  co_await within(grid.node,
                  call.with_buffers(call.input, sum.split(grid.node.size())[grid.node.rank()]));
  co_await redistribute(grid.node, sum, grid.node.size(), grid.min_slots());
  const Distribution by_rail = Distribution::by_rail(sum, grid);
  const Buffer own = by_rail.part_of(sum, comm.rank());
  if (grid.has_full_rail()) {
    const Buffer rail = sum.split(grid.min_slots())[grid.node.rank()];
    co_await call.settings->algorithm("between")(grid.rail, call.with_buffers(rail, own));
  }
  co_await redistribute(comm, own, by_rail, call.output, Distribution::by_rank(sum, comm.size()));
}

template <class Within>
Task reduce_scatter_by_node(Comm comm, Call call, Within within) {
  return NodeGrid(comm).is_uneven() ? reduce_scatter_on_uneven_nodes(comm, call, within)
                                    : reduce_scatter_on_even_nodes(comm, call, within);
}

Task reduce_scatter_hierarchical(Comm comm, Call call) {
  return reduce_scatter_by_node(comm, call, std::cref(call.settings->algorithm("within")));
}

Task reduce_scatter_in_nvswitch(Comm comm, Call call) {
  co_await comm.offload_reduce_scatter(Offload::nvls, call.input, into(call.output), call.op);
}

Task reduce_scatter_nvls(Comm comm, Call call) {
  if (comm.offers(Offload::nvls)) return reduce_scatter_in_nvswitch(comm, call);
  return reduce_scatter_by_node(comm, call, reduce_scatter_in_nvswitch);
}

Task reduce_scatter_on_channel(Comm comm, Call call, int channel) {
  const ChannelRing ring(comm, *call.settings, channel);
  const Blocks blocks = call.input.split(comm.size());
  const Slices slices(blocks, *call.settings, channel);
  for (const int loop : comm.repeat(slices.loops()))
    co_await channel_ring_reduce(comm, &ring, slices, loop, blocks, call.output, call.op);
}

}  // namespace

void add_reduce_scatter_hierarchical(Registry& registry) {
  registry.add({.operation = Operation::reduce_scatter,
                .name = "hierarchical",
                .summary = "within the nodes, then along each rail",
                .formula = "as between",
                .source = sources::by_node,
                .parameters = {between_parameter(Operation::reduce_scatter, {"ring", "circulant"}),
                               algorithm_parameter("within", "the one within a node",
                                                   Operation::reduce_scatter, {"ring"})},
                .refusal = equal_layers_refusal,
                .cost = block_layers_cost,
                .run = reduce_scatter_hierarchical});
  registry.add(channel_ring_entry(Operation::reduce_scatter, "(P-1)*(m*a + n/P*b)",
                                  with_reductions<channel_ring_cost>,
                                  on_channels<reduce_scatter_on_channel>));
  registry.add(nvls_entry(Operation::reduce_scatter, "NVSwitches reduce each block", "ring",
                          reduce_scatter_nvls));
  registry.add(blocked_channel_nvls_entry(Operation::reduce_scatter));
}

}  // namespace collsim
