// A loop whose iterations are alike, as Comm::repeat declares it.
#pragma once

#include <cstdint>
#include <iterator>

#include "collsim/buffer.hpp"
#include "collsim/task.hpp"

namespace collsim {

namespace detail {

// One fiber's pass through a declared loop.
struct Loop {
  std::uint64_t group = 0;  // identifies the Comm, and is the same on all its ranks
  Where where;
  int count = 0;
  int lead_in = 1;
  int index = 0;
  std::uint64_t outer_weight = 1;  // the fiber's weight outside the loop
  // Free for the back end's use.
  void* shared = nullptr;
  std::uint32_t member = 0;
};

}  // namespace detail

// The indices 0 to count - 1, for a range-based `for`. A simulation may leave some out.
class [[nodiscard]] Repeat {
 public:
  class Iterator {
   public:
    int operator*() const { return repeat_->loop_.index; }
    void operator++() {
      ++repeat_->loop_.index;
      if (repeat_->runtime_ != nullptr) repeat_->begin_iteration();
    }
    bool operator==(std::default_sentinel_t /*end*/) const {
      return repeat_->loop_.index >= repeat_->loop_.count;
    }

   private:
    friend Repeat;
    explicit Iterator(Repeat& repeat) : repeat_(&repeat) {}
    Repeat* repeat_;
  };

  Repeat(const Repeat&) = delete;
  Repeat& operator=(const Repeat&) = delete;
  ~Repeat() {
    if (runtime_ != nullptr) leave();
  }

  Iterator begin() { return Iterator(*this); }
  static std::default_sentinel_t end() { return {}; }

 private:
  friend class Comm;
  Repeat(detail::Runtime* runtime, const detail::Loop& loop) : runtime_(runtime), loop_(loop) {}
  void begin_iteration();
  void leave() noexcept;

  detail::Runtime* runtime_;  // null if the back end takes it for a plain loop
  detail::Loop loop_;
};

}  // namespace collsim
