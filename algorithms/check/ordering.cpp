#include "algorithms/check/ordering.hpp"

#include <algorithm>
#include <bit>

namespace collsim::checking {
namespace {

using detail::BufferAccess;

std::uint64_t first_of(const Buffer& buffer) { return BufferAccess::offset(buffer); }
std::uint64_t end_of(const Buffer& buffer) { return first_of(buffer) + buffer.count(); }

}  // namespace

bool Clock::knows(Epoch epoch) const {
  const auto entry = std::ranges::lower_bound(latest_, epoch.fiber, {}, &Epoch::fiber);
  return epoch.tick != 0 && entry != latest_.end() && entry->fiber == epoch.fiber &&
         entry->tick >= epoch.tick;
}

Epoch Clock::advance(std::uint32_t fiber) {
  auto entry = std::ranges::lower_bound(latest_, fiber, {}, &Epoch::fiber);
  if (entry == latest_.end() || entry->fiber != fiber) entry = latest_.insert(entry, {fiber, 0});
  ++entry->tick;
  return *entry;
}

void Clock::learn(const Clock& other) {
  const std::size_t known = latest_.size();
  std::size_t at = 0;
  for (const Epoch theirs : other.latest_) {
    while (at < known && latest_[at].fiber < theirs.fiber) ++at;
    if (at < known && latest_[at].fiber == theirs.fiber) {
      latest_[at].tick = std::max(latest_[at].tick, theirs.tick);
    } else {
      latest_.push_back(theirs);
    }
  }
  std::ranges::inplace_merge(latest_, latest_.begin() + static_cast<std::ptrdiff_t>(known), {},
                             &Epoch::fiber);
}

bool overlap(const Buffer& a, const Buffer& b) {
  return BufferAccess::region(a) == BufferAccess::region(b) &&
         std::max(first_of(a), first_of(b)) < std::min(end_of(a), end_of(b));
}

const Access* History::race_with(const Buffer& buffer, bool writes, const Clock& now) const {
  for (const Shelf& shelf : shelves_) {
    if (!writes && !shelf.writes) continue;
    for (auto entry = shelf.accesses.lower_bound(first_of(buffer) -
                                                 std::min(first_of(buffer), shelf.longest));
         entry != shelf.accesses.end() && entry->first < end_of(buffer); ++entry) {
      if (overlap(buffer, entry->second.buffer) && !now.knows(entry->second.use->ended))
        return &entry->second;
    }
  }
  return nullptr;
}

void History::add(Access access) {
  const std::uint64_t first = first_of(access.buffer);
  const std::uint64_t end = end_of(access.buffer);
  // Whatever is ordered after a write is also ordered after all that the write covered.
  for (auto shelf = shelves_.begin(); access.writes && shelf != shelves_.end(); ++shelf) {
    for (auto entry = shelf->accesses.lower_bound(first);
         entry != shelf->accesses.end() && entry->first < end;)
      entry = end_of(entry->second.buffer) <= end ? shelf->accesses.erase(entry) : std::next(entry);
  }
  const std::uint64_t longest = std::bit_ceil(end - first);
  auto shelf = std::ranges::find_if(shelves_, [&](const Shelf& each) {
    return each.writes == access.writes && each.longest == longest;
  });
  if (shelf == shelves_.end()) shelf = shelves_.insert(shelf, {access.writes, longest});
  shelf->accesses.emplace(first, std::move(access));
}

}  // namespace collsim::checking
