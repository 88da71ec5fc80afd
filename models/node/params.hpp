#pragma once

#include <array>

#include "models/system/param.hpp"

namespace collsim::param {

constexpr int most_sockets = 32;
constexpr int most_devices = 64;  // GPUs, and again adapters

inline constexpr Param<FileName> node_import{
    .key = "node.import",
    .fallback = "none",
    .help = "hwloc XML from lstopo. It gives the sockets, GPUs, adapters, PCIe tree and NVLinks."};
inline constexpr Param<Choice> down_ports{
    .key = "node.down_ports",
    .fallback = "cable",
    .help = "What a generated fabric does with an imported adapter whose port is down.",
    .choices = "cable, skip"};
inline constexpr Param<int> sockets{.key = "node.sockets",
                                    .fallback = "1",
                                    .help = "Processors, each with its own memory.",
                                    .least = 1,
                                    .most = most_sockets};
inline constexpr Param<int> gpus{
    .key = "node.gpus", .fallback = "0", .help = "GPUs.", .most = most_devices};
inline constexpr Param<int> nics{.key = "node.nics",
                                 .fallback = "1",
                                 .help = "Network adapters, each with one cable.",
                                 .least = 1,
                                 .most = most_devices};
inline constexpr Param<bool> gpudirect{
    .key = "node.gpudirect",
    .fallback = "true",
    .help =
        "An adapter reaches a GPU under its own PCIe switch directly. All other GPU traffic to the "
        "fabric is staged in host memory."};
inline constexpr Param<Bandwidth> memory_bandwidth{
    .key = "node.memory_bandwidth",
    .fallback = "100GB/s",
    .help = "Message traffic that one socket's memory carries, in all.",
    .origin = "Estimate: 80% of six DDR4-2666 channels."};
inline constexpr Param<Bandwidth> socket_link_bandwidth{.key = "node.socket_link.bandwidth",
                                                        .fallback = "40GB/s",
                                                        .help = "Rate from one socket to another.",
                                                        .origin = "Estimate: two UPI links."};
inline constexpr Param<Time> socket_link_latency{
    .key = "node.socket_link.latency",
    .fallback = "100ns",
    .help = "Added by crossing from one socket to another.",
    .origin = "Estimate."};
inline constexpr Param<int> pcie_switches{
    .key = "node.pcie.switches",
    .fallback = "0",
    .help =
        "PCIe switches, over which GPUs and adapters are spread evenly. With none, each device has "
        "a root port.",
    .most = most_devices};
inline constexpr Param<Bandwidth> pcie_bandwidth{
    .key = "node.pcie.bandwidth",
    .fallback = "15.75GB/s",
    .help = "Rate of a PCIe link in each direction, after line coding.",
    .origin = "Datasheet: gen3 x16."};
inline constexpr Param<Fraction> pcie_efficiency{
    .key = "node.pcie.efficiency",
    .fallback = "89.5%",
    .help = "Share of a PCIe link left after packet headers and link control.",
    .origin = "Datasheet: 256 B payloads with 30 B of overhead each."};
inline constexpr Param<Time> pcie_latency{
    .key = "node.pcie.latency",
    .fallback = "200ns",
    .help = "Time over PCIe between a device and memory, or another device.",
    .origin = "Estimate."};
inline constexpr Param<Choice> nvlink_topology{
    .key = "node.nvlink.topology",
    .fallback = "none",
    .help = "GPUs meet in a non-blocking NVSwitch, or divide their links equally among all peers.",
    .choices = "none, switch, mesh"};
inline constexpr Param<Bandwidth> nvlink_bandwidth{
    .key = "node.nvlink.bandwidth",
    .fallback = "300GB/s",
    .help = "Rate of all NVLinks of one GPU together, in each direction.",
    .origin = "Datasheet: A100, 12 links of 25 GB/s."};
inline constexpr Param<Fraction> nvlink_efficiency{
    .key = "node.nvlink.efficiency",
    .fallback = "80%",
    .help = "Share of an NVLink that a kernel's 128 B writes can use.",
    .origin = "Estimate: NCCL's figure of 20 GB/s on a 25 GB/s link."};
inline constexpr Param<Time> nvlink_latency{.key = "node.nvlink.latency",
                                            .fallback = "600ns",
                                            .help = "Time over NVLink from one GPU to another.",
                                            .origin = "Estimate."};

inline constexpr auto of_node = std::to_array<AnyParam>(
    {&node_import, &down_ports, &sockets, &gpus, &nics, &gpudirect, &memory_bandwidth,
     &socket_link_bandwidth, &socket_link_latency, &pcie_switches, &pcie_bandwidth,
     &pcie_efficiency, &pcie_latency, &nvlink_topology, &nvlink_bandwidth, &nvlink_efficiency,
     &nvlink_latency});

}  // namespace collsim::param
