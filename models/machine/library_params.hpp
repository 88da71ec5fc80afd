// The keys that say how each library is installed and set up. Only --library reads them.
#pragma once

#include <array>

#include "models/system/param.hpp"

namespace collsim::param {

inline constexpr Param<Choice> nccl_version{.key = "library.nccl.version",
                                            .default_value = "2.27",
                                            .help = "Whose tuning model chooses.",
                                            .choices = "2.27, 2.18, 2.22, 2.23, 2.26, 2.29, 2.30"};
inline constexpr Param<Choice> nccl_generation{
    .key = "library.nccl.generation",
    .default_value = "ampere",
    .help = "Of the GPUs, for the tuning model's constants.",
    .choices = "volta, ampere, hopper, blackwell"};
inline constexpr Param<Choice> nccl_cpu{.key = "library.nccl.cpu",
                                        .default_value = "intel",
                                        .help = "Of the hosts, likewise.",
                                        .choices = "intel, amd"};
inline constexpr Param<Choice> nccl_protocol{.key = "library.nccl.protocol",
                                             .default_value = "auto",
                                             .help = "The one protocol that it uses.",
                                             .choices = "auto, simple, ll, ll128"};
inline constexpr Param<int> nccl_channels{.key = "library.nccl.channels",
                                          .default_value = "64",
                                          .help = "The most that it uses, as NCCL_MAX_NCHANNELS.",
                                          .least = 1,
                                          .most = 64};
inline constexpr Param<int> nccl_min_channels{
    .key = "library.nccl.min_channels",
    .default_value = "1",
    .help = "The fewest that it sets up, as NCCL_MIN_NCHANNELS.",
    .least = 1,
    .most = 64};
inline constexpr Param<int> nccl_max_ctas{
    .key = "library.nccl.max_ctas",
    .default_value = "64",
    .help = "The most thread blocks, under NVLS too, as NCCL_MAX_CTAS.",
    .least = 1,
    .most = 64};
inline constexpr Param<int> nccl_min_ctas{
    .key = "library.nccl.min_ctas",
    .default_value = "1",
    .help = "The fewest thread blocks that it sets up, as NCCL_MIN_CTAS.",
    .least = 1,
    .most = 64};
inline constexpr Param<List> nccl_algorithms{
    .key = "library.nccl.algorithms",
    .default_value = "none",
    .help = "Limits the algorithms that it chooses among, as NCCL_ALGO."};
inline constexpr Param<List> nccl_protocols{
    .key = "library.nccl.protocols",
    .default_value = "none",
    .help = "Limits the protocols that it chooses among, as NCCL_PROTO."};
inline constexpr Param<Bytes> nccl_buffer_size{
    .key = "library.nccl.buffer_size",
    .default_value = "4MiB",
    .help = "Of a connection's FIFO under Simple, as NCCL_BUFFSIZE.",
    .origin = "Datasheet: NCCL's default.",
    .least = 1 << 15,
    .most = 1 << 30};
inline constexpr Param<Bytes> nccl_network_chunk{
    .key = "library.nccl.network_chunk",
    .default_value = "128KiB",
    .help = "Of sends and receives between nodes, as NCCL_P2P_NET_CHUNKSIZE.",
    .origin = "Datasheet: NCCL's default.",
    .least = 1 << 12,
    .most = 1 << 30};
inline constexpr Param<Bytes> nccl_nvls_tree_chunk{
    .key = "library.nccl.nvls_tree_chunk",
    .default_value = "0B",
    .help = "The largest of the NVLS tree, as NCCL_NVLSTREE_MAX_CHUNKSIZE; 0 for NCCL's choice.",
    .origin = "Datasheet: NCCL's default.",
    .most = 1 << 30};
inline constexpr Param<Choice> nccl_buffers{
    .key = "library.nccl.buffers",
    .default_value = "plain",
    .help = "Whether the program registers its buffers, or puts them in symmetric windows.",
    .choices = "plain, registered, symmetric"};
inline constexpr Param<Time> nccl_network_latency{
    .key = "library.nccl.network_latency",
    .default_value = "0us",
    .help = "What the network plug-in declares to the tuning model. It changes only the choice.",
    .origin = "Datasheet: InfiniBand declares none; EFA 35 or 75 us."};
inline constexpr Param<bool> nccl_collnet{
    .key = "library.nccl.collnet",
    .default_value = "false",
    .help = "It may use SHARP, as with NCCL_COLLNET_ENABLE=1."};
inline constexpr Param<Choice> mpi_name{
    .key = "library.mpi.name",
    .default_value = "auto",
    .help = "The profile for logs that name no MPI. auto is openmpi, and lets calibrate choose.",
    .choices = "auto, openmpi, mpich, mvapich"};
inline constexpr Param<Time> barrier_skew{
    .key = "library.mpi.barrier_skew",
    .default_value = "0ns",
    .help =
        "Ranks leave the barrier before a collective at random, within this for each doubling of "
        "their number. Each is timed from then."};
inline constexpr Param<Bytes> two_level_block{
    .key = "library.mpi.two_level_block",
    .default_value = "256B",
    .help =
        "Longest block that mvapich, or openmpi by node, allgathers through the nodes' leaders.",
    .origin = "Measured: where IMB's allgather changes its slope on Fulhame.",
    .may_be_unlimited = true};
inline constexpr Param<Time> copy_overhead{
    .key = "library.mpi.copy_overhead",
    .default_value = "20ns",
    .help = "Added by its datatype engine to each local copy.",
    .origin = "Measured: Bruck's alltoall of tiny blocks on 1024 ranks."};
inline constexpr Param<Bytes> fresh_from{
    .key = "library.mpi.fresh_from",
    .default_value = "32MiB",
    .help = "Smallest temporary buffer that an MPI library gets anew from the kernel in each call.",
    .origin = "Datasheet: the most that glibc's malloc keeps for reuse.",
    .may_be_unlimited = true};
inline constexpr Param<Bandwidth> fresh_bandwidth{
    .key = "library.mpi.fresh_bandwidth",
    .default_value = "3GB/s",
    .help = "Rate at which a core takes the page faults of such a buffer, and frees it.",
    .origin = "Measured: the step in reduce-scatter's time at that size, on two clusters."};
inline constexpr Param<Bytes> blocking_rendezvous{
    .key = "library.openmpi.blocking_rendezvous",
    .default_value = "256KiB",
    .help = "A blocking send is eager below this size, unless every message waits.",
    .origin = "Datasheet: UCX's default."};
inline constexpr Param<bool> exchange_in_turn{
    .key = "library.openmpi.exchange_in_turn",
    .default_value = "true",
    .help =
        "Two ranks that swap long messages by blocking calls read one after the other, as the "
        "later one's request waits behind its own read.",
    .origin = "Measured: allgather by pairs gets half of the ring's rate, on two clusters."};
inline constexpr Param<Choice> openmpi_version{.key = "library.openmpi.version",
                                               .default_value = "4.1",
                                               .help = "Whose fixed rules choose.",
                                               .choices = "4.1, 4.0"};
inline constexpr Param<bool> openmpi_by_node{
    .key = "library.openmpi.by_node",
    .default_value = "false",
    .help = "It combines within nodes first, roughly as with hcoll or han."};
inline constexpr Param<FileName> openmpi_rules{
    .key = "library.openmpi.rules",
    .default_value = "none",
    .help = "A rules file, as coll_tuned_dynamic_rules_filename."};
inline constexpr Param<Bytes> openmpi_segment{
    .key = "library.openmpi.segment",
    .default_value = "0B",
    .help = "Of an algorithm that --algorithm forces; 0 for no segments.",
    .origin = "Datasheet: Open MPI's default.",
    .most = INT32_MAX};
inline constexpr Param<int> openmpi_fanout{.key = "library.openmpi.fanout",
                                           .default_value = "4",
                                           .help = "Of a forced chain.",
                                           .least = 1,
                                           .most = 32};
inline constexpr Param<int> openmpi_requests{
    .key = "library.openmpi.requests",
    .default_value = "0",
    .help = "The window of a forced alltoall linear_sync; 0 for none.",
    .most = INT32_MAX};
inline constexpr Param<bool> mpich_by_node{
    .key = "library.mpich.by_node",
    .default_value = "true",
    .help = "It combines within nodes first, as its ch4 device does."};
inline constexpr Param<int> mvapich_hybrid_from{
    .key = "library.mvapich.hybrid_from",
    .default_value = "512",
    .help = "Ranks from which it uses the hybrid transport, unless one is named.",
    .most = INT32_MAX};
inline constexpr Param<int> mvapich_multicast_from{
    .key = "library.mvapich.multicast_from",
    .default_value = "8",
    .help = "Nodes from which a broadcast uses multicast, if the fabric has it.",
    .most = INT32_MAX};
inline constexpr Param<Bytes> mvapich_multicast_limit{.key = "library.mvapich.multicast_limit",
                                                      .default_value = "512KiB",
                                                      .help = "Largest broadcast that does.",
                                                      .origin = "Datasheet: MVAPICH's default."};
inline constexpr Param<Bytes> mvapich_sharp_limit{
    .key = "library.mvapich.sharp_limit",
    .default_value = "1KiB",
    .help =
        "Largest allreduce that uses SHARP, if the fabric has it. With 0, none does, and no "
        "barrier.",
    .origin = "Datasheet: MVAPICH's default."};

inline constexpr auto of_libraries = std::to_array<AnyParam>({&nccl_version,
                                                              &nccl_generation,
                                                              &nccl_cpu,
                                                              &nccl_protocol,
                                                              &nccl_channels,
                                                              &nccl_min_channels,
                                                              &nccl_max_ctas,
                                                              &nccl_min_ctas,
                                                              &nccl_algorithms,
                                                              &nccl_protocols,
                                                              &nccl_buffer_size,
                                                              &nccl_network_chunk,
                                                              &nccl_nvls_tree_chunk,
                                                              &nccl_buffers,
                                                              &nccl_network_latency,
                                                              &nccl_collnet,
                                                              &mpi_name,
                                                              &barrier_skew,
                                                              &two_level_block,
                                                              &copy_overhead,
                                                              &fresh_from,
                                                              &fresh_bandwidth,
                                                              &blocking_rendezvous,
                                                              &exchange_in_turn,
                                                              &openmpi_version,
                                                              &openmpi_by_node,
                                                              &openmpi_rules,
                                                              &openmpi_segment,
                                                              &openmpi_fanout,
                                                              &openmpi_requests,
                                                              &mpich_by_node,
                                                              &mvapich_hybrid_from,
                                                              &mvapich_multicast_from,
                                                              &mvapich_multicast_limit,
                                                              &mvapich_sharp_limit});

}  // namespace collsim::param
