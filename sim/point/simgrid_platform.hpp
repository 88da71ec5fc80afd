#pragma once

#include <functional>
#include <map>

#include "algorithms/core/layout.hpp"
#include "collsim/buffer.hpp"
#include "models/machine/machine.hpp"

namespace collsim::sim {

// A job's machine as a SimGrid platform file. SimGrid routes between hosts, so the ranks of a node
// are one host only if they have the same memory and the same adapter.
class SimGridPlatform {
 public:
  // The file lists a route for every pair of hosts.
  static constexpr std::size_t max_hosts = 2048;

  struct Host {
    std::string name;
    Endpoint endpoint;  // of its first rank
    int ranks = 0;
    std::uint16_t last_slot = 0;
  };

  // The machine must outlive it. Throws an InputError past `max_hosts`.
  SimGridPlatform(const Machine& machine, const Layout& layout, Memory memory);

  [[nodiscard]] const std::vector<Host>& hosts() const { return hosts_; }
  [[nodiscard]] const Host& host_of(int rank) const {
    return hosts_[hosts_of_ranks_[static_cast<std::size_t>(rank)]];
  }
  // The ends of a message between two hosts. Within a host, they are two ranks if it has several.
  static std::pair<Endpoint, Endpoint> ends_of(const Host& from, const Host& to);

  // Passes the file to `emit` in pieces. Returns what this system has and the format cannot
  // express.
  Warnings write(const std::function<void(std::string_view)>& emit) const;

 private:
  const Machine& machine_;
  std::vector<Host> hosts_;
  std::vector<std::size_t> hosts_of_ranks_;
};

}  // namespace collsim::sim
