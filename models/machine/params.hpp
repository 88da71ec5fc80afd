#pragma once

#include <array>

#include "models/system/param.hpp"

namespace collsim::param {

inline constexpr Param<int> nodes{
    .key = "nodes",
    .fallback = "2",
    .help = "Nodes in a job, unless --nodes is given. An imported fabric lends all that it can.",
    .least = 1,
    .most = 1 << 22};

inline constexpr Param<Time> nic_latency{
    .key = "nic.latency",
    .fallback = "220ns",
    .help = "Time inside the sending and the receiving adapter together.",
    .origin = "Estimate: what is left of ConnectX-4's measured 1.02 us for 8 B."};
inline constexpr Param<Frequency> message_rate{
    .key = "nic.message_rate",
    .fallback = "150M/s",
    .help = "Messages that one adapter starts per second, for all ranks that use it.",
    .origin = "Datasheet: ConnectX-4."};
inline constexpr Param<Bytes> mtu{.key = "nic.mtu",
                                  .fallback = "4KiB",
                                  .help = "Payload of a full packet.",
                                  .origin = "Datasheet: InfiniBand's largest.",
                                  .least = 64,
                                  .most = 1 << 20};
inline constexpr Param<Bytes> header{
    .key = "nic.header",
    .fallback = "26B",
    .help = "Added to each packet on the wire.",
    .origin = "Datasheet: LRH, BTH and both checksums of an RC packet.",
    .most = 1 << 12};
inline constexpr Param<Bytes> inline_limit{
    .key = "nic.inline_limit",
    .fallback = "234B",
    .help = "Largest message that the host hands over together with its work request.",
    .origin = "Datasheet: UCX on RC."};
inline constexpr Param<Time> fetch_latency{
    .key = "nic.fetch_latency",
    .fallback = "350ns",
    .help = "Added when the adapter must fetch a message that is not inline.",
    .origin = "Estimate: UCX's own."};
inline constexpr Param<Bytes> eager_limit{
    .key = "nic.eager_limit",
    .fallback = "16KiB",
    .help =
        "Largest host message sent without waiting for its receive, at the price of a copy at each "
        "end. With 0, every message waits.",
    .origin = "Estimate. To measure it, find the step in a ping-pong sweep."};
inline constexpr Param<Choice> rendezvous{
    .key = "nic.rendezvous",
    .fallback = "read",
    .help =
        "A request, an RDMA read and a notice, each with its latency; or the textbook's handshake, "
        "which takes no time.",
    .choices = "read, instant"};
inline constexpr Param<bool> in_order{
    .key = "nic.in_order",
    .fallback = "true",
    .help =
        "Messages on one connection flow one after another, as on RC, rather than side by side."};

inline constexpr Param<Time> send_overhead{
    .key = "host.send_overhead",
    .fallback = "130ns",
    .help = "Processor time to send one message.",
    .origin = "Measured: osu_bw moves 7.5 million 8 B messages a second on ConnectX-4."};
inline constexpr Param<Time> recv_overhead{.key = "host.recv_overhead",
                                           .fallback = "130ns",
                                           .help = "Processor time to receive one message.",
                                           .origin = "Estimate: as for sending."};
inline constexpr Param<Time> rendezvous_overhead{
    .key = "host.rendezvous_overhead",
    .fallback = "900ns",
    .help = "Further processor time at each end of a rendezvous, for keys and protocol state.",
    .origin = "Estimate: from the 5 to 6 us that osu_latency adds to large messages on EDR."};
inline constexpr Param<Bandwidth> copy_bandwidth{.key = "host.copy_bandwidth",
                                                 .fallback = "10GB/s",
                                                 .help = "Rate at which one core copies.",
                                                 .origin = "Estimate."};
inline constexpr Param<Bandwidth> reduce_bandwidth{
    .key = "host.reduce_bandwidth",
    .fallback = "6GB/s",
    .help = "Rate at which one core reduces, in bytes of result.",
    .origin = "Estimate."};
inline constexpr Param<Time> shared_memory_latency{
    .key = "host.shared_memory.latency",
    .fallback = "80ns",
    .help = "Time for one core to see what another has written.",
    .origin = "Estimate: UCX's own."};
inline constexpr Param<Bytes> shared_memory_eager_limit{
    .key = "host.shared_memory.eager_limit",
    .fallback = "8KiB",
    .help =
        "Largest message within a node that is copied twice, through a mailbox. A larger one waits "
        "for its receive and is copied once.",
    .origin = "Estimate."};

inline constexpr Param<Time> launch_latency{
    .key = "gpu.launch_latency",
    .fallback = "8.8us",
    .help = "Time to start the one kernel of a collective call and see it end.",
    .origin = "Measured: an empty kernel by the wall clock, in SuperBench's sample results."};
inline constexpr Param<Time> gpu_message_overhead{.key = "gpu.message_overhead",
                                                  .fallback = "300ns",
                                                  .help = "Kernel time to send one message.",
                                                  .origin = "Estimate."};
inline constexpr Param<Time> sync_latency{
    .key = "gpu.sync_latency",
    .fallback = "1.5us",
    .help = "Added to each GPU message by fences and polling.",
    .origin = "Estimate."};
inline constexpr Param<Time> proxy_latency{
    .key = "gpu.proxy_latency",
    .fallback = "2us",
    .help = "Added between nodes by the host threads that drive the adapters for the GPUs.",
    .origin = "Estimate."};
inline constexpr Param<Time> staging_latency{
    .key = "gpu.staging_latency",
    .fallback = "1.8us",
    .help = "Added each time that data is copied between GPU and host memory.",
    .origin = "Estimate: UCX's own."};
inline constexpr Param<Bytes> gpu_eager_limit{
    .key = "gpu.eager_limit",
    .fallback = "4MiB",
    .help = "Largest GPU message sent before its receive is posted. With 0, every message waits.",
    .origin = "Estimate: the size of NCCL's buffer for one peer."};
inline constexpr Param<Bandwidth> gpu_memory_bandwidth{
    .key = "gpu.memory_bandwidth",
    .fallback = "1.6TB/s",
    .help =
        "Rate of a GPU's own memory. A copy moves each byte twice, and a reduction three times.",
    .origin = "Estimate: 80% of an 80 GB A100's peak."};

inline constexpr auto of_costs = std::to_array<AnyParam>({&nic_latency,
                                                          &message_rate,
                                                          &mtu,
                                                          &header,
                                                          &inline_limit,
                                                          &fetch_latency,
                                                          &eager_limit,
                                                          &rendezvous,
                                                          &in_order,
                                                          &send_overhead,
                                                          &recv_overhead,
                                                          &rendezvous_overhead,
                                                          &copy_bandwidth,
                                                          &reduce_bandwidth,
                                                          &shared_memory_latency,
                                                          &shared_memory_eager_limit,
                                                          &launch_latency,
                                                          &gpu_message_overhead,
                                                          &sync_latency,
                                                          &proxy_latency,
                                                          &staging_latency,
                                                          &gpu_eager_limit,
                                                          &gpu_memory_bandwidth});

}  // namespace collsim::param
