#include "emu/progress_engine.hpp"

#include <sched.h>

#include <thread>
#include <utility>

namespace collsim::emu {

using namespace std::chrono_literals;

bool ProgressEngine::idle(std::uint64_t rounds) {
  // A rank with its own core spins for the lowest latency, then yields in case the core is shared.
  const std::uint64_t spins = is_oversubscribed ? 0 : 200;
  if (rounds <= spins) return true;
  const auto now = std::chrono::steady_clock::now();
  // A long gap means that the whole job was suspended.
  idle_time_ =
      rounds == spins + 1 ? 0s : idle_time_ + std::min<decltype(idle_time_)>(now - last_check_, 1s);
  last_check_ = now;
  if (idle_time_ > 100ms) {
    bootstrap_.require_peer_alive();
    const std::uint64_t count = bootstrap_.progress_count();
    if (std::exchange(progress_seen_, count) != count) idle_time_ = 1ms;
  }
  if (is_oversubscribed && idle_time_ > 500us) {
    std::this_thread::sleep_for(50us);
  } else {
    sched_yield();
  }
  // The supervisor knows which rank is at fault, so it gets extra time to report first.
  return idle_time_ < timeout_ + (bootstrap_.are_local() ? 2s : 0s);
}

}  // namespace collsim::emu
