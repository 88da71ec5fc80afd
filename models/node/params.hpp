#pragma once

#include <array>

#include "models/system/param.hpp"

namespace collsim::param {

constexpr int max_sockets = 32;
constexpr int max_devices = 64;  // GPUs, and again adapters

inline constexpr Param<FileName> node_import{
    .key = "node.import",
    .default_value = "none",
    .help =
        "hwloc XML, NCCL topology XML, the output of nvidia-smi topo -m, or this_machine. It gives "
        "the sockets, GPUs, adapters, PCIe tree and NVLinks.",
    .choices = "this_machine"};
inline constexpr Param<Choice> down_ports{
    .key = "node.down_ports",
    .default_value = "cable",
    .help = "What a generated fabric does with an imported adapter whose port is down.",
    .choices = "cable, skip"};
inline constexpr Param<int> sockets{.key = "node.sockets",
                                    .default_value = "1",
                                    .help = "Processors, each with its own memory.",
                                    .least = 1,
                                    .most = max_sockets};
inline constexpr Param<int> gpus{.key = "node.gpus",
                                 .default_value = "0",
                                 .help = "GPUs, or coprocessors.",
                                 .most = max_devices};
inline constexpr Param<int> ranks_per_gpu{
    .key = "node.ranks_per_gpu",
    .default_value = "1",
    .help = "The most ranks that may share a GPU or coprocessor.",
    .least = 1,
    .most = 1024};
inline constexpr Param<bool> spread_ranks{
    .key = "node.spread_ranks",
    .default_value = "false",
    .help = "Fewer ranks than GPUs are spread evenly over them, and do not take the first."};
inline constexpr Param<int> nics{.key = "node.nics",
                                 .default_value = "1",
                                 .help = "Network adapters, each with one cable.",
                                 .least = 1,
                                 .most = max_devices};
inline constexpr Param<List> rank_adapters{.key = "node.rank_adapters",
                                           .default_value = "none",
                                           .help =
                                               "The adapters, numbered from 0, that a node's ranks "
                                               "take in turn; none for the nearest to each."};
inline constexpr Param<bool> gpudirect{
    .key = "node.gpudirect",
    .default_value = "true",
    .help =
        "Adapters read and write the memory of GPUs that are near enough. All other GPU traffic to "
        "the fabric is staged in host memory."};
inline constexpr Param<Choice> gpudirect_distance{
    .key = "node.gpudirect_distance",
    .default_value = "pxb",
    .help =
        "The farthest that an adapter may be from a GPU for GPUDirect RDMA: one PCIe switch, "
        "several, a root complex, two on one socket, or two sockets.",
    .origin = "Datasheet: NCCL's default.",
    .choices = "pix, pxb, phb, node, sys"};
inline constexpr Param<Bandwidth> gpudirect_bandwidth{
    .key = "node.gpudirect_bandwidth",
    .default_value = "unlimited",
    .help = "The most that one adapter reads from GPUs, and again writes to them.",
    .origin = "Estimate: it binds only where peer traffic over PCIe is poor."};
inline constexpr Param<Time> gpudirect_latency{
    .key = "node.gpudirect_latency",
    .default_value = "1.5us",
    .help = "Added to a message between nodes that an MPI library sends from a GPU.",
    .origin = "Measured: osu_multi_lat on V100s and A100s, less that from host memory."};
inline constexpr Param<Choice> peer_distance{
    .key = "node.peer_distance",
    .default_value = "pxb",
    .help = "The farthest that two GPUs with no NVLink may be for peer access over PCIe.",
    .origin = "Datasheet: NCCL's default.",
    .choices = "none, pix, pxb, phb, node, sys"};
inline constexpr Param<Bandwidth> memory_bandwidth{
    .key = "node.memory_bandwidth",
    .default_value = "100GB/s",
    .help = "Message traffic that one socket's memory carries, in all.",
    .origin = "Estimate: 80% of six DDR4-2666 channels."};
inline constexpr Param<Bandwidth> socket_link_bandwidth{.key = "node.socket_link.bandwidth",
                                                        .default_value = "40GB/s",
                                                        .help = "Rate from one socket to another.",
                                                        .origin = "Estimate: two UPI links."};
inline constexpr Param<Time> socket_link_latency{
    .key = "node.socket_link.latency",
    .default_value = "100ns",
    .help = "Added by crossing from one socket to another.",
    .origin = "Estimate."};
inline constexpr Param<int> pcie_switches{
    .key = "node.pcie.switches",
    .default_value = "0",
    .help =
        "PCIe switches, over which GPUs and adapters are spread evenly. With none, each device has "
        "a root port.",
    .most = max_devices};
inline constexpr Param<Bandwidth> pcie_bandwidth{
    .key = "node.pcie.bandwidth",
    .default_value = "15.75GB/s",
    .help = "Rate of a PCIe link in each direction, after line coding.",
    .origin = "Datasheet: gen3 x16."};
inline constexpr Param<Fraction> pcie_efficiency{
    .key = "node.pcie.efficiency",
    .default_value = "89.5%",
    .help = "Share of a PCIe link left after packet headers and link control.",
    .origin = "Datasheet: 256 B payloads with 30 B of overhead each."};
inline constexpr Param<Time> pcie_latency{
    .key = "node.pcie.latency",
    .default_value = "200ns",
    .help = "Time over PCIe between a device and memory, or another device.",
    .origin = "Estimate."};
inline constexpr Param<Bandwidth> root_read_bandwidth{
    .key = "node.pcie.root.read_bandwidth",
    .default_value = "11GB/s",
    .help = "Rate at which adapters read GPUs through one socket's root complexes, in all.",
    .origin = "Measured: perftest on an A30, across sockets."};
inline constexpr Param<Bandwidth> root_write_bandwidth{
    .key = "node.pcie.root.write_bandwidth",
    .default_value = "17.8GB/s",
    .help =
        "Rate at which adapters and other GPUs write to GPUs through one socket's root complexes, "
        "in all.",
    .origin = "Estimate: UCX's own."};
inline constexpr Param<Choice> nvlink_topology{
    .key = "node.nvlink.topology",
    .default_value = "none",
    .help =
        "GPUs meet in a non-blocking NVSwitch, divide their links equally among all peers, or are "
        "joined as node.nvlink.pairs says.",
    .choices = "none, switch, mesh, pairs"};
inline constexpr Param<List> nvlink_pairs{
    .key = "node.nvlink.pairs",
    .default_value = "none",
    .help = "The GPUs that NVLinks join, such as 0-1x2, 0-2 for two links and one."};
inline constexpr Param<bool> nvlink_relay{
    .key = "node.nvlink.relay",
    .default_value = "true",
    .help = "Two GPUs with no link between them go through a neighbour of both, as NCCL does."};
inline constexpr Param<bool> pxn{
    .key = "node.nvlink.pxn",
    .default_value = "true",
    .help =
        "A GPU's channels send through the adapter of another GPU of the node, which they reach by "
        "NVLink, so that messages stay on one rail. It needs an adapter near every GPU."};
inline constexpr Param<int> nvlink_domain{
    .key = "node.nvlink.domain",
    .default_value = "1",
    .help =
        "Consecutive nodes whose GPUs share the NVSwitches. If it is above 1, the blocks of a "
        "Slurm file take its place.",
    .least = 1,
    .most = 1 << 16};
inline constexpr Param<Bandwidth> nvlink_to_socket{
    .key = "node.nvlink.to_socket.bandwidth",
    .default_value = "450GB/s",
    .help = "Rate of a GPU's coherent link to its processor, in each direction.",
    .origin = "Datasheet: Grace."};
inline constexpr Param<bool> has_nvlink_to_socket{
    .key = "node.nvlink.to_socket.enabled",
    .default_value = "false",
    .help = "GPUs reach their processor by NVLink, not PCIe."};
inline constexpr Param<bool> pxn_to_socket{
    .key = "node.nvlink.to_socket.pxn",
    .default_value = "false",
    .help = "PXN also uses adapters that GPUs reach through their processor.",
    .origin = "Datasheet: NCCL_PXN_C2C, which is on from NCCL 2.28.3."};
inline constexpr Param<Bandwidth> nvlink_bandwidth{
    .key = "node.nvlink.bandwidth",
    .default_value = "300GB/s",
    .help = "Rate of all NVLinks of one GPU together, in each direction.",
    .origin = "Datasheet: A100, 12 links of 25 GB/s."};
inline constexpr Param<Fraction> nvlink_efficiency{
    .key = "node.nvlink.efficiency",
    .default_value = "80%",
    .help = "Share of an NVLink that a kernel's 128 B writes can use.",
    .origin = "Estimate: NCCL's figure of 20 GB/s on a 25 GB/s link."};
inline constexpr Param<Time> nvlink_latency{.key = "node.nvlink.latency",
                                            .default_value = "600ns",
                                            .help = "Time over NVLink from one GPU to another.",
                                            .origin = "Estimate."};

inline constexpr auto of_node = std::to_array<AnyParam>({&node_import,
                                                         &down_ports,
                                                         &sockets,
                                                         &gpus,
                                                         &ranks_per_gpu,
                                                         &spread_ranks,
                                                         &nics,
                                                         &rank_adapters,
                                                         &gpudirect,
                                                         &gpudirect_distance,
                                                         &gpudirect_bandwidth,
                                                         &gpudirect_latency,
                                                         &peer_distance,
                                                         &memory_bandwidth,
                                                         &socket_link_bandwidth,
                                                         &socket_link_latency,
                                                         &pcie_switches,
                                                         &pcie_bandwidth,
                                                         &pcie_efficiency,
                                                         &pcie_latency,
                                                         &root_read_bandwidth,
                                                         &root_write_bandwidth,
                                                         &nvlink_topology,
                                                         &nvlink_pairs,
                                                         &nvlink_relay,
                                                         &pxn,
                                                         &nvlink_domain,
                                                         &has_nvlink_to_socket,
                                                         &nvlink_to_socket,
                                                         &pxn_to_socket,
                                                         &nvlink_bandwidth,
                                                         &nvlink_efficiency,
                                                         &nvlink_latency});

}  // namespace collsim::param
