#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <queue>
#include <vector>

#include "algorithms/core/pool.hpp"
#include "models/units/units.hpp"

namespace collsim::sim {

// A member of a circular list.
struct EventLink {
  EventLink* previous = nullptr;
  EventLink* next = nullptr;
};

// Lives inside whatever it concerns, so scheduling allocates nothing.
class Event : public EventLink {
 public:
  virtual ~Event() = default;
  virtual void fire() = 0;
};

// Events fire by time, and those of one time in the order scheduled. Ranks mostly move in step, so
// events of one time share a bucket, and only buckets are sorted.
class EventQueue {
 public:
  [[nodiscard]] Time now() const { return now_; }

  // Moves the event, if it is already scheduled.
  void schedule(Event& event, Time time) {
    cancel(event);
    Bucket*& open = open_[slot_for(time)];
    if (open == nullptr || open->time != time) open = &add_bucket(time);
    event.previous = open->events.previous;
    event.next = &open->events;
    event.previous->next = &event;
    open->events.previous = &event;
  }

  static void cancel(Event& event) {
    if (event.next != nullptr) unlink(event);
  }

  [[nodiscard]] std::optional<Time> next_time();
  // Not past next_time().
  void advance_to(Time time) { now_ = time; }
  // Removes the next event that is due, or returns null.
  Event* take_due() {
    if (due_ == nullptr || due_->next == due_) {
      if (next_time() != now_) return nullptr;
      due_ = &entries_.top().bucket->events;
    }
    auto* event = static_cast<Event*>(due_->next);
    unlink(*event);
    return event;
  }

 private:
  struct Bucket {
    Time time{};
    EventLink events;
  };
  struct Entry {
    Time time;
    std::uint64_t order;
    Bucket* bucket;
    bool operator>(const Entry& other) const {
      return time != other.time ? time > other.time : order > other.order;
    }
  };

  static std::size_t slot_for(Time time) {
    return (static_cast<std::uint64_t>(time.count()) * 0x9e3779b97f4a7c15U) >> 54U;
  }
  static void unlink(EventLink& event) {
    event.previous->next = event.next;
    event.next->previous = event.previous;
    event.next = nullptr;
  }
  Bucket& add_bucket(Time time);

  Time now_{};
  EventLink* due_ = nullptr;  // the bucket being emptied
  // Recent buckets by a hash of their time. A miss only costs a second bucket for that time.
  std::array<Bucket*, 1024> open_{};
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> entries_;
  detail::Pool<Bucket> buckets_;
  std::uint64_t buckets_made_ = 0;
};

}  // namespace collsim::sim
