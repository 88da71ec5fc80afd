#include "algorithms/check/ordering.hpp"

#include <algorithm>
#include <bit>

namespace collsim::checking {
namespace {

using detail::BufferAccess;

std::uint64_t first_of(const Buffer& buffer) { return BufferAccess::offset(buffer); }
std::uint64_t end_of(const Buffer& buffer) { return first_of(buffer) + buffer.count(); }

}  // namespace

bool VectorClock::has_seen(Epoch epoch) const {
  const auto entry = std::ranges::lower_bound(latest_, epoch.fiber, {}, &Epoch::fiber);
  return epoch.tick != 0 && entry != latest_.end() && entry->fiber == epoch.fiber &&
         entry->tick >= epoch.tick;
}

Epoch VectorClock::advance(std::uint32_t fiber) {
  auto entry = std::ranges::lower_bound(latest_, fiber, {}, &Epoch::fiber);
  if (entry == latest_.end() || entry->fiber != fiber) entry = latest_.insert(entry, {fiber, 0});
  ++entry->tick;
  return *entry;
}

void VectorClock::merge(const VectorClock& other) {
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

const Access* AccessHistory::race_with(const Buffer& buffer, bool writes,
                                       const VectorClock& now) const {
  for (const Bucket& bucket : buckets_) {
    if (!writes && !bucket.writes) continue;
    for (auto entry = bucket.accesses.lower_bound(first_of(buffer) -
                                                  std::min(first_of(buffer), bucket.longest));
         entry != bucket.accesses.end() && entry->first < end_of(buffer); ++entry) {
      if (overlap(buffer, entry->second.buffer) && !now.has_seen(entry->second.use->ended))
        return &entry->second;
    }
  }
  return nullptr;
}

void AccessHistory::add(Access access) {
  const std::uint64_t first = first_of(access.buffer);
  const std::uint64_t end = end_of(access.buffer);
  // Accesses that a write covers can be dropped: whatever follows the write follows them too.
  for (auto bucket = buckets_.begin(); access.writes && bucket != buckets_.end(); ++bucket) {
    for (auto entry = bucket->accesses.lower_bound(first);
         entry != bucket->accesses.end() && entry->first < end;)
      entry =
          end_of(entry->second.buffer) <= end ? bucket->accesses.erase(entry) : std::next(entry);
  }
  const std::uint64_t longest = std::bit_ceil(end - first);
  auto bucket = std::ranges::find_if(buckets_, [&](const Bucket& each) {
    return each.writes == access.writes && each.longest == longest;
  });
  if (bucket == buckets_.end()) bucket = buckets_.insert(bucket, {access.writes, longest});
  bucket->accesses.emplace(first, std::move(access));
}

}  // namespace collsim::checking
