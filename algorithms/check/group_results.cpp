#include "algorithms/check/group_results.hpp"

namespace collsim::checking {

using detail::Action;
using detail::GroupCall;

void claim_for_offload(SymbolicMemory& memory, const std::shared_ptr<Use>& use,
                       const GroupCall& call, const VectorClock& now) {
  const Action& action = use->action;
  const auto claim = [&](const Buffer& buffer, bool writes) {
    memory.claim(action.rank, {buffer, writes, use}, now);
  };
  if (call.pattern == GroupCall::bcast) {
    claim(action.target, action.rank != action.peer);
    return;
  }
  // In place, the smaller buffer lies within the larger.
  const bool gathers = action.source.count() <= action.target.count();
  const Buffer& whole = gathers ? action.target : action.source;
  const Buffer& part = gathers ? action.source : action.target;
  const std::uint64_t offset =
      detail::BufferAccess::offset(part) - detail::BufferAccess::offset(whole);
  if (overlap(whole, part) && offset <= whole.count() - part.count()) {
    claim(whole, true);
  } else {
    claim(action.source, false);
    claim(action.target, true);
  }
}

void write_group_results(SymbolicMemory& memory, const std::vector<Action*>& members,
                         const GroupCall& call) {
  const auto size = static_cast<int>(members.size());
  const int blocks = std::max(call.heads, 1);
  const auto member = [&](int index) -> const Action& {
    return *members[static_cast<std::size_t>(index)];
  };
  const auto read = [&](const Action& action, const Buffer& buffer) {
    return memory.read(action.rank, buffer, action);
  };

  std::vector<Snapshot> results;
  for (int block = 0; block < blocks; ++block) {
    if (call.pattern == GroupCall::bcast || call.pattern == GroupCall::allgather) {
      const Action& owner = member(call.pattern == GroupCall::bcast ? call.root : block);
      results.push_back(read(owner, owner.source));
      continue;
    }
    results.push_back(read(member(0), member(0).source.split(blocks)[block]));
    for (int index = 1; index < size; ++index) {
      results.back() =
          reduced(results.back(), read(member(index), member(index).source.split(blocks)[block]),
                  member(index).where);
    }
  }
  for (int index = 0; index < size; ++index) {
    const Action& action = member(index);
    const auto write = [&](const Buffer& buffer, int block) {
      memory.contents(action.rank, buffer)
          .write(buffer, results[static_cast<std::size_t>(block)], action.where);
    };
    if (call.pattern == GroupCall::reduce_scatter && index < blocks) write(action.target, index);
    for (int block = 0; call.pattern != GroupCall::reduce_scatter && block < blocks; ++block)
      write(action.target.split(blocks)[block], block);
  }
}

}  // namespace collsim::checking
