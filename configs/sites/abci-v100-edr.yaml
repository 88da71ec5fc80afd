# Written by collsim calibrate, from 823 of the 978 points in 40 logs.
# On those, the median error went from 25.9% to 7.6%, and the 90th percentile from 49.2% to 30.5%.
extends: abci-v100-edr-base
description: ABCI 2.0's V nodes, with 4 V100s in an NVLink mesh and 2 EDR adapters, fitted
nic.eager_limit: 16KiB                     # fitted: was 8KiB; from 22 points, 8 KiB to 1 MiB, above all in osu_mbw_mr_gpu_2x1.txt
fabric.link.bandwidth: 90.3Gb/s            # fitted: was 100Gb/s; from 207 points, 128 B to 16 MiB, above all in nccl_bcast_16x4.txt
host.send_overhead: 186ns                  # fitted: was 130ns; from 283 points, 0 B to 2 MiB, above all in osu_mbw_mr_host_2x1.txt
host.recv_overhead: 172ns                  # fitted: was 130ns; from 262 points, 0 B to 256 KiB, above all in osu_allreduce_host_16x4.txt
host.rendezvous_overhead: 5us              # fitted: was 900ns, and is at its bound; from 66 points, 32 KiB to 32 MiB, above all in osu_mbw_mr_gpu_2x1.txt
host.reduce_bandwidth: 36.1GB/s            # fitted: was 14GB/s; from 100 points, 512 B to 8 MiB, above all in osu_allreduce_host_2x4.txt
host.uncached_bandwidth: 3.94GB/s          # fitted: was 9GB/s; from 20 points, 8 MiB to 32 MiB, above all in osu_allreduce_host_1x4.txt
host.cache_size: 12800KiB                  # fitted: was 2050KiB; from 30 points, 4 MiB to 32 MiB, above all in osu_allreduce_host_1x4.txt
host.shared_memory.overhead: 257ns         # fitted: was 130ns; from 384 points, 1 B to 4 MiB, above all in osu_bcast_host_1x4.txt
host.shared_memory.bandwidth: 3.79GB/s     # fitted: was 6GB/s; from 239 points, 32 B to 32 MiB, above all in osu_bcast_host_1x4.txt
library.mpi.barrier_skew: 1.31us           # fitted: was 0ns; from 249 points, 1 B to 256 KiB, above all in osu_allreduce_host_4x4.txt
gpu.memcpy.pageable_bandwidth: 3.01GB/s    # fitted: was 4GB/s; from 63 points, 1 KiB to 32 MiB, above all in osu_allreduce_gpu_1x4.txt
gpu.gdrcopy.read_latency: 2.32us           # fitted: was 900ns; from 101 points, 1 B to 2 MiB, above all in osu_bcast_gpu_1x4.txt
gpu.gdrcopy.read_bandwidth: 0.329GB/s      # fitted: was 0.55GB/s; from 74 points, 32 B to 2 MiB, above all in osu_bcast_gpu_1x4.txt
gpu.gdrcopy.write_bandwidth: 1.26GB/s      # fitted: was 9.6GB/s; from 105 points, 8 B to 1 MiB, above all in osu_mbw_mr_gpu_2x1.txt
gpu.queued_launch_latency: 5.23us          # fitted: was 5us; from 171 points, 4 B to 16 MiB, above all in nccl_bcast_2x4.txt
gpu.flush_latency: 9.97us                  # fitted: was 4us; from 18 points, 256 KiB to 16 MiB, above all in nccl_bcast_16x4.txt
gpu.channel.ll_remote_bandwidth: 2.62GB/s  # fitted: was 3GB/s; from 78 points, 256 B to 256 KiB, above all in nccl_bcast_16x4.txt
node.nvlink.efficiency: 95%                # fitted: was 80%, and is at its bound; from 19 points, 1 MiB to 32 MiB, above all in nccl_bcast_2x4.txt
# Undetermined, and left alone, as the points hardly depend on them:
#   library.openmpi.exchange_in_turn, nic.message_rate, nic.read_bandwidth, nic.ud.packet_overhead,
#   nic.dc.reconnect, node.memory_bandwidth, node.socket_link.bandwidth, library.mpi.copy_overhead,
#   library.mpi.fresh_bandwidth, node.gpudirect_bandwidth, gpu.launch_latency,
#   gpu.channel.ll_latency, gpu.connection_bandwidth, node.nvlink.nvls.efficiency.
# Left alone, as a change gains too little: host.shared_memory.eager_limit,
#   library.openmpi.blocking_rendezvous, nic.stripes, fabric.link.latency, nic.latency,
#   nic.fetch_latency, node.pcie.efficiency, node.socket_link.latency, host.copy_bandwidth,
#   host.shared_memory.latency, gpu.memcpy.latency, node.gpudirect_latency, gpu.sync_latency,
#   gpu.channel.ll128_latency, gpu.proxy_latency, gpu.channel.bandwidth, gpu.channel.ll_bandwidth,
#   gpu.channel.setup, gpu.memory_bandwidth.
