#include "sim/run/rank_program.hpp"

#include <algorithm>

#include "models/base/hash.hpp"

namespace collsim::sim {
namespace {

// From this count on, one more element changes a message's time by at most 0.1%.
constexpr std::uint64_t min_count_to_be_near = 1000;

template <class... Parts>
std::uint64_t hash_of(Parts... parts) {
  std::uint64_t sum = 0;
  ((sum = sum * 0x100000001b3U + static_cast<std::uint64_t>(parts)), ...);
  return hash_mix(sum, 0);
}

using Likeness = RankProgram::Likeness;
using Steps = std::vector<RankProgram::Step>;

Likeness likeness_of(const Steps& first, const Steps& second) {
  Likeness likeness = Likeness::same;
  const auto are_alike = [&](const RankProgram::Step& a, const RankProgram::Step& b) {
    if (a.signature != b.signature) return false;
    if (a.count == b.count) return true;
    likeness = Likeness::near;
    const auto [least, most] = std::minmax(a.count, b.count);
    return a.is_on_channel && least + 1 == most && least >= min_count_to_be_near;
  };
  return std::ranges::equal(first, second, are_alike) ? likeness : Likeness::different;
}

}  // namespace

Likeness RankProgram::likeness_to(const RankProgram& other) const {
  Likeness likeness = Likeness::same;
  for (std::size_t at = 0; at < steps.size(); ++at)
    likeness = std::min(likeness, likeness_of(steps[at], other.steps[at]));
  return likeness;
}

int RankProgram::channels() const {
  std::size_t last = steps.size() - 1;
  while (last > 0 && steps[last].empty()) --last;
  return static_cast<int>(last);
}

bool RankProgram::channels_repeat(int period) const {
  for (int channel = period; channel < channels(); ++channel) {
    if (likeness_of(steps[static_cast<std::size_t>(channel) + 1],
                    steps[static_cast<std::size_t>(channel % period) + 1]) == Likeness::different)
      return false;
  }
  return true;
}

void ProgramRecorder::record(WorldRank rank, RankProgram& program) {
  program.steps.resize(max_channels + 1);
  for (std::vector<RankProgram::Step>& steps : program.steps) steps.clear();
  program.sends.clear();
  program.uses_nvls = program.channels_copy_or_reduce = program.has_several_groups = false;
  program.is_foldable = program.channels_are_plain = true;
  program_ = &program;
  to_representative_ = symmetry_.to_representative(rank_map_.layout(), rank);
  if (outline_ != nullptr) {
    runtime().spawn(rank, play_outline(rank));
  } else {
    spawn(rank);
  }
  runtime().run();
}

Task ProgramRecorder::play_outline(WorldRank rank) {
  const WorkloadOutline::Rank& outline = outline_->ranks[static_cast<std::size_t>(rank)];
  detail::Fiber& fiber = runtime().running();
  add_step({outline.order, 0});
  for (const WorkloadOutline::Call& call : outline.calls) {
    const drivers::Selection& selection = *call.selection;
    const auto [entry, is_new] = groups_.try_emplace(call.group);
    program_->has_several_groups |= call.group != outline.calls.front().group;
    if (is_new) entry->second = runtime().add_rank_group(outline_->groups[call.group]);
    fiber.call_id = selection.call_id;
    fiber.weight = call.count;
    co_await selection.variant(runtime().on_rank_group(entry->second, call.place),
                               call_for(selection.job, call.place, selection.variant.settings));
  }
  const Comm world = runtime().world(rank);
  fiber.call_id = 0;
  for (const WorkloadOutline::Message& message : outline.messages) {
    // A replay matches these messages by their real ranks, so both ends must be simulated.
    program_->is_foldable &=
        message.peer >= WorldRank{0} &&
        symmetry_.to_representative(rank_map_.layout(), message.peer) == to_representative_;
    if (!program_->is_foldable) co_return;
    const Buffer data =
        drivers::bytes_of(detail::Region::input, message.bytes, rank_map_.point().job.memory);
    fiber.weight = message.count;
    Request request = message.is_send ? world.send(data, number(message.peer))
                                      : world.recv(data, number(message.peer));
    co_await request;
  }
}

void ProgramRecorder::add_step(const RankProgram::Step& step) {
  const int channel = symmetry_.rotated_channel(runtime().running().channel, to_representative_);
  if (channel >= max_channels) {
    program_->is_foldable = false;
    return;
  }
  program_->steps[static_cast<std::size_t>(channel) + 1].push_back(step);
}

void ProgramRecorder::add_posted(Action& action, std::uint64_t signature) {
  const Buffer data = action.data();
  const bool reduces = action.kind == Action::reduce || action.kind == Action::recv_reduce;
  const bool reads = action.kind == Action::reduce || action.kind == Action::copy;
  const auto is_on_gpu = [](const Buffer& buffer) {
    return buffer.empty() || buffer.memory() == Memory::gpu;
  };
  if (!is_on_gpu(data) || (reduces && !is_on_gpu(action.operand)) ||
      (reads && !is_on_gpu(action.source))) {
    // The slots of a node share its host memory, and the symmetry of that sharing is not checked.
    program_->is_foldable &= symmetry_.slots.copies == 1;
    program_->channels_are_plain = false;
  }
  signature = hash_of(signature, action.kind, action.where.line(), data.memory(), data.datatype(),
                      runtime().running().weight);
  add_step(
      {signature, data.count(), runtime().running().channel >= 0 && data.memory() == Memory::gpu});
  action.call_id = static_cast<std::uint32_t>(signature);  // names the action when it is awaited
  runtime().complete(action);
}

void ProgramRecorder::communicate(Action& action) {
  const bool is_one_sided = action.match_class() == detail::MatchClass::handle ||
                            action.kind == Action::put || action.kind == Action::get;
  // Without its peer, a rank has no handle to go on with.
  if (is_one_sided) throw ShortcutFailed();
  if (symmetry_.slots.copies > 1 && action.rail >= 0) program_->is_foldable = false;
  const bool is_on_other_channel = action.channel != runtime().running().channel;
  if (symmetry_.channel_step > 0 && is_on_other_channel) program_->is_foldable = false;
  const bool is_outgoing = action.kind == Action::send || action.kind == Action::signal;
  if (is_outgoing && to_representative_ == Symmetry::Rotation{}) program_->sends.push_back(action);
  // One more element may take a message past the eager limit.
  const bool is_rendezvous =
      action.kind == Action::send &&
      rank_map_.machine().costs().waits_for_receive(rank_map_.describe(action).transfer);
  if (is_on_other_channel || is_rendezvous || action.by_adapter)
    program_->channels_are_plain = false;
  add_posted(action, hash_of(renamed(action.peer), is_rendezvous, action.rail, action.protocol,
                             bool{action.by_adapter}, bool{action.is_registered},
                             bool{action.has_own_warps}, bool{action.is_gpu_initiated},
                             is_on_other_channel, is_on_other_channel ? action.channel : 0));
}

void ProgramRecorder::work_locally(Action& action) {
  program_->channels_copy_or_reduce |= runtime().running().channel >= 0;
  add_posted(action, hash_of(action.source.memory()));
}

// An NVLS group must hold only nodes that are simulated, and all the copies of each member's slot.
void ProgramRecorder::post(Action& action, const detail::GroupCall& call, detail::Group group) {
  const Layout& layout = rank_map_.layout();
  std::uint64_t members = 0;
  std::uint64_t rotated_members = 0;
  for (int index = 0; index < group.size; ++index) {
    const WorldRank member = renamed(group[index]);
    program_->is_foldable &= symmetry_.rotation_of(layout, member).nodes == 0;
    members += hash_of(member);
    rotated_members += hash_of(symmetry_.rotated(layout, member, {0, 1 % symmetry_.slots.copies}));
  }
  program_->is_foldable &= call.engine == Offload::nvls && members == rotated_members &&
                           call.pattern != detail::GroupCall::bcast && symmetry_.channel_step == 0;
  program_->uses_nvls = true;
  if (action.channel != runtime().running().channel) program_->channels_are_plain = false;
  add_posted(action, hash_of(members, call.pattern, call.count, call.heads));
}

void ProgramRecorder::forked(detail::Fiber& /*branch*/, Action& join) {
  join.call_id = 0;
  add_step({hash_of(Action::join), 0});
}

void ProgramRecorder::awaited(const Action& action) { add_step({action.call_id, 0}); }

}  // namespace collsim::sim
