// The keys of network adapters and their transports.
#pragma once

#include <array>

#include "models/system/param.hpp"

namespace collsim::param {

inline constexpr Param<Choice> transport{
    .key = "nic.transport",
    .default_value = "rc",
    .help =
        "The transport, unless --transport is given. rdm is the reliable datagram of EFA and "
        "Slingshot, which have no other.",
    .choices = "rc, xrc, ud, dc, hybrid, auto, rdm"};
inline constexpr Param<Time> nic_latency{
    .key = "nic.latency",
    .default_value = "220ns",
    .help = "Time inside the sending and the receiving adapter together.",
    .origin = "Estimate: what is left of ConnectX-4's measured 1.02 us for 8 B."};
inline constexpr Param<Frequency> message_rate{.key = "nic.message_rate",
                                               .default_value = "150M/s",
                                               .help =
                                                   "Messages that one adapter sends per second, "
                                                   "and again receives, for all ranks that use it.",
                                               .origin = "Datasheet: ConnectX-4."};
inline constexpr Param<Bytes> mtu{.key = "nic.mtu",
                                  .default_value = "4KiB",
                                  .help = "Payload of a full packet.",
                                  .origin = "Datasheet: InfiniBand's largest.",
                                  .least = 64,
                                  .most = 1 << 20};
inline constexpr Param<Bytes> header{
    .key = "nic.header",
    .default_value = "26B",
    .help = "Added to each RC or RDM packet on the wire.",
    .origin = "Datasheet: LRH, BTH and both checksums of an RC packet.",
    .most = 1 << 12};
inline constexpr Param<Bytes> inline_limit{
    .key = "nic.inline_limit",
    .default_value = "234B",
    .help = "Largest message that the host hands over together with its work request.",
    .origin = "Datasheet: UCX on RC."};
inline constexpr Param<Time> fetch_latency{
    .key = "nic.fetch_latency",
    .default_value = "350ns",
    .help = "Added when the adapter must fetch a message that is not inline.",
    .origin = "Estimate: UCX's own."};
inline constexpr Param<Bytes> eager_limit{
    .key = "nic.eager_limit",
    .default_value = "8KiB",
    .help =
        "Largest host message sent without waiting for its receive, at the price of a copy at each "
        "end. With 0, every message waits.",
    .origin = "Estimate: osu_latency on EDR takes the slope of a rendezvous above it."};
inline constexpr Param<Bytes> fragment{
    .key = "nic.fragment",
    .default_value = "8KiB",
    .help =
        "A longer eager message goes in pieces of this size, which are copied while others travel.",
    .origin = "Datasheet: UCX's receive buffers.",
    .least = 1};
inline constexpr Param<Choice> rendezvous{
    .key = "nic.rendezvous",
    .default_value = "read",
    .help =
        "A request, an RDMA read and a notice, each with its latency; or the textbook's handshake, "
        "which takes no time.",
    .choices = "read, instant"};
inline constexpr Param<bool> in_order{
    .key = "nic.in_order",
    .default_value = "true",
    .help =
        "Messages on one connection flow one after another, as on RC, rather than side by side."};
inline constexpr Param<bool> store_and_forward{.key = "nic.store_and_forward",
                                               .default_value = "true",
                                               .help =
                                                   "An adapter has a message's whole first packet "
                                                   "before it passes any of it on, at both ends."};
inline constexpr Param<int> stripes{
    .key = "nic.stripes",
    .default_value = "1",
    .help = "Adapters of a node that one host rendezvous is divided among. UCX uses 2.",
    .least = 1,
    .most = 64};
inline constexpr Param<int> gpu_stripes{
    .key = "nic.gpu_stripes",
    .default_value = "1",
    .help = "Adapters that NCCL drives as one device, and divides each message among.",
    .least = 1,
    .most = 64};
inline constexpr Param<Bytes> efa_min_stripe{
    .key = "nic.efa.min_stripe",
    .default_value = "128KiB",
    .help = "The least that NCCL's plug-in for EFA sends through one of those adapters.",
    .origin = "Datasheet: aws-ofi-nccl.",
    .least = 1};
inline constexpr Param<int> roce_queue_pairs{
    .key = "nic.roce.queue_pairs",
    .default_value = "1",
    .help =
        "Queue pairs that share a connection's data evenly, as NCCL_IB_QPS_PER_CONNECTION. Under "
        "ecmp, each has a path of its own.",
    .least = 1,
    .most = 128};
inline constexpr Param<Bandwidth> read_bandwidth{
    .key = "nic.read_bandwidth",
    .default_value = "unlimited",
    .help = "Rate at which one queue pair reads host memory, in a rendezvous or a get.",
    .origin = "Estimate: it first binds on NDR."};

inline constexpr Param<int> cached_contexts{
    .key = "nic.context_cache.entries",
    .default_value = "1000",
    .help = "Queue pair contexts that an adapter holds. It replaces one at random.",
    .origin = "Measured: fitted to FaSST's reads over 140 and 2240 contexts, on Connect-IB.",
    .least = 1,
    .most = 65535,
    .may_be_unlimited = true};
inline constexpr Param<Time> miss_time{
    .key = "nic.context_cache.miss_time",
    .default_value = "73ns",
    .help = "Time for which a miss keeps the adapter from other messages.",
    .origin = "Measured: the same fit."};
inline constexpr Param<Time> miss_latency{.key = "nic.context_cache.miss_latency",
                                          .default_value = "700ns",
                                          .help = "Time that a miss adds to its own message.",
                                          .origin = "Estimate: one PCIe read."};
inline constexpr Param<Time> queue_pair_setup{
    .key = "nic.queue_pair.setup",
    .default_value = "890us",
    .help = "Processor time, at each end, to connect a queue pair on first use.",
    .origin = "Measured: 1000 at once through the connection manager."};
inline constexpr Param<Bytes> queue_pair_memory{.key = "nic.queue_pair.memory",
                                                .default_value = "64KiB",
                                                .help = "Host memory of one queue pair.",
                                                .origin = "Estimate.",
                                                .most = 1 << 30};
inline constexpr Param<Bytes> address_memory{
    .key = "nic.address_memory",
    .default_value = "512B",
    .help = "Host memory that a process keeps for each peer, on any transport.",
    .origin = "Estimate.",
    .most = 1 << 30};
inline constexpr Param<Bytes> xrc_header{
    .key = "nic.xrc.header",
    .default_value = "30B",
    .help = "Added to each XRC packet.",
    .origin = "Estimate: RC's, and the number of the receive queue.",
    .most = 1 << 12};
inline constexpr Param<Bytes> ud_header{
    .key = "nic.ud.header",
    .default_value = "42B",
    .help = "Added to each UD packet.",
    .origin = "Datasheet: RC's, the DETH, and UCX's sequence numbers.",
    .most = 1 << 12};
inline constexpr Param<Time> packet_overhead{
    .key = "nic.ud.packet_overhead",
    .default_value = "80ns",
    .help = "Processor time, at each end, for each UD packet.",
    .origin = "Estimate: UCX's own."};
inline constexpr Param<int> window{
    .key = "nic.ud.window",
    .default_value = "400",
    .help = "Packets that may be unacknowledged, which the sender keeps.",
    .origin = "Datasheet: MVAPICH2.",
    .least = 1,
    .most = 1 << 20,
    .may_be_unlimited = true};
inline constexpr Param<int> ack_interval{
    .key = "nic.ud.ack_interval",
    .default_value = "100",
    .help = "Packets for each acknowledgement, which costs a send and a receive.",
    .origin = "Datasheet: MVAPICH2.",
    .least = 1,
    .most = 1 << 20};
inline constexpr Param<Bytes> dc_header{.key = "nic.dc.header",
                                        .default_value = "38B",
                                        .help = "Added to each DC packet.",
                                        .origin = "Estimate: RC's and 12 B.",
                                        .most = 1 << 12};
inline constexpr Param<Time> dc_latency{.key = "nic.dc.latency",
                                        .default_value = "60ns",
                                        .help = "Added to each DC message.",
                                        .origin = "Estimate: UCX's own."};
inline constexpr Param<int> initiators{
    .key = "nic.dc.initiators",
    .default_value = "32",
    .help = "DC initiators of a process. Each serves one target at a time.",
    .origin = "Datasheet: UCX from 1.18; it had 8.",
    .least = 1,
    .most = 1024,
    .may_be_unlimited = true};
inline constexpr Param<Time> reconnect{
    .key = "nic.dc.reconnect",
    .default_value = "300ns",
    .help = "Time for an initiator to take a new target, once the old one has let it go.",
    .origin = "Estimate: what a round trip leaves of the 1 us that FaSST measured."};
inline constexpr Param<int> promotion_threshold{
    .key = "nic.hybrid.threshold",
    .default_value = "100",
    .help = "Messages with a peer after which hybrid moves it from UD to RC.",
    .origin = "Datasheet: MVAPICH2.",
    .most = 1 << 30};
inline constexpr Param<int> promotion_cap{.key = "nic.hybrid.cap",
                                          .default_value = "0",
                                          .help =
                                              "RC connections that hybrid allows a process; 0 for "
                                              "32 below 512 ranks, 64 below 4096, and then 128.",
                                          .origin = "Datasheet: MVAPICH2.",
                                          .most = 1 << 22};
inline constexpr Param<int> rc_limit{
    .key = "nic.auto.rc_limit",
    .default_value = "60",
    .help = "The most ranks for which auto takes RC rather than DC.",
    .origin = "Estimate: where UCX's own model changes.",
    .most = 1 << 22};

inline constexpr Param<Choice> registration{
    .key = "nic.registration.mode",
    .default_value = "pinned",
    .help = "Host buffers are pinned before an adapter uses them, or paged in on demand.",
    .choices = "pinned, odp"};
inline constexpr Param<Time> registration_latency{.key = "nic.registration.latency",
                                                  .default_value = "16us",
                                                  .help = "Processor time to pin a buffer.",
                                                  .origin = "Estimate: UCX's own."};
inline constexpr Param<Bandwidth> registration_bandwidth{
    .key = "nic.registration.bandwidth",
    .default_value = "16.7GB/s",
    .help = "Rate at which its pages add to that.",
    .origin = "Estimate: UCX's own."};
inline constexpr Param<Time> registration_lookup{
    .key = "nic.registration.lookup",
    .default_value = "50ns",
    .help = "Processor time to look a buffer up in the cache of pinned ones.",
    .origin = "Estimate: UCX's own."};
inline constexpr Param<Bytes> registration_cache{
    .key = "nic.registration.cache",
    .default_value = "unlimited",
    .help = "Memory that a process keeps pinned. With 0, it pins every buffer anew.",
    .origin = "Datasheet: UCX's default.",
    .may_be_unlimited = true};
inline constexpr Param<Time> fault_latency{
    .key = "nic.odp.fault",
    .default_value = "200us",
    .help = "Time that a message stalls when the adapter meets pages that it has not mapped.",
    .origin = "Estimate."};
inline constexpr Param<Bandwidth> fault_bandwidth{.key = "nic.odp.bandwidth",
                                                  .default_value = "28GB/s",
                                                  .help = "Rate at which those pages add to that.",
                                                  .origin = "Estimate: 0.35 ms in all for 4 MiB."};
inline constexpr Param<Time> fault_retry{
    .key = "nic.odp.retry",
    .default_value = "640us",
    .help = "Added when the pages are the receiver's, as the data must be sent again.",
    .origin = "Estimate: a usual receiver-not-ready timer."};
inline constexpr Param<Choice> strided{
    .key = "nic.strided",
    .default_value = "pack",
    .help = "A core packs strided data, or the adapter gathers it by UMR where it would use RDMA.",
    .choices = "pack, umr"};
inline constexpr Param<Time> umr_setup{.key = "nic.umr.setup",
                                       .default_value = "3us",
                                       .help =
                                           "Processor time to describe a layout to the adapter, "
                                           "each time that its buffer is registered.",
                                       .origin = "Estimate."};
inline constexpr Param<Time> umr_block_time{
    .key = "nic.umr.block_time",
    .default_value = "20ns",
    .help = "Time for the adapter to gather or scatter one block.",
    .origin = "Estimate: it falls behind EDR below 256 B."};

inline constexpr auto of_adapters = std::to_array<AnyParam>({&transport,
                                                             &nic_latency,
                                                             &message_rate,
                                                             &mtu,
                                                             &header,
                                                             &inline_limit,
                                                             &fetch_latency,
                                                             &eager_limit,
                                                             &fragment,
                                                             &rendezvous,
                                                             &in_order,
                                                             &store_and_forward,
                                                             &stripes,
                                                             &gpu_stripes,
                                                             &efa_min_stripe,
                                                             &roce_queue_pairs,
                                                             &read_bandwidth,
                                                             &cached_contexts,
                                                             &miss_time,
                                                             &miss_latency,
                                                             &queue_pair_setup,
                                                             &queue_pair_memory,
                                                             &address_memory,
                                                             &xrc_header,
                                                             &ud_header,
                                                             &packet_overhead,
                                                             &window,
                                                             &ack_interval,
                                                             &dc_header,
                                                             &dc_latency,
                                                             &initiators,
                                                             &reconnect,
                                                             &promotion_threshold,
                                                             &promotion_cap,
                                                             &rc_limit,
                                                             &registration,
                                                             &registration_latency,
                                                             &registration_bandwidth,
                                                             &registration_lookup,
                                                             &registration_cache,
                                                             &fault_latency,
                                                             &fault_bandwidth,
                                                             &fault_retry,
                                                             &strided,
                                                             &umr_setup,
                                                             &umr_block_time});

}  // namespace collsim::param
