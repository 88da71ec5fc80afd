#include "sim/run/channel_folding.hpp"

#include "algorithms/core/operations.hpp"
#include "sim/run/rank_program.hpp"

namespace collsim::sim {
namespace {

// The last copies of a message arrive after the simulated one. That time is left out, so each
// channel must send enough messages to make it a small share of the whole.
constexpr double min_messages_per_channel = 64;
// A message and its copies form a burst, where real channels would interleave. For more copies than
// this, that changes the contention by several percent, unless a second channel is simulated.
constexpr int max_copies_of_lone_channel = 4;

}  // namespace

std::optional<Folding> with_channels_folded(const RankMap& rank_map,
                                            std::optional<Folding> folding) {
  const Point& point = rank_map.point();
  const CallContext& call = rank_map.call(0);
  // From a root, the pipeline is as deep as the job is large. Its filling then takes much of the
  // time, and depends on the order of the channels at every hop.
  if (!point.shortcuts.near_symmetry || call.memory != Memory::gpu || call.stack != Stack::native ||
      traits_of(point.job.operation).rooted)
    return folding;
  const Symmetry symmetry = folding ? folding->symmetry : Symmetry{};
  // The channels that a rotation of the slots exchanges must all be simulated.
  const int block = std::max(1, symmetry.channel_step * symmetry.slots.copies);
  ProgramRecorder recorder(rank_map, symmetry, nullptr);
  RankProgram program;
  int channels = 0;
  std::vector<int> periods;  // those that have held for every rank so far
  for (int rank = 0; rank < rank_map.layout().ranks(); ++rank) {
    if (symmetry.representative_of(rank_map.layout(), WorldRank{rank}) != WorldRank{rank}) continue;
    recorder.record(WorldRank{rank}, program);
    if (rank == 0) {
      channels = program.channels();
      for (int period = block; period < channels; period += block) periods.push_back(period);
    }
    std::erase_if(periods, [&](int period) {
      return channels % period != 0 || !program.channels_repeat(period);
    });
    if (periods.empty() || program.channels() != channels || !program.is_foldable ||
        !program.channels_are_plain)
      return folding;
  }
  const auto messages = static_cast<double>(recorder.traffic().messages);
  if (messages * symmetry.copies() <
          min_messages_per_channel * channels * rank_map.layout().ranks() ||
      2 * messages * point.calls() < static_cast<double>(point.shortcuts.min_actions))
    return folding;
  if (!folding)
    folding = Folding{.symmetry = {}, .link_classes = {}, .traffic = recorder.traffic()};
  const int shortest = periods.front();
  const int period = channels / shortest > max_copies_of_lone_channel && periods.size() > 1
                         ? periods[1]
                         : shortest;
  folding->symmetry.channels = {period, channels / period};
  folding->is_near = true;
  return folding;
}

}  // namespace collsim::sim
