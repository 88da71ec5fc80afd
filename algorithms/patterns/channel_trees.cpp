#include "algorithms/patterns/channel_trees.hpp"

namespace collsim {
namespace {

Task work_at_root(Comm branch, int chunks, SegmentCallback wait_reduced, SegmentCallback work,
                  Comm signals) {
  for (const int chunk : branch.repeat(chunks)) {
    co_await wait_reduced(chunk);
    co_await work(chunk);
    co_await signals.signal(signals.rank());
  }
}

}  // namespace

Chunks share_of_channel(const Call& call, int channel) {
  const ChannelPlan plan(*call.settings);
  return {{call.input.split(plan.channels)[channel].segments(plan.chunk)},
          call.output.split(plan.channels)[channel],
          call.op};
}

Task reduce_then_bcast(Comm comm, TreeNeighbors tree, Chunks chunks, ChunkCallbacks callbacks) {
  PipelineOptions up{fifo_slots, callbacks.first};
  PipelineOptions down{fifo_slots * tree.children.size(), {}, callbacks.last};
  // At the root, and in place, a chunk may come down only once it has gone up.
  if (tree.is_root() || chunks.input.blocks.whole() == chunks.output) {
    const Comm signals = comm.tagged(0);
    up.after = [signals](int /*chunk*/) { return signals.signal(signals.rank()); };
    down.before = [signals](int /*chunk*/) { return signals.wait_signal(signals.rank()); };
  }
  const Pieces output = chunks.input.over(chunks.output);

  Request reducing = comm.fork(reduce_up, tree, chunks.input, chunks.output, chunks.op, up);
  Request root_work;
  if (tree.is_root() && callbacks.at_root) {
    const Comm signals = comm.tagged(1);
    root_work = comm.fork(work_at_root, output.size(), down.before, callbacks.at_root, signals);
    down.before = [signals](int /*chunk*/) { return signals.wait_signal(signals.rank()); };
  }
  co_await bcast_down(comm, tree, output, down);
  co_await reducing;
  co_await root_work;
}

}  // namespace collsim
