#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/channels.hpp"
#include "algorithms/patterns/multi_rail.hpp"

namespace collsim {
namespace {

// Broadcasts among the node leaders, and then within each node.
template <class Between>
Task bcast_by_node(Comm comm, Call call, Between between, const Variant* within) {
  const NodeGrid grid(comm);
  const Leaders leaders(comm, grid, call.root);
  call.root = grid.node_of(call.root);
  if (leaders.has_caller) co_await between(leaders.group, call);
  call.root = leaders.slot;
  co_await (*within)(grid.node, call);
}

Task bcast_leaders(Comm comm, Call call) {
  return bcast_by_node(comm, call, std::cref(call.settings->algorithm("between")),
                       &call.settings->algorithm("within"));
}

Task multicast_between_nodes(Comm rail, Call call) {
  co_await rail.offload_bcast(Offload::multicast, call.output, call.root);
}

Task bcast_multicast(Comm comm, Call call) {
  return bcast_by_node(comm, call, multicast_between_nodes, &use<"bcast/binomial">());
}

Task bcast_core_direct(Comm comm, Call call) {
  return use<"bcast/binomial">()(comm.on_adapter(), call);
}

Task bcast_on_channel(Comm comm, Call call, int channel) {
  const ChannelPlan plan(*call.settings);
  return bcast_down(comm, ChannelRing(comm, *call.settings, channel).chain_from(call.root, +1),
                    {call.output.split(plan.channels)[channel].segments(plan.chunk)}, {fifo_slots});
}

}  // namespace

void add_bcast_hierarchical(Registry& registry) {
  registry.add({.operation = Operation::bcast,
                .name = "leaders",
                .summary = "between one rank of each node, then within the nodes",
                .formula = "as between",
                .source = sources::by_node,
                .parameters = {between_parameter(Operation::bcast, {"binomial", "scatter_ring"}),
                               algorithm_parameter("within", "the bcast within a node",
                                                   Operation::bcast, {"binomial"})},
                .refusal = layers_refusal,
                .cost = rooted_leaders_cost,
                .run = bcast_leaders});
  registry.add(multi_rail_entry(Operation::bcast, "scatter_ring"));
  registry.add(channel_chain_entry(Operation::bcast, on_channels<bcast_on_channel>));
  registry.add({.operation = Operation::bcast,
                .name = "multicast",
                .summary = "switches copy the root's packets to every node",
                .formula = "a + n*b",
                .source = "Liu, Mamidala and Panda, IPDPS 2004",
                .needs = Offload::multicast,
                .run = bcast_multicast});
  registry.add({.operation = Operation::bcast,
                .name = "core_direct",
                .summary = "adapters pass it down a binomial tree, with no host",
                .formula = "lg(P)*(a + n*b)",
                .source = sources::core_direct,
                .needs = Offload::core_direct,
                .run = bcast_core_direct});
}

}  // namespace collsim
