#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/channel_trees.hpp"

namespace collsim {
namespace {

Task allreduce_on_ring_channel(Comm comm, Call call, int channel) {
  const ChannelRing ring(comm, *call.settings, channel);
  const Blocks blocks = call.output.split(comm.size());
  const Slices slices(blocks, *call.settings, channel);
  for (const int loop : comm.repeat(slices.loops())) {
    co_await channel_ring_reduce(comm, &ring, slices, loop, blocks.over(call.input),
                                 blocks[comm.rank()], call.op);
    co_await channel_ring_gather(comm, &ring, slices, loop, blocks);
  }
}

Cost allreduce_channel_ring_cost(const CostModel& model, double bytes, const Settings& settings) {
  return 2 * channel_ring_cost(model, bytes, settings) + model.reduce_on_receipt(bytes);
}

// A chain runs through each NVLink domain, and its first rank joins the tree over the domains. The
// first `rings` channels take the first tree, each by another adapter, and the next the second.
Task allreduce_on_tree_channel(Comm comm, Call call, int channel) {
  const NodeGrid domains = NodeGrid::of_domains(comm);
  int rings = call.settings->integer("rings");
  if (rings == 0) rings = (call.settings->integer("channels") + 1) / 2;
  TreeNeighbors tree = chain_through_domain(comm, domains, channel % rings);
  if (tree.is_root()) {
    const TreeNeighbors above = tree_across_domains(domains, channel / rings % 2);
    tree.parent = above.parent;
    tree.children.insert(tree.children.begin(), above.children.rbegin(), above.children.rend());
  }
  return reduce_then_bcast(comm, std::move(tree), share_of_channel(call, channel), {});
}

// The first chunk goes up and down, and the others follow; a node sends each of them twice.
Cost allreduce_tree_cost(const CostModel& model, double bytes, const Settings& settings) {
  if (model.ranks() == 1) return {};
  const ChannelPlan plan(settings);
  const double chunks = segments_in(bytes / plan.channels, plan.chunk);
  const CostModel node = model.within_node().on_channels(plan.channels, plan.protocol);
  const CostModel heads = model.leaders().on_channels((plan.channels + 1) / 2, plan.protocol);
  const double near = node.ranks() > 1 ? node.shift(1, 2 * bytes / chunks).seconds : 0;
  const double far = heads.ranks() > 1 ? heads.shift(1, 2 * bytes / chunks).seconds : 0;
  const double depth = (node.ranks() - 1) * near + std::ceil(std::log2(heads.ranks())) * far;
  return {2 * depth + (chunks - 1) * (std::max(near, far) +
                                      2 * model.reduce_on_receipt(bytes / chunks).seconds),
          2 * plan.channels * chunks * model.messages(model.ranks() - 1)};
}

}  // namespace

void add_allreduce_channels(Registry& registry) {
  registry.add(channel_ring_entry(Operation::allreduce, "2*(P-1)*(m*a + n/P*b)",
                                  allreduce_channel_ring_cost,
                                  on_channels<allreduce_on_ring_channel>));
  registry.add({.operation = Operation::allreduce,
                .name = "double_binary_tree",
                .summary = "NCCL's: half of the channels pipeline through each of two trees",
                .formula = "about (3*lg(P)+2*c-3)*(a + n/c*b)",
                .source = "Sanders, Speck and Träff, Parallel Computing 35(12), 2009",
                .parameters = ChannelPlan::parameters_with_rings("512K"),
                .cost = allreduce_tree_cost,
                .run = on_channels<allreduce_on_tree_channel>});
}

}  // namespace collsim
