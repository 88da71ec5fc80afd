#include "algorithms/check/ordering.hpp"

#include <algorithm>

namespace collsim::checking {
namespace {

using detail::BufferAccess;

std::uint64_t first_of(const Buffer& buffer) { return BufferAccess::offset(buffer); }
std::uint64_t end_of(const Buffer& buffer) { return first_of(buffer) + buffer.count(); }

}  // namespace

Epoch Clock::advance(std::uint32_t strand) {
  if (ticks_.size() <= strand) ticks_.resize(strand + 1);
  return {strand, ++ticks_[strand]};
}

void Clock::learn(const Clock& other) {
  if (ticks_.size() < other.ticks_.size()) ticks_.resize(other.ticks_.size());
  std::ranges::transform(other.ticks_, ticks_, ticks_.begin(),
                         [](std::uint32_t a, std::uint32_t b) { return std::max(a, b); });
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
