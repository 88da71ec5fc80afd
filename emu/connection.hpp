// Chooses a job's adapters, and connects them.
#pragma once

#include "emu/placement.hpp"

namespace collsim::emu {

struct ConnectionRequest {
  const Setup& setup;
  bool on_one_host;
  Placement& placement;
  Exchange& exchange;
  ProgressEngine& progress;
  Arena& arena;
  const GpuDevice* device;
  DeviceName gpu;  // empty in a host job
};

struct Connection {
  Router::Ports ports;
  // Which ranks use which adapter. Empty if the job uses none.
  std::string heading;
  Strings warnings;
};

// Collective. Throws an InputError if the adapters do not reach one another.
Connection connect_ranks(const ConnectionRequest& request);

}  // namespace collsim::emu
