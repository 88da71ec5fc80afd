// What an operation costs when switches do it for a whole group, as plain values.
#pragma once

#include "models/machine/machine.hpp"

namespace collsim {

// Once every sender has posted, it waits for its switches, then the latency, and then flows.
struct OffloadCosts {
  MessageCosts costs{};
  Route route{};
  std::vector<std::uint32_t> switches{};
  bool streams = false;  // which of their resources it takes
};

using Members = std::vector<Endpoint>;

OffloadCosts sharp_allreduce(const Machine& machine, const Members& members, Bytes bytes);
OffloadCosts multicast(const Machine& machine, const Members& members, std::size_t root,
                       Bytes bytes);
// Between each GPU and the NVSwitches, in the direction that is the busier.
enum class NvlsWay : std::uint8_t { up, down, both };
OffloadCosts nvls_exchange(const Machine& machine, const Members& members, NvlsWay way,
                           Bytes bytes);
// For which an allreduce multicasts nothing, as the first chunk of each GPU's share is reduced.
Time nvls_fill_time(const Machine& machine, const Route& route, std::size_t gpus, Bytes share);

}  // namespace collsim
