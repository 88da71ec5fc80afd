#include "algorithms/check/memory.hpp"

#include "models/base/errors.hpp"

namespace collsim::checking {
namespace {

using detail::Action;
using detail::describe;

bool is_in(const Buffer& buffer, detail::Region region) {
  return detail::BufferAccess::region(buffer) == static_cast<detail::RegionId>(region);
}

std::string_view remedy(const Access& unfinished, WorldRank owner) {
  const Action& action = unfinished.use->action;
  if (action.kind == Action::put && unfinished.writes) return "Wait for the put's signal first.";
  if (action.rank != owner)
    return "Have that rank signal when it is done, and wait for the signal.";
  return "Await the first before starting the second.";
}

}  // namespace

std::string describe_request(const Action& action) {
  return fmt::format("rank {} asks at {} to {}", number(action.rank), describe(action.where),
                     describe(action));
}

void SymbolicMemory::allocate(WorldRank owner, const Buffer& scratch, Where where) {
  region(owner, scratch).allocated_at = where;
}

void SymbolicMemory::release(WorldRank owner, const Buffer& scratch, const VectorClock& now) {
  Region& freed = region(owner, scratch);
  if (const Access* earlier = freed.history.race_with(scratch, true, now)) {
    throw RunError(
        "frees scratch that is still in use:\n  {}\n"
        "  rank {} frees the scratch from {} before that is sure to have ended",
        describe_request(earlier->use->action), number(owner), describe(freed.allocated_at));
  }
  freed.released = true;
}

void SymbolicMemory::return_to_caller(WorldRank owner, const Buffer& buffer,
                                      const VectorClock& now) {
  if (const Access* earlier = region(owner, buffer).history.race_with(buffer, true, now)) {
    throw RunError(
        "returns while a buffer is still in use:\n  {}\n"
        "  rank {} returns before that is sure to have ended\n  {}",
        describe_request(earlier->use->action), number(owner), remedy(*earlier, owner));
  }
}

void SymbolicMemory::claim(WorldRank owner, const Access& access, const VectorClock& now) {
  if (access.buffer.empty()) return;
  const Action& action = access.use->action;
  Region& used = region(owner, access.buffer);
  if (used.released) {
    throw RunError("uses scratch after it was freed:\n  {}\n  The scratch is from {}.",
                   describe_request(action), describe(used.allocated_at));
  }
  if (access.writes && is_in(access.buffer, detail::Region::input)) {
    throw RunError("overwrites its input:\n  {}\n  Unless it is in place, the input is read-only.",
                   describe_request(action));
  }
  if (const Access* earlier = used.history.race_with(access.buffer, access.writes, now)) {
    throw RunError(
        "reuses a buffer that is still in use:\n  {}\n  {}, before that is sure to have ended\n  "
        "{}",
        describe_request(earlier->use->action), describe_request(action), remedy(*earlier, owner));
  }
  used.history.add(access);
}

Snapshot SymbolicMemory::read(WorldRank owner, const Buffer& buffer, const Action& reader) {
  Snapshot snapshot = contents(owner, buffer).read(buffer);
  for (const Piece& piece : snapshot) {
    if (piece.value.initialised()) continue;
    throw RunError("reads uninitialised memory:\n  {}\n  Nothing has written {} on rank {}.",
                   describe_request(reader),
                   describe(buffer.slice(piece.first, piece.end - piece.first)), number(owner));
  }
  return snapshot;
}

}  // namespace collsim::checking
