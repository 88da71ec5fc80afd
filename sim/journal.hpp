// All that happened in one simulated call.
#pragma once

#include "algorithms/drivers/diary.hpp"
#include "sim/sharing.hpp"

namespace collsim::sim {

// When a message reached each stage.
struct Trip {
  drivers::DeedNumber sender = drivers::no_deed;
  drivers::DeedNumber receiver = drivers::no_deed;
  Time left{};  // its sender's processor
  std::optional<Time> announced{};
  Time answered{};
  Time reached{};
  Time flow_start{};
  Time flow_end{};
  Passage passage{};
  Bandwidth narrowest{};
  Endpoint from{};
  Endpoint to{};
  std::vector<Hop> hops{};
};

// The flow of an offload, as one member sees it.
struct OffloadTrip {
  Time flow_start{};
  Time flow_end{};
  Time alone{};  // on idle links
};

struct Journal {
  struct Ending {
    drivers::DeedNumber last = drivers::no_deed;
    Time start{};
    Time end{};
  };

  std::vector<drivers::Deed> deeds;
  std::vector<Trip> trips;
  std::unordered_map<drivers::DeedNumber, OffloadTrip> offloads;
  std::vector<double> link_bytes;  // by LinkId, headers included
  std::uint64_t cache_misses = 0;
  Ending slowest{};  // of the ranks that are timed
  Time end{};
};

}  // namespace collsim::sim
