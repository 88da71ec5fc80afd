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

}  // namespace

RankProgram::Likeness RankProgram::likeness_to(const RankProgram& other) const {
  Likeness likeness = Likeness::same;
  const auto are_alike = [&](const Step& a, const Step& b) {
    if (a.signature != b.signature) return false;
    if (a.count == b.count) return true;
    likeness = Likeness::near;
    const auto [least, most] = std::minmax(a.count, b.count);
    return a.is_on_channel && least + 1 == most && least >= min_count_to_be_near;
  };
  const bool is_alike = std::ranges::equal(steps, other.steps, [&](const auto& a, const auto& b) {
    return std::ranges::equal(a, b, are_alike);
  });
  return is_alike ? likeness : Likeness::different;
}

void ProgramRecorder::record(WorldRank rank, RankProgram& program) {
  program.steps.resize(max_channels + 1);
  for (std::vector<RankProgram::Step>& steps : program.steps) steps.clear();
  program.sends.clear();
  program.uses_nvls = program.channels_copy_or_reduce = false;
  program.is_foldable = true;
  program_ = &program;
  to_representative_ = symmetry_.inverse(symmetry_.rotation_of(rank_map_.layout(), rank));
  spawn(rank);
  runtime().run();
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
  // The slots of a node share its host memory, and the symmetry of that sharing is not checked.
  if (symmetry_.slot_copies > 1) {
    const bool reduces = action.kind == Action::reduce || action.kind == Action::recv_reduce;
    const bool reads = action.kind == Action::reduce || action.kind == Action::copy;
    for (const Buffer& buffer :
         {data, reduces ? action.operand : data, reads ? action.source : data})
      program_->is_foldable &= buffer.empty() || buffer.memory() == Memory::gpu;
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
  if (symmetry_.slot_copies > 1 && action.rail >= 0) program_->is_foldable = false;
  if (symmetry_.channel_step > 0 && action.channel != runtime().running().channel)
    program_->is_foldable = false;
  const bool is_outgoing = action.kind == Action::send || action.kind == Action::signal;
  if (is_outgoing && to_representative_.nodes == 0 && to_representative_.slots == 0)
    program_->sends.push_back(action);
  // One more element may take a message past the eager limit.
  const bool is_rendezvous =
      action.kind == Action::send &&
      rank_map_.machine().costs().waits_for_receive(rank_map_.describe(action).transfer);
  add_posted(action, hash_of(renamed(action.peer), is_rendezvous, action.rail, action.protocol,
                             bool{action.by_adapter},
                             symmetry_.rotated_channel(action.channel, to_representative_)));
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
    program_->is_foldable &= layout.node_of(member) < symmetry_.node_period;
    members += hash_of(member);
    rotated_members += hash_of(symmetry_.rotated(layout, member, {0, 1 % symmetry_.slot_copies}));
  }
  program_->is_foldable &= call.engine == Offload::nvls && members == rotated_members &&
                           call.pattern != detail::GroupCall::bcast && symmetry_.channel_step == 0;
  program_->uses_nvls = true;
  add_posted(action, hash_of(members, call.pattern, call.count, call.heads));
}

void ProgramRecorder::forked(detail::Fiber& /*branch*/, Action& join) {
  join.call_id = 0;
  add_step({hash_of(Action::join), 0});
}

void ProgramRecorder::awaited(const Action& action) { add_step({action.call_id, 0}); }

}  // namespace collsim::sim
