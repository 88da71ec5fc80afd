#include "sim/engine/event_queue.hpp"

#include <bit>
#include <stdexcept>
#include <utility>

namespace collsim::sim {
namespace {

std::size_t level_between(Time a, Time b) {
  return static_cast<std::size_t>(
      std::bit_width(static_cast<std::uint64_t>(a.count() ^ b.count())));
}

}  // namespace

EventQueue::Bucket& EventQueue::add_bucket(Time time) {
  if (time > time_horizon) throw_past_horizon();
  if (time < now_) throw std::logic_error("an event is scheduled in the past");
  Bucket& bucket = buckets_.take();
  bucket.time = time;
  bucket.events = {&bucket.events, &bucket.events};
  insert({time, &bucket});
  return bucket;
}

void EventQueue::insert(Entry entry) {
  const std::size_t index = level_between(entry.time, now_);
  Level& level = levels_[index];
  if (level.entries.empty() || entry.time < level.earliest.time) level.earliest = entry;
  level.entries.push_back(entry);
  nonempty_levels_ |= std::uint64_t{1} << index;
}

bool EventQueue::drop_if_empty(Bucket& bucket) {
  if (bucket.events.next != &bucket.events) return false;
  Bucket*& recent = recent_[slot_for(bucket.time)];
  if (recent == &bucket) recent = nullptr;
  buckets_.give_back(bucket);
  return true;
}

void EventQueue::redistribute(std::size_t level) {
  scratch_.clear();
  std::swap(scratch_, levels_[level].entries);
  nonempty_levels_ &= ~(std::uint64_t{1} << level);
  for (const Entry entry : scratch_) {
    if (!drop_if_empty(*entry.bucket)) insert(entry);
  }
}

// Only one level needs redistributing: find_next_time has dropped every empty bucket before the
// next event, so the lower levels are empty.
void EventQueue::move_clock_to(Time time) {
  find_next_time();
  const std::size_t level = level_between(time, std::exchange(now_, time));
  if ((nonempty_levels_ >> level & 1U) != 0) redistribute(level);
}

Time EventQueue::find_next_time() {
  due_ = nullptr;
  if ((nonempty_levels_ & 1U) != 0) {
    std::vector<Entry>& due = levels_[0].entries;
    while (first_due_ < due.size() && drop_if_empty(*due[first_due_].bucket)) ++first_due_;
    if (first_due_ < due.size()) {
      due_ = &due[first_due_].bucket->events;
      return now_;
    }
    due.clear();
    first_due_ = 0;
    nonempty_levels_ &= ~std::uint64_t{1};
  }
  while (nonempty_levels_ != 0) {
    const auto level = static_cast<std::size_t>(std::countr_zero(nonempty_levels_));
    const Entry earliest = levels_[level].earliest;
    if (earliest.bucket->events.next != &earliest.bucket->events) return earliest.time;
    redistribute(level);
  }
  return never;
}

}  // namespace collsim::sim
