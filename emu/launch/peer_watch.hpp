#pragma once

#include <chrono>
#include <stdexcept>
#include <string>

#include <fmt/core.h>

namespace collsim::emu {

// Not a RunError, which callers would prefix with their own rank and operation.
class PeerDied : public std::runtime_error {
 public:
  explicit PeerDied(int rank) : std::runtime_error(fmt::format("rank {} died.", rank)) {}
};

// Notices the death of one other rank, which neither libfabric nor srun reports. It holds a TCP
// connection that the other rank never accepts, and that the kernel resets when that rank ends.
class PeerWatch {
 public:
  PeerWatch() = default;
  PeerWatch(const PeerWatch&) = delete;
  PeerWatch& operator=(const PeerWatch&) = delete;
  ~PeerWatch();

  // Listens on that IP address, or on all if it is empty. Returns the port, or "" on failure.
  std::string listen(const std::string& ip_address);
  // False if the rank cannot be reached.
  bool watch(int rank, const std::string& host, const std::string& port);
  void stop_watching();
  // Throws PeerDied if the rank has ended, or does so within `patience`.
  void require_alive(std::chrono::milliseconds patience = {}) const;

 private:
  int listener_ = -1;
  int connection_ = -1;
  int rank_ = 0;
};

}  // namespace collsim::emu
