#include "sim/engine/event_queue.hpp"

#include <bit>
#include <stdexcept>
#include <tuple>
#include <utility>

namespace collsim::sim {
namespace {

constexpr std::size_t digit_bits = 6;

std::size_t bin_of(Time time, Time now) {
  if (time == now) return 0;
  const auto bits = static_cast<std::uint64_t>(time.count());
  const std::size_t digit =
      (std::bit_width(bits ^ static_cast<std::uint64_t>(now.count())) - 1) / digit_bits;
  return digit << digit_bits | (bits >> digit_bits * digit) % (1U << digit_bits);
}

}  // namespace

EventQueue::Bucket& EventQueue::add_bucket(Time time) {
  if (time > time_horizon) throw_past_horizon();
  if (time < now_) throw std::logic_error("an event is scheduled in the past");
  Bucket& bucket = buckets_.take();
  bucket.time = time;
  bucket.events = {&bucket.events, &bucket.events};
  insert({time, &bucket});
  if (next_ != nullptr && time < next_->time) next_ = &bucket;
  return bucket;
}

void EventQueue::insert(Entry entry) {
  const std::size_t index = bin_of(entry.time, now_);
  Bin& bin = bins_[index];
  if (bin.entries.empty() || entry.time < bin.earliest.time) bin.earliest = entry;
  bin.entries.push_back(entry);
  nonempty_bins_[index / bins_per_digit] |= std::uint64_t{1} << index % bins_per_digit;
  nonempty_digits_ |= 1U << index / bins_per_digit;
}

void EventQueue::mark_empty(std::size_t bin) {
  const std::size_t digit = bin / bins_per_digit;
  nonempty_bins_[digit] &= ~(std::uint64_t{1} << bin % bins_per_digit);
  if (nonempty_bins_[digit] == 0) nonempty_digits_ &= ~(1U << digit);
}

bool EventQueue::drop_if_empty(Bucket& bucket) {
  if (!bucket.is_empty()) return false;
  Bucket*& recent = recent_[slot_for(bucket.time)];
  if (recent == &bucket) recent = nullptr;
  buckets_.give_back(bucket);
  return true;
}

void EventQueue::redistribute(std::size_t bin) {
  scratch_.clear();
  std::swap(scratch_, bins_[bin].entries);
  mark_empty(bin);
  for (const Entry entry : scratch_) {
    if (!drop_if_empty(*entry.bucket)) insert(entry);
  }
}

// Only one bin needs redistributing: find_next_time has dropped every empty bucket before the next
// event, so the lower bins are empty.
void EventQueue::move_clock_to(Time time) {
  std::ignore = next_time();
  const std::size_t bin = bin_of(time, std::exchange(now_, time));
  if (!bins_[bin].entries.empty()) redistribute(bin);
}

Time EventQueue::find_next_time() {
  next_ = nullptr;
  if (std::vector<Entry>& due = bins_[0].entries; !due.empty()) {
    while (first_due_ < due.size() && drop_if_empty(*due[first_due_].bucket)) ++first_due_;
    if (first_due_ < due.size()) {
      next_ = due[first_due_].bucket;
      return now_;
    }
    due.clear();
    first_due_ = 0;
    mark_empty(0);
  }
  while (nonempty_digits_ != 0) {
    const auto digit = static_cast<std::size_t>(std::countr_zero(nonempty_digits_));
    const std::size_t bin =
        digit * bins_per_digit + static_cast<std::size_t>(std::countr_zero(nonempty_bins_[digit]));
    const Entry earliest = bins_[bin].earliest;
    if (!earliest.bucket->is_empty()) {
      next_ = earliest.bucket;
      return earliest.time;
    }
    redistribute(bin);
  }
  return never;
}

}  // namespace collsim::sim
