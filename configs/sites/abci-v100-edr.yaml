# Written by collsim calibrate, from 823 of the 978 points in 40 logs.
# On those, the median error went from 25.9% to 7.3%, and the 90th percentile from 49.5% to 30.4%.
extends: abci-v100-edr-base
description: ABCI 2.0's V nodes, with 4 V100s in an NVLink mesh and 2 EDR adapters, fitted
nic.eager_limit: 16KiB                     # fitted: was 8KiB; from 22 points, 8 KiB to 1 MiB, above all in osu_mbw_mr_gpu_2x1.txt
gpu.gdrcopy.limit: 256KiB                  # fitted: was 8KiB; from 11 points, 16 KiB to 256 KiB, above all in osu_multi_lat_gpu_2x1.txt
fabric.link.bandwidth: 86.2Gb/s            # fitted: was 100Gb/s; from 211 points, 128 B to 16 MiB, above all in nccl_allreduce_2x4.txt
host.send_overhead: 186ns                  # fitted: was 130ns; from 285 points, 0 B to 2 MiB, above all in osu_mbw_mr_host_2x1.txt
host.recv_overhead: 167ns                  # fitted: was 130ns; from 283 points, 0 B to 256 KiB, above all in osu_allreduce_gpu_16x4.txt
host.rendezvous_overhead: 5us              # fitted: was 900ns, and is at its bound; from 72 points, 32 KiB to 32 MiB, above all in osu_mbw_mr_gpu_2x1.txt
host.reduce_bandwidth: 37.7GB/s            # fitted: was 14GB/s; from 107 points, 512 B to 16 MiB, above all in osu_allreduce_host_16x4.txt
host.uncached_bandwidth: 4.6GB/s           # fitted: was 9GB/s; from 20 points, 8 MiB to 32 MiB, above all in osu_allreduce_host_1x4.txt
host.cache_size: 7050KiB                   # fitted: was 2050KiB; from 20 points, 8 MiB to 32 MiB, above all in osu_allreduce_host_1x4.txt
host.shared_memory.overhead: 258ns         # fitted: was 130ns; from 383 points, 1 B to 4 MiB, above all in osu_bcast_host_1x4.txt
host.shared_memory.bandwidth: 3.72GB/s     # fitted: was 6GB/s; from 239 points, 32 B to 32 MiB, above all in osu_bcast_host_1x4.txt
library.mpi.barrier_skew: 1.3us            # fitted: was 0ns; from 248 points, 1 B to 256 KiB, above all in osu_allreduce_host_4x4.txt
gpu.memcpy.pageable_bandwidth: 3.12GB/s    # fitted: was 4GB/s; from 62 points, 1 KiB to 32 MiB, above all in osu_allreduce_gpu_1x4.txt
gpu.gdrcopy.read_latency: 2.31us           # fitted: was 900ns; from 101 points, 1 B to 2 MiB, above all in osu_bcast_gpu_1x4.txt
gpu.gdrcopy.read_bandwidth: 0.298GB/s      # fitted: was 0.55GB/s; from 74 points, 32 B to 2 MiB, above all in osu_bcast_gpu_1x4.txt
gpu.gdrcopy.write_bandwidth: 1.28GB/s      # fitted: was 9.6GB/s; from 100 points, 8 B to 1 MiB, above all in osu_mbw_mr_gpu_2x1.txt
gpu.queued_launch_latency: 5.27us          # fitted: was 5us; from 169 points, 4 B to 8 MiB, above all in nccl_bcast_1x4.txt
gpu.channel.ll128_latency: 7.74us          # fitted: was 1.5us; from 17 points, 256 KiB to 4 MiB, above all in nccl_allreduce_1x4.txt
# Undetermined, and left alone, as the points hardly depend on them:
#   library.openmpi.exchange_in_turn, nic.message_rate, nic.read_bandwidth, nic.ud.packet_overhead,
#   nic.dc.reconnect, node.memory_bandwidth, node.socket_link.bandwidth, library.mpi.copy_overhead,
#   library.mpi.fresh_bandwidth, node.gpudirect_bandwidth, gpu.launch_latency,
#   gpu.channel.ll_latency, gpu.connection_bandwidth, node.nvlink.nvls.efficiency.
# Left alone, as a change gains too little: host.shared_memory.eager_limit,
#   library.openmpi.blocking_rendezvous, nic.stripes, fabric.link.latency, nic.latency,
#   nic.fetch_latency, node.pcie.efficiency, node.socket_link.latency, host.copy_bandwidth,
#   host.shared_memory.latency, gpu.memcpy.latency, node.gpudirect_latency, gpu.sync_latency,
#   gpu.proxy_latency, gpu.flush_latency, gpu.channel.bandwidth, gpu.channel.ll_bandwidth,
#   gpu.channel.ll_remote_bandwidth, gpu.channel.setup, gpu.memory_bandwidth,
#   node.nvlink.efficiency.
