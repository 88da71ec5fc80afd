#include "sim/event_queue.hpp"

namespace collsim::sim {

EventQueue::Bucket& EventQueue::add_bucket(Time time) {
  if (time > time_horizon) throw_past_horizon();
  Bucket& bucket = buckets_.take();
  bucket.time = time;
  bucket.events = {&bucket.events, &bucket.events};
  entries_.push({time, buckets_made_++, &bucket});
  return bucket;
}

std::optional<Time> EventQueue::next_time() {
  for (; !entries_.empty(); entries_.pop()) {
    Bucket& bucket = *entries_.top().bucket;
    if (bucket.events.next != &bucket.events) return bucket.time;
    Bucket*& open = open_[slot_for(bucket.time)];
    if (open == &bucket) open = nullptr;
    buckets_.give_back(bucket);
    due_ = nullptr;
  }
  return std::nullopt;
}

}  // namespace collsim::sim
