#include "algorithms/catalogue.hpp"
#include "algorithms/patterns/channel_trees.hpp"

namespace collsim {
namespace {

// Each GPU has the NVSwitches sum its share, and then multicast it. Beyond one NVLink domain, the
// shares are allreduced between nodes in the meantime.
Task allreduce_nvls(Comm comm, Call call) {
  if (comm.offers(Offload::nvls)) {
    co_await comm.offload_allreduce(Offload::nvls, call.input, into(call.output), call.op);
    co_return;
  }
  const NodeGrid grid(comm);
  const int heads = grid.min_slots();
  const Buffer share =
      grid.has_full_rail() ? call.output.split(heads)[grid.node.rank()] : call.output.first(0);
  co_await grid.node.offload_reduce_scatter(Offload::nvls, call.input, into(share), call.op, heads);
  if (grid.has_full_rail())
    co_await call.settings->algorithm("between")(grid.rail, call.with_buffers(share, share));
  co_await grid.node.offload_allgather(Offload::nvls, share, into(call.output), heads);
}

// Each GPU's share of a chunk goes from the NVSwitches through a tree on its rail, and back. On
// uneven nodes, only the GPUs of full rails have a share.
Task nvls_tree_channel(Comm comm, Call call, int channel) {
  const ChannelPlan plan(*call.settings);
  const NodeGrid grid(comm);
  const int heads = grid.min_slots();
  const Buffer input = call.input.split(plan.channels)[channel];
  const Blocks inputs = input.segments(plan.chunk * static_cast<std::uint64_t>(heads));
  const Scratch partial = comm.scratch(input, input.count());
  const Scratch total = comm.scratch(input, input.count());
  const Blocks outputs = inputs.over(call.output.split(plan.channels)[channel]);
  const Chunks chunks =
      grid.has_full_rail()
          ? Chunks{{inputs.over(partial), heads, grid.node.rank()}, total, call.op}
          : Chunks{{partial.first(0).split(inputs.size())}, total.first(0), call.op};

  ChunkCallbacks callbacks;
  callbacks.first = [&, node = grid.node.tagged(0)](int chunk) {
    return node.offload_reduce_scatter(Offload::nvls, inputs[chunk], into(chunks.input[chunk]),
                                       call.op, heads);
  };
  callbacks.last = [&, node = grid.node.tagged(1)](int chunk) {
    return node.offload_allgather(Offload::nvls, chunks.input.over(chunks.output)[chunk],
                                  into(outputs[chunk]), heads);
  };
  const TreeNeighbors tree =
      grid.has_full_rail() ? double_binary_tree(channel % 2, grid.rail.rank(), grid.rail.size())
                           : TreeNeighbors{};
  co_await reduce_then_bcast(grid.rail, tree, chunks, callbacks);
}

}  // namespace

void add_allreduce_nvls(Registry& registry) {
  registry.add(nvls_entry(Operation::allreduce, "NVSwitches reduce and multicast", "rabenseifner",
                          allreduce_nvls));
  registry.add({.operation = Operation::allreduce,
                .name = "nvls_tree",
                .summary = "NCCL's: NVSwitches within nodes, and a double binary tree on each rail",
                .formula = "about (3*lg(P)+2*c-3)*(a + n/c*b)",
                .source = sources::nccl,
                .parameters = ChannelPlan::parameters("128K"),
                .needs = Offload::nvls,
                .refusal = nvls_refusal,
                .run = on_channels<nvls_tree_channel>});
}

}  // namespace collsim
