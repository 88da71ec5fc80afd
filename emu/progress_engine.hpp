#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "emu/launch/bootstrap.hpp"

namespace collsim::emu {

template <class T>
std::string to_bytes(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}
template <class T>
T from_bytes(std::string_view bytes) {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

// All of a rank's waiting. Providers make progress only when polled, so every wait polls.
class ProgressEngine {
 public:
  ProgressEngine(Bootstrap& bootstrap, std::chrono::seconds timeout)
      : bootstrap_(bootstrap), timeout_(timeout) {}

  // Each returns true if anything happened.
  std::vector<std::function<bool()>> pollers;
  bool cores_are_short = true;

  // False if nothing happened for the whole timeout.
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

  // Afterwards, Bootstrap::read gives what any rank passed in.
  void exchange(const std::string& bytes = {});
  // Of any size. Only rank 0 gets what all have passed in.
  std::vector<std::string> gather(const std::string& own);
  // True if it is so on every rank.
  bool all_true(bool holds);

 private:
  // The shorter the loop, the sooner a message is seen.
  bool poll() {
    bool active = false;
    for (int tries = cores_are_short ? 1 : 16; tries > 0 && !active; --tries) {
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
