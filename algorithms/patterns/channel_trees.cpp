#include "algorithms/patterns/channel_trees.hpp"

namespace collsim {

Chunks share_of_channel(const Call& call, int channel) {
  const ChannelPlan plan(*call.settings);
  return {{call.input.split(plan.channels)[channel].segments(plan.chunk)},
          call.output.split(plan.channels)[channel],
          call.op};
}

Task up_and_down(Comm comm, Links links, Chunks chunks, Stages stages) {
  // In place, a chunk may come down only once it has gone up.
  const bool waits = links.is_root() || chunks.input.blocks.whole() == chunks.output;
  const Baton gone_up = waits ? Baton(comm, 0) : Baton();
  const bool has_more = links.is_root() && stages.at_root != nullptr;
  const Baton may_descend = has_more ? Baton(comm, 1) : gone_up;

  Request up = comm.fork(reduce_up, links, chunks.input, chunks.output, chunks.op,
                         Pace{slots_ahead, stages.after, gone_up});
  Request more;
  if (has_more) more = comm.fork(stages.at_root, chunks, gone_up, may_descend);
  const Pace down{slots_ahead * links.children.size(), may_descend, stages.then};
  co_await bcast_down(comm, links, chunks.input.over(chunks.output), down);
  co_await up;
  co_await more;
}

}  // namespace collsim
