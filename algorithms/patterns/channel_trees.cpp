#include "algorithms/patterns/channel_trees.hpp"

namespace collsim {
namespace {

Task turn_at_root(Comm /*branch*/, int chunks, Hook has_risen, Hook work, Comm signals) {
  for (int chunk = 0; chunk < chunks; ++chunk) {
    co_await has_risen(chunk);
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

Task up_and_down(Comm comm, Links links, Chunks chunks, Stages stages) {
  PipelineOptions up{slots_ahead, stages.first};
  PipelineOptions down{slots_ahead * links.children.size(), {}, stages.last};
  // At the root, and in place, a chunk may come down only once it has gone up.
  if (links.is_root() || chunks.input.blocks.whole() == chunks.output) {
    const Comm signals = comm.tagged(0);
    up.after = [signals](int /*chunk*/) { return signals.signal(signals.rank()); };
    down.before = [signals](int /*chunk*/) { return signals.wait_signal(signals.rank()); };
  }
  const Pieces output = chunks.input.over(chunks.output);

  Request rising = comm.fork(reduce_up, links, chunks.input, chunks.output, chunks.op, up);
  Request turning;
  if (links.is_root() && stages.at_root) {
    const Comm signals = comm.tagged(1);
    turning = comm.fork(turn_at_root, output.size(), down.before, stages.at_root, signals);
    down.before = [signals](int /*chunk*/) { return signals.wait_signal(signals.rank()); };
  }
  co_await bcast_down(comm, links, output, down);
  co_await rising;
  co_await turning;
}

}  // namespace collsim
