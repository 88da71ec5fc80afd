// What an operation costs when switches do it for a whole group, as plain values.
#pragma once

#include "models/machine/machine.hpp"

namespace collsim {

// Once every sender has posted, an operation waits for room on its switches, then for the latency,
// and then its data flows.
struct OffloadCosts {
  MessageCosts costs{};
  Route route{};
  std::vector<std::uint32_t> switches{};
  bool streams = false;  // it takes a switch's streaming tree, not a low-latency one
};

using Members = std::vector<Endpoint>;

OffloadCosts sharp_allreduce(const Machine& machine, const Members& members, Bytes bytes);
OffloadCosts multicast(const Machine& machine, const Members& members, std::size_t root,
                       Bytes bytes);
// Between each GPU and the NVSwitches, in the direction that is the busier.
enum class NvlsWay : std::uint8_t { up, down, both };
OffloadCosts nvls_exchange(const Machine& machine, const Members& members, NvlsWay way, Bytes bytes,
                           int heads);
OffloadCosts nvls_allreduce(const Machine& machine, const Members& members, Bytes bytes);

// Switches take only contiguous data, so each member packs and unpacks strided data.
void add_packing(const Machine& machine, const Transfer& data, OffloadCosts& group);

}  // namespace collsim
