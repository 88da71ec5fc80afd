#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "emu/launch/peers.hpp"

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
class Waiter {
 public:
  Waiter(Peers& peers, std::chrono::seconds timeout) : peers_(peers), timeout_(timeout) {}

  // Each returns true if anything happened.
  std::vector<std::function<bool()>> pollers;
  bool cores_are_short = true;

  // False if nothing happened for the whole timeout.
  template <class Condition>
  [[nodiscard]] bool until(const Condition& is_met) {
    for (std::uint64_t idle_polls = 0; !is_met();) {
      peers_.beat();
      bool active = false;
      for (const auto& poll : pollers) active = poll() || active;
      idle_polls = active ? 0 : idle_polls + 1;
      if (!active && !idle(idle_polls)) return false;
    }
    return true;
  }

  // Afterwards, Peers::read gives what any rank passed in.
  void exchange(const std::string& bytes = {});
  // True if it is so on every rank.
  bool agree(bool holds);

 private:
  bool idle(std::uint64_t polls);

  Peers& peers_;
  std::chrono::seconds timeout_;
  std::chrono::steady_clock::time_point last_look_;
  std::chrono::steady_clock::duration quiet_{};
};

}  // namespace collsim::emu
