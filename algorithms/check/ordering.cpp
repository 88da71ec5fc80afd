#include "algorithms/check/ordering.hpp"

#include <algorithm>

namespace collsim::checking {
namespace {

using detail::BufferAccess;

std::uint64_t first_of(const Buffer& buffer) { return BufferAccess::offset(buffer); }
std::uint64_t end_of(const Buffer& buffer) { return first_of(buffer) + buffer.count(); }

}  // namespace

bool Clock::knows(Epoch epoch) const {
  const auto entry = std::ranges::lower_bound(latest_, epoch.strand, {}, &Epoch::strand);
  return epoch.tick != 0 && entry != latest_.end() && entry->strand == epoch.strand && entry->tick >= epoch.tick;
}

Epoch Clock::advance(std::uint32_t strand) {
  auto entry = std::ranges::lower_bound(latest_, strand, {}, &Epoch::strand);
  if (entry == latest_.end() || entry->strand != strand) entry = latest_.insert(entry, {strand, 0});
  ++entry->tick;
  return *entry;
}

void Clock::learn(const Clock& other) {
  const std::size_t known = latest_.size();
  std::size_t at = 0;
  for (const Epoch theirs : other.latest_) {
    while (at < known && latest_[at].strand < theirs.strand) ++at;
    if (at < known && latest_[at].strand == theirs.strand) {
      latest_[at].tick = std::max(latest_[at].tick, theirs.tick);
    } else {
      latest_.push_back(theirs);
    }
  }
  std::ranges::inplace_merge(latest_, latest_.begin() + static_cast<std::ptrdiff_t>(known), {}, &Epoch::strand);
}

bool overlap(const Buffer& a, const Buffer& b) {
  return BufferAccess::region(a) == BufferAccess::region(b) &&
         std::max(first_of(a), first_of(b)) < std::min(end_of(a), end_of(b));
}

const Access* History::race_with(const Buffer& buffer, bool writes, const Clock& now) const {
  for (const Access& earlier : accesses_) {
    if ((writes || earlier.writes) && overlap(buffer, earlier.buffer) &&
        !now.knows(earlier.use->ended)) {
      return &earlier;
    }
  }
  return nullptr;
}

void History::add(Access access) {
  // Whatever is ordered after a write is also ordered after all that the write covered.
  if (access.writes) {
    std::erase_if(accesses_, [&](const Access& earlier) {
      return first_of(earlier.buffer) >= first_of(access.buffer) &&
             end_of(earlier.buffer) <= end_of(access.buffer);
    });
  }
  accesses_.push_back(std::move(access));
}

}  // namespace collsim::checking
