#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "algorithms/core/pool.hpp"
#include "algorithms/core/prefetch.hpp"
#include "models/base/units.hpp"

namespace collsim::sim {

// A member of a circular list.
struct EventLink {
  EventLink* previous = nullptr;
  EventLink* next = nullptr;
};

// An event is embedded in the object that it concerns, so scheduling allocates nothing.
class Event : public EventLink {
 public:
  virtual ~Event() = default;
  virtual void fire() = 0;
};

// Events fire in order of time, and ties in the order scheduled. Ranks mostly move in step, so
// events of one time share a bucket, and only buckets are sorted, in a radix heap.
class EventQueue {
 public:
  // What next_time() returns for an empty queue. An optional would be slower, as GCC returns it
  // through the stack.
  static constexpr Time never = Time::max();

  [[nodiscard]] Time now() const { return now_; }

  // Moves the event, if it is already scheduled.
  void schedule(Event& event, Time time) {
    cancel(event);
    Bucket*& recent = recent_[slot_for(time)];
    if (recent == nullptr || recent->time != time) recent = &add_bucket(time);
    event.previous = recent->events.previous;
    event.next = &recent->events;
    event.previous->next = &event;
    recent->events.previous = &event;
  }

  static void cancel(Event& event) {
    if (event.next != nullptr) unlink(event);
  }

  [[nodiscard]] Time next_time() {
    if (next_ != nullptr && !next_->is_empty()) return next_->time;
    return find_next_time();
  }
  // `time` must not be after next_time().
  void advance_to(Time time) {
    if (time != now_) move_clock_to(time);
  }
  // Removes the next event that is due, or returns null.
  Event* take_due() {
    if (next_time() != now_) return nullptr;
    auto* event = static_cast<Event*>(next_->events.next);
    unlink(*event);
    detail::prefetch(next_->events.next, typical_event_bytes);
    return event;
  }

 private:
  struct Bucket {
    Time time{};
    EventLink events;

    [[nodiscard]] bool is_empty() const { return events.next == &events; }
  };
  struct Entry {
    Time time;
    Bucket* bucket;
  };
  // Times are read as digits of 6 bits. A bucket's bin is given by the highest digit in which its
  // time differs from now, and by the value of that digit. Bin 0 holds those that are due. A bucket
  // moves down only as its time nears, so one whose events were all cancelled costs little.
  struct Bin {
    std::vector<Entry> entries;
    Entry earliest{};
  };
  static constexpr std::size_t digits = 11;
  static constexpr std::size_t bins_per_digit = 64;
  static constexpr std::size_t typical_event_bytes = 384;

  static std::size_t slot_for(Time time) {
    return (static_cast<std::uint64_t>(time.count()) * 0x9e3779b97f4a7c15U) >> 54U;
  }
  static void unlink(EventLink& event) {
    event.previous->next = event.next;
    event.next->previous = event.previous;
    event.next = nullptr;
  }
  Bucket& add_bucket(Time time);
  void insert(Entry entry);
  bool drop_if_empty(Bucket& bucket);
  void redistribute(std::size_t bin);
  void mark_empty(std::size_t bin);
  void move_clock_to(Time time);
  Time find_next_time();

  Time now_{};
  Bucket* next_ = nullptr;  // the earliest bucket, if known
  // Recent buckets by a hash of their time. A miss only costs a second bucket for that time.
  std::array<Bucket*, 1024> recent_{};
  std::array<Bin, digits * bins_per_digit> bins_;
  std::array<std::uint64_t, digits> nonempty_bins_{};  // a bit for each bin that has entries
  std::uint32_t nonempty_digits_ = 0;
  std::size_t first_due_ = 0;  // in bin 0
  std::vector<Entry> scratch_;
  detail::Pool<Bucket> buckets_;
};

}  // namespace collsim::sim
