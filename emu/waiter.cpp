#include "emu/waiter.hpp"

#include <sched.h>

#include <thread>
#include <utility>

#include "models/base/errors.hpp"

namespace collsim::emu {

using namespace std::chrono_literals;

bool Waiter::idle(std::uint64_t rounds) {
  // With a core of its own, a rank spins for the best latency; yet it may not be alone after all.
  const std::uint64_t spins = cores_are_short ? 0 : 200;
  if (rounds <= spins) return true;
  const auto now = std::chrono::steady_clock::now();
  // A long gap means that the whole job was suspended.
  quiet_ = rounds == spins + 1 ? 0s : quiet_ + std::min<decltype(quiet_)>(now - last_look_, 1s);
  last_look_ = now;
  if (quiet_ > 100ms) {
    const std::uint64_t arrivals = peers_.arrivals();
    if (std::exchange(arrivals_seen_, arrivals) != arrivals) quiet_ = 1ms;
  }
  if (cores_are_short && quiet_ > 500us) {
    std::this_thread::sleep_for(50us);
  } else {
    sched_yield();
  }
  // A supervisor knows better which rank is at fault, so it gets time to say so first.
  return quiet_ < timeout_ + (peers_.are_local() ? 2s : 0s);
}

void Waiter::exchange(const std::string& bytes) {
  peers_.publish(bytes);
  if (!until([this] { return peers_.all_published(); })) {
    throw RunError("waits in vain for the other ranks, for {} s (--timeout)", timeout_.count());
  }
}

std::vector<std::string> Waiter::gather(const std::string& own) {
  std::vector<std::string> all(peers_.rank() == 0 ? static_cast<std::size_t>(peers_.size()) : 0);
  for (std::size_t first = 0; !agree(first >= own.size()); first += Peers::max_published) {
    exchange(own.substr(std::min(first, own.size()), Peers::max_published));
    for (std::size_t rank = 0; rank < all.size(); ++rank)
      all[rank] += peers_.read(static_cast<int>(rank));
  }
  return all;
}

bool Waiter::agree(bool holds) {
  exchange(holds ? "y" : "n");
  for (int rank = 0; rank < peers_.size(); ++rank) {
    if (peers_.read(rank) != "y") return false;
  }
  return true;
}

}  // namespace collsim::emu
