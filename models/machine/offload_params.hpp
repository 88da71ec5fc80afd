// The keys of hardware that does part of a collective itself.
#pragma once

#include <array>

#include "models/system/param.hpp"

namespace collsim::param {

inline constexpr Param<bool> sharp{.key = "fabric.sharp.enabled",
                                   .default_value = "true",
                                   .help = "Switches can reduce, for the algorithms named sharp."};
inline constexpr Param<Time> sharp_latency{
    .key = "fabric.sharp.latency",
    .default_value = "790ns",
    .help = "Added by each level of switches that reduces.",
    .origin = "Estimate: what is left of the 2.83 us measured for 8 B on 128 EDR hosts."};
inline constexpr Param<Bytes> sharp_payload{
    .key = "fabric.sharp.payload",
    .default_value = "256B",
    .help =
        "Largest operation that a switch reduces whole. A longer message is cut into such pieces.",
    .origin = "Datasheet: Switch-IB 2.",
    .least = 8,
    .most = 1 << 20};
inline constexpr Param<int> sharp_outstanding{
    .key = "fabric.sharp.outstanding",
    .default_value = "4",
    .help = "Pieces that one group has in flight.",
    .origin = "Estimate: from the 14.48 us measured for 4 KiB on 128 EDR hosts.",
    .least = 1,
    .most = 1 << 16};
inline constexpr Param<int> sharp_groups{
    .key = "fabric.sharp.groups",
    .default_value = "16",
    .help = "Groups whose pieces one switch reduces at once. Others wait.",
    .origin = "Estimate.",
    .least = 1,
    .most = 1 << 16};
inline constexpr Param<int> sharp_streams{
    .key = "fabric.sharp.streams",
    .default_value = "0",
    .help =
        "Groups whose long messages one switch reduces at once as streams. Others wait. With 0 it "
        "has no streaming.",
    .origin = "Datasheet: Switch-IB 2 has none, and Quantum 1.",
    .most = 1 << 16};
inline constexpr Param<Bytes> sharp_stream_from{.key = "fabric.sharp.stream_from",
                                                .default_value = "16KiB",
                                                .help = "Smallest message that is streamed.",
                                                .origin = "Estimate."};
inline constexpr Param<Fraction> sharp_efficiency{.key = "fabric.sharp.efficiency",
                                                  .default_value = "95%",
                                                  .help = "Share of a cable that a stream can use.",
                                                  .origin = "Measured: on HDR."};
inline constexpr Param<bool> multicast{
    .key = "fabric.multicast.enabled",
    .default_value = "true",
    .help = "Switches can copy UD packets along a tree, for bcast's multicast."};
inline constexpr Param<Bytes> multicast_header{
    .key = "fabric.multicast.header",
    .default_value = "40B",
    .help = "Added to each such packet, beyond UD's own.",
    .origin = "Datasheet: the GRH.",
    .most = 1 << 12};
inline constexpr Param<bool> core_direct{
    .key = "nic.core_direct.enabled",
    .default_value = "true",
    .help =
        "Adapters can follow a schedule of sends and waits, for the algorithms named core_direct."};
inline constexpr Param<Time> core_direct_step{
    .key = "nic.core_direct.step",
    .default_value = "500ns",
    .help =
        "Time for an adapter to end a wait and start the send that follows it, for all ranks that "
        "use it.",
    .origin = "Estimate."};
inline constexpr Param<bool> nvls{
    .key = "node.nvlink.nvls.enabled",
    .default_value = "false",
    .help =
        "NVSwitches can reduce and multicast, for allreduce's nvls. They can from the H100 on."};
inline constexpr Param<Fraction> nvls_efficiency{
    .key = "node.nvlink.nvls.efficiency",
    .default_value = "88%",
    .help = "Share of what node.nvlink.efficiency leaves that such traffic can use.",
    .origin = "Measured: a bus bandwidth of 480 GB/s on 8 H100s."};

inline constexpr Param<Bytes> nvls_chunk{
    .key = "node.nvlink.nvls.chunk",
    .default_value = "2MiB",
    .help = "What each GPU has the switches reduce before it multicasts the result.",
    .origin = "Datasheet: NCCL's 16 channels of 128 KiB."};

inline constexpr auto of_offloads = std::to_array<AnyParam>(
    {&sharp, &sharp_latency, &sharp_payload, &sharp_outstanding, &sharp_groups, &sharp_streams,
     &sharp_stream_from, &sharp_efficiency, &multicast, &multicast_header, &core_direct,
     &core_direct_step, &nvls, &nvls_efficiency, &nvls_chunk});

}  // namespace collsim::param
