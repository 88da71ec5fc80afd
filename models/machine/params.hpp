#pragma once

#include <array>

#include "models/system/param.hpp"

namespace collsim::param {

inline constexpr Param<int> nodes{
    .key = "nodes",
    .default_value = "2",
    .help = "Nodes in a job, unless --nodes is given. An imported fabric lends all that it can.",
    .least = 1,
    .most = 1 << 22};

inline constexpr Param<Time> send_overhead{
    .key = "host.send_overhead",
    .default_value = "130ns",
    .help = "Processor time to send one message to another node.",
    .origin = "Measured: osu_bw moves 7.5 million 8 B messages a second on ConnectX-4."};
inline constexpr Param<Time> recv_overhead{.key = "host.recv_overhead",
                                           .default_value = "130ns",
                                           .help = "Processor time to receive one.",
                                           .origin = "Estimate: as for sending."};
inline constexpr Param<Time> rendezvous_overhead{
    .key = "host.rendezvous_overhead",
    .default_value = "900ns",
    .help = "Further processor time at each end of a rendezvous, for keys and protocol state.",
    .origin = "Estimate: from the 5 to 6 us that osu_latency adds to large messages on EDR."};
inline constexpr Param<Bandwidth> copy_bandwidth{
    .key = "host.copy_bandwidth",
    .default_value = "15GB/s",
    .help = "Rate at which one core copies.",
    .origin = "Estimate: osu_bw's 4 KiB messages on EDR need at least 14 GB/s."};
inline constexpr Param<Bandwidth> reduce_bandwidth{
    .key = "host.reduce_bandwidth",
    .default_value = "14GB/s",
    .help = "Rate at which one core reduces, in bytes of result.",
    .origin = "Measured: the middle of the fitted sites' values."};
inline constexpr Param<Bytes> cache_size{
    .key = "host.cache_size",
    .default_value = "2MiB",
    .help =
        "A rank's part of the processor's caches. What a call's buffers have beyond it goes "
        "through the socket's memory.",
    .origin = "Estimate.",
    .may_be_unlimited = true};
inline constexpr Param<Bandwidth> uncached_bandwidth{
    .key = "host.uncached_bandwidth",
    .default_value = "9GB/s",
    .help = "The most that one core copies from outside its cache. It reduces two thirds of that.",
    .origin = "Measured: the middle of the fitted sites' values."};
inline constexpr Param<Bandwidth> pack_bandwidth{
    .key = "host.pack.bandwidth",
    .default_value = "7.5GB/s",
    .help = "Rate at which one core packs or unpacks strided data.",
    .origin = "Estimate."};
inline constexpr Param<Time> pack_block_time{.key = "host.pack.block_time",
                                             .default_value = "2ns",
                                             .help = "Added to that by each block.",
                                             .origin = "Estimate."};
inline constexpr Param<Time> shared_memory_latency{
    .key = "host.shared_memory.latency",
    .default_value = "150ns",
    .help = "Time for one core to see what another has written.",
    .origin = "Measured: what the overheads leave of IMB's ping-pong within a node."};
inline constexpr Param<Time> shared_memory_overhead{
    .key = "host.shared_memory.overhead",
    .default_value = "130ns",
    .help = "Processor time, at each end, for a message within a node.",
    .origin = "Estimate: as between nodes."};
inline constexpr Param<Bandwidth> shared_memory_bandwidth{
    .key = "host.shared_memory.bandwidth",
    .default_value = "6GB/s",
    .help = "The most that one core copies to or from another process.",
    .origin = "Measured: the middle of the fitted sites' values."};
inline constexpr Param<Bytes> shared_memory_eager_limit{
    .key = "host.shared_memory.eager_limit",
    .default_value = "8KiB",
    .help =
        "Largest message within a node that is copied twice, through a mailbox. A larger one waits "
        "for its receive and is copied once.",
    .origin = "Estimate."};

inline constexpr Param<Time> launch_latency{
    .key = "gpu.launch_latency",
    .default_value = "8.8us",
    .help = "Time to start the one kernel of a collective call and see it end.",
    .origin = "Measured: an empty kernel by the wall clock, in SuperBench's sample results."};
inline constexpr Param<Time> queued_launch_latency{
    .key = "gpu.queued_launch_latency",
    .default_value = "5us",
    .help = "Takes its place where kernels are queued back to back, which hides part of it.",
    .origin = "Measured: nccl-tests' small broadcasts on V100s."};
inline constexpr Param<int> gpus_per_thread{
    .key = "gpu.per_thread",
    .default_value = "1",
    .help = "GPUs on which one host thread launches each call in turn, as with nccl-tests' -g.",
    .least = 1,
    .most = 1024};
inline constexpr Param<Bandwidth> connection_bandwidth{
    .key = "gpu.connection_bandwidth",
    .default_value = "unlimited",
    .help = "The most that a kernel sends to one peer on another node, outside any channel.",
    .origin = "Estimate: it first binds on NDR."};
inline constexpr Param<Time> memcpy_latency{
    .key = "gpu.memcpy.latency",
    .default_value = "12us",
    .help = "Time for an MPI library to start a GPU's copy engine and see it end.",
    .origin = "Measured: what GPU buffers add to a small osu_allreduce, for each of two copies."};
inline constexpr Param<Bandwidth> pageable_bandwidth{
    .key = "gpu.memcpy.pageable_bandwidth",
    .default_value = "4GB/s",
    .help = "Rate of such a copy to or from host memory that is not pinned.",
    .origin = "Measured: what GPU buffers add to a large osu_allreduce."};
inline constexpr Param<Time> gpu_message_overhead{.key = "gpu.message_overhead",
                                                  .default_value = "300ns",
                                                  .help = "Kernel time to send one message.",
                                                  .origin = "Estimate."};
inline constexpr Param<Time> sync_latency{
    .key = "gpu.sync_latency",
    .default_value = "1.5us",
    .help = "Added to each GPU message by fences and polling.",
    .origin = "Estimate."};
inline constexpr Param<Time> proxy_latency{
    .key = "gpu.proxy_latency",
    .default_value = "2us",
    .help = "Added between nodes by the host threads that drive the adapters for the GPUs.",
    .origin = "Estimate."};
inline constexpr Param<Time> plugin_overhead{
    .key = "gpu.plugin.message_overhead",
    .default_value = "0us",
    .help = "Time of a rank's one proxy thread for each message of a channel between nodes.",
    .origin = "Estimate: on verbs it is too short to queue for."};
inline constexpr Param<Bytes> plugin_inline_limit{
    .key = "gpu.plugin.inline_limit",
    .default_value = "0B",
    .help =
        "Largest such message that the proxy thread copies out of the GPU itself, by GDRCopy or "
        "else by the copy engine.",
    .origin = "Datasheet: on verbs, the adapter reads every message."};
inline constexpr Param<Bytes> plugin_eager_limit{
    .key = "gpu.plugin.eager_limit",
    .default_value = "unlimited",
    .help =
        "Largest message of a channel that the network takes in one trip. On Slingshot, "
        "NCCL's plug-in sends a longer one by a rendezvous.",
    .origin = "Datasheet: on verbs and EFA, NCCL writes every message directly.",
    .may_be_unlimited = true};
inline constexpr Param<Time> plugin_rendezvous{
    .key = "gpu.plugin.rendezvous_latency",
    .default_value = "3us",
    .help = "Added by that rendezvous, beside its round trip.",
    .origin = "Estimate: the receiver's proxy thread must match the message and ask for it."};
inline constexpr Param<Time> flush_latency{
    .key = "gpu.flush_latency",
    .default_value = "4us",
    .help =
        "Added to that on a channel, except under LL, until the data is surely in GPU memory. The "
        "channel's share of its connection is idle meanwhile.",
    .origin = "Measured: what each step adds to nccl-tests' large rings on two nodes of A100s."};
inline constexpr Param<Time> staging_latency{
    .key = "gpu.staging_latency",
    .default_value = "1.8us",
    .help = "Added each time that data is copied between GPU and host memory.",
    .origin = "Estimate: UCX's own."};
inline constexpr Param<Bytes> staging_chunk{
    .key = "gpu.staging_chunk",
    .default_value = "512KiB",
    .help =
        "A message staged in host memory moves in pieces of this size, each copied while the one "
        "before travels.",
    .origin = "Datasheet: UCX's default.",
    .least = 1};
inline constexpr Param<Bytes> gdrcopy_limit{
    .key = "gpu.gdrcopy.limit",
    .default_value = "8KiB",
    .help =
        "Largest message that a core may copy to or from the GPU itself: an eager one under MPI, "
        "or a staged one where that is quicker. With 0, none.",
    .origin = "Estimate."};
inline constexpr Param<Time> gdrcopy_read_latency{
    .key = "gpu.gdrcopy.read_latency",
    .default_value = "900ns",
    .help = "Time for a core to start reading GPU memory.",
    .origin = "Measured: GDRCopy on a V100."};
inline constexpr Param<Bandwidth> gdrcopy_read_bandwidth{.key = "gpu.gdrcopy.read_bandwidth",
                                                         .default_value = "0.55GB/s",
                                                         .help = "Rate at which it reads.",
                                                         .origin = "Measured: GDRCopy on a V100."};
inline constexpr Param<Time> gdrcopy_write_latency{
    .key = "gpu.gdrcopy.write_latency",
    .default_value = "90ns",
    .help = "Time for a core to start writing GPU memory.",
    .origin = "Measured: GDRCopy on a V100."};
inline constexpr Param<Bandwidth> gdrcopy_write_bandwidth{.key = "gpu.gdrcopy.write_bandwidth",
                                                          .default_value = "9.6GB/s",
                                                          .help = "Rate at which it writes.",
                                                          .origin = "Measured: GDRCopy on a V100."};
inline constexpr Param<Bytes> gpu_eager_limit{
    .key = "gpu.eager_limit",
    .default_value = "4MiB",
    .help = "Largest GPU message sent before its receive is posted. With 0, every message waits.",
    .origin = "Estimate: the size of NCCL's buffer for one peer."};
inline constexpr Param<Bandwidth> gpu_memory_bandwidth{
    .key = "gpu.memory_bandwidth",
    .default_value = "1.6TB/s",
    .help =
        "Rate of a GPU's own memory. A copy moves each byte twice, and a reduction three times.",
    .origin = "Estimate: 80% of an 80 GB A100's peak."};

inline constexpr Param<Time> ll_sync_latency{
    .key = "gpu.channel.ll_latency",
    .default_value = "30ns",
    .help = "Takes the place of gpu.sync_latency under the protocol LL, whose flags need no fence.",
    .origin = "Measured: what is left of a step of nccl-tests' small rings."};
inline constexpr Param<Time> ll128_sync_latency{.key = "gpu.channel.ll128_latency",
                                                .default_value = "700ns",
                                                .help = "The same under LL128.",
                                                .origin = "Estimate."};
inline constexpr Param<Bandwidth> channel_bandwidth{
    .key = "gpu.channel.bandwidth",
    .default_value = "22GB/s",
    .help = "Rate at which one thread block sends, flags included.",
    .origin = "Estimate: a little above the 20 GB/s that NCCL allows an A100's channel."};

inline constexpr Param<Bandwidth> ll_bandwidth{
    .key = "gpu.channel.ll_bandwidth",
    .default_value = "7GB/s",
    .help = "The most under LL, where each thread waits for 8 bytes at a time.",
    .origin = "Measured: nccl-tests' broadcasts on one channel of an A100."};
inline constexpr Param<Bandwidth> ll_remote_bandwidth{
    .key = "gpu.channel.ll_remote_bandwidth",
    .default_value = "3GB/s",
    .help = "The same between nodes, where LL's buffers are in host memory.",
    .origin = "Measured: nccl-tests' small allreduces on several nodes."};
inline constexpr Param<Time> channel_setup{
    .key = "gpu.channel.setup",
    .default_value = "8us",
    .help =
        "Added once to a call under Simple or LL128, whose larger blocks agree on buffers first.",
    .origin = "Measured: the step in nccl-tests' times where it leaves LL."};
inline constexpr Param<Time> channel_copy_latency{
    .key = "gpu.channel.copy_latency",
    .default_value = "600ns",
    .help =
        "Time for a block's warps to start a copy within their GPU, such as one chunk for NVLS.",
    .origin = "Measured: the step in NVLS's rate where its chunks double, on 8 GB200s."};
inline constexpr Param<Bytes> gpu_tail{
    .key = "gpu.tail",
    .default_value = "2MiB",
    .help =
        "The end of a message between GPUs of a node, outside any channel, that two thread blocks "
        "copy from the receive buffer once it has all come.",
    .origin = "Measured: where nccl-tests' alltoall stops falling behind NVLink's rate."};

inline constexpr auto of_processors = std::to_array<AnyParam>({&send_overhead,
                                                               &recv_overhead,
                                                               &rendezvous_overhead,
                                                               &copy_bandwidth,
                                                               &reduce_bandwidth,
                                                               &cache_size,
                                                               &uncached_bandwidth,
                                                               &pack_bandwidth,
                                                               &pack_block_time,
                                                               &shared_memory_latency,
                                                               &shared_memory_overhead,
                                                               &shared_memory_bandwidth,
                                                               &shared_memory_eager_limit,
                                                               &launch_latency,
                                                               &queued_launch_latency,
                                                               &gpus_per_thread,
                                                               &connection_bandwidth,
                                                               &memcpy_latency,
                                                               &pageable_bandwidth,
                                                               &gpu_message_overhead,
                                                               &sync_latency,
                                                               &proxy_latency,
                                                               &plugin_overhead,
                                                               &plugin_inline_limit,
                                                               &plugin_eager_limit,
                                                               &plugin_rendezvous,
                                                               &flush_latency,
                                                               &staging_latency,
                                                               &staging_chunk,
                                                               &gdrcopy_limit,
                                                               &gdrcopy_read_latency,
                                                               &gdrcopy_read_bandwidth,
                                                               &gdrcopy_write_latency,
                                                               &gdrcopy_write_bandwidth,
                                                               &gpu_eager_limit,
                                                               &gpu_memory_bandwidth,
                                                               &ll_sync_latency,
                                                               &ll128_sync_latency,
                                                               &channel_bandwidth,
                                                               &ll_bandwidth,
                                                               &ll_remote_bandwidth,
                                                               &channel_setup,
                                                               &channel_copy_latency,
                                                               &gpu_tail});

}  // namespace collsim::param
