#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/channel_trees.hpp"

namespace collsim {
namespace {

Task in_switches(Comm comm, Call call) {
  co_await comm.offload_allreduce(Offload::sharp, call.input, into(call.output), call.op);
}

Task in_switches_by_rails(Comm comm, Call call, const Variant* scatter, const Variant* gather) {
  const Comm node = comm.within_node();
  if (node.size() == 1) {
    co_await in_switches(comm.across_nodes(), call);
    co_return;
  }
  const Buffer share = call.output.split(node.size())[node.rank()];
  co_await (*scatter)(node, call.with_buffers(call.input, share));
  const Task between = allreduce_shares(comm, call, in_switches);
  co_await between;
  co_await (*gather)(node, call.with_buffers(share, call.output));
}

// The switches sum what the nodes send up a tree, and send the result down it.
Task allreduce_sharp(Comm comm, Call call) {
  if (call.settings->choice("senders") == "leader")
    return allreduce_by_leaders(comm, call, in_switches);
  return in_switches_by_rails(comm, call, &use<"reduce_scatter/ring">(), &use<"allgather/ring">());
}

Task collnet_chain_channel(Comm comm, Call call, int channel) {
  const Chunks chunks = share_of_channel(call, channel);
  const NodeGrid domains = NodeGrid::of_domains(comm);
  const auto between_heads = [heads = domains.rail, sums = chunks.input.over(chunks.output),
                              op = call.op](int chunk) {
    return heads.offload_allreduce(Offload::sharp, sums[chunk], into(sums[chunk]), op);
  };
  return reduce_then_bcast(comm, chain_through_domain(comm, domains, channel), chunks,
                           {.at_root = between_heads});
}

// Every rank heads a rail. A channel takes one chunk for each at a time, and channels overlap.
Task collnet_direct_channel(Comm comm, Call call, int channel) {
  const ChannelPlan plan(*call.settings);
  const auto heads = static_cast<std::uint64_t>(NodeGrid(comm).min_slots());
  const Blocks inputs = call.input.split(plan.channels)[channel].segments(plan.chunk * heads);
  const Blocks outputs = inputs.over(call.output.split(plan.channels)[channel]);
  for (const int index : comm.repeat(inputs.size())) {
    co_await in_switches_by_rails(comm, call.with_buffers(inputs[index], outputs[index]),
                                  &use<"reduce_scatter/direct">(), &use<"allgather/direct">());
  }
}

}  // namespace

void add_allreduce_sharp(Registry& registry) {
  registry.add({.operation = Operation::allreduce,
                .name = "sharp",
                .summary = "InfiniBand switches reduce between nodes",
                .formula = "a + n*b",
                .source = sources::sharp,
                .parameters = {choice_parameter(
                    "senders", "one rank of each node sends the whole vector, or each sends a part",
                    {"leader", "all"})},
                .needs = Offload::sharp,
                .run = allreduce_sharp});
  registry.add({.operation = Operation::allreduce,
                .name = "collnet_chain",
                .summary = "NCCL's: a chain through each node, and the switches between them",
                .formula = "max(a + n*b, c*a + n/channels*b)",
                .source = sources::nccl,
                .parameters = ChannelPlan::parameters("512K"),
                .needs = Offload::sharp,
                .run = on_channels<collnet_chain_channel>});
  registry.add({.operation = Operation::allreduce,
                .name = "collnet_direct",
                .summary = "NCCL's: all to all within each node, and the switches along each rail",
                .formula = "max(a + n*b, c*a + n/channels*b)",
                .source = sources::nccl,
                .parameters = ChannelPlan::parameters("512K"),
                .needs = Offload::sharp,
                .run = on_channels<collnet_direct_channel>});
}

}  // namespace collsim
