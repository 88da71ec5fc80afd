#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/channels.hpp"
#include "algorithms/patterns/multi_rail.hpp"

namespace collsim {
namespace {

// Each node reduces to its leader, and the leaders reduce to the root.
Task reduce_leaders(Comm comm, Call call) {
  const NodeGrid grid(comm);
  const int root = call.root;
  const Leaders leaders(comm, grid, root);
  const bool needs_room = leaders.has_caller && comm.rank() != root;
  const Scratch scratch = comm.scratch(call.input, needs_room ? call.input.count() : 0);
  const Buffer sum = needs_room ? Buffer(scratch) : call.output;

  call.root = leaders.slot;
  co_await call.settings->algorithm("within")(grid.node, call.with_buffers(call.input, sum));
  call.root = grid.node_of(root);
  if (leaders.has_caller)
    co_await call.settings->algorithm("between")(leaders.group,
                                                 call.with_buffers(sum, call.output));
}

Task reduce_on_channel(Comm comm, Call call, int channel) {
  const ChannelPlan plan(*call.settings);
  return reduce_up(comm, ChannelRing(comm, *call.settings, channel).chain_from(call.root, -1),
                   {call.input.split(plan.channels)[channel].segments(plan.chunk)},
                   call.output.split(plan.channels)[channel], call.op, {fifo_slots});
}

}  // namespace

void add_reduce_hierarchical(Registry& registry) {
  registry.add({.operation = Operation::reduce,
                .name = "leaders",
                .summary = "within the nodes, then between one rank of each",
                .formula = "as between",
                .source = sources::by_node,
                .parameters = {between_parameter(Operation::reduce, {"binomial", "rabenseifner"}),
                               algorithm_parameter("within", "the reduce within a node",
                                                   Operation::reduce, {"binomial"})},
                .refusal = layers_refusal,
                .cost = rooted_leaders_cost,
                .run = reduce_leaders});
  registry.add(multi_rail_entry(Operation::reduce, "rabenseifner"));
  registry.add(channel_chain_entry(Operation::reduce, on_channels<reduce_on_channel>));
}

}  // namespace collsim
