#pragma once

#include <chrono>
#include <functional>
#include <vector>

#include "emu/launch/bootstrap.hpp"

namespace collsim::emu {

// Every wait of a rank goes through here, as providers make progress only when polled.
class ProgressEngine {
 public:
  ProgressEngine(Bootstrap& bootstrap, std::chrono::seconds timeout)
      : bootstrap_(bootstrap), timeout_(timeout) {}

  // Each poller returns true if it made progress.
  std::vector<std::function<bool()>> pollers;
  bool is_oversubscribed = true;

  // Polls until the condition holds. Returns false after a whole timeout without progress.
  template <class Condition>
  [[nodiscard]] bool until(const Condition& is_met) {
    for (std::uint64_t idle_rounds = 0; !is_met();) {
      bootstrap_.heartbeat();
      if (idle_rounds == 0) bootstrap_.note_progress();
      idle_rounds = poll() ? 0 : idle_rounds + 1;
      if (idle_rounds > 0 && !idle(idle_rounds)) return false;
    }
    return true;
  }

  void poll_once() {
    for (const auto& poller : pollers) poller();
  }

  [[nodiscard]] std::chrono::seconds timeout() const { return timeout_; }

 private:
  // A tight inner loop lowers the latency of seeing a message.
  bool poll() {
    bool active = false;
    for (int tries = is_oversubscribed ? 1 : 16; tries > 0 && !active; --tries) {
      for (const auto& poller : pollers) active = poller() || active;
    }
    return active;
  }
  bool idle(std::uint64_t rounds);

  Bootstrap& bootstrap_;
  std::chrono::seconds timeout_;
  std::chrono::steady_clock::time_point last_check_;
  std::chrono::steady_clock::duration idle_time_{};
  std::uint64_t progress_seen_ = 0;
};

}  // namespace collsim::emu
