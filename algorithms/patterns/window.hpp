#pragma once

#include <vector>

#include "collsim/comm.hpp"

namespace collsim {

// Limits the requests in flight: `co_await window.room()`, then `window.post(request)`.
class Window {
 public:
  explicit Window(std::size_t size) : slots_(std::max<std::size_t>(size, 1)) {}

  // The oldest request, once the window is full.
  Request& room() { return slots_[next_]; }
  void post(Request request) {
    slots_[next_] = std::move(request);
    next_ = (next_ + 1) % slots_.size();
  }
  Task drain() {
    for (std::size_t left = slots_.size(); left > 0; --left) {
      co_await room();
      post({});
    }
  }

 private:
  std::vector<Request> slots_;
  std::size_t next_ = 0;
};

// Any number of requests in flight; `drain` is MPI_Waitall.
class Batch {
 public:
  void post(Request request) { requests_.push_back(std::move(request)); }
  Task drain() {
    for (Request& request : requests_) co_await request;
    requests_.clear();
  }

 private:
  std::vector<Request> requests_;
};

}  // namespace collsim
