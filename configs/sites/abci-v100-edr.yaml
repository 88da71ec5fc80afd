# Written by collsim calibrate, from the 978 points in 40 logs.
# The median error went from 26.8% to 8.2%, and the 90th percentile from 52.3% to 43.6%.
extends: abci-v100-edr-base
description: ABCI 2.0's V nodes, with 4 V100s in an NVLink mesh and 2 EDR adapters, fitted
nic.eager_limit: 16KiB                     # fitted: was 8KiB; from 30 points, 8 KiB to 1 MiB, above all in osu_mbw_mr_gpu_2x1.txt
library.openmpi.blocking_rendezvous: 0B    # fitted: was 256KiB; from 66 points, 16 KiB to 4 MiB, above all in osu_multi_lat_gpu_2x1.txt
gpu.gdrcopy.limit: 256KiB                  # fitted: was 8KiB; from 11 points, 16 KiB to 256 KiB, above all in osu_multi_lat_gpu_2x1.txt
node.pcie.efficiency: 73.4%                # fitted: was 89.5%; from 263 points, 128 B to 16 MiB, above all in osu_mbw_mr_host_2x4.txt
host.send_overhead: 185ns                  # fitted: was 130ns; from 277 points, 0 B to 2 MiB, above all in osu_mbw_mr_host_2x1.txt
host.rendezvous_overhead: 4.31us           # fitted: was 900ns; from 129 points, 32 KiB to 32 MiB, above all in osu_mbw_mr_gpu_2x1.txt
host.reduce_bandwidth: 50GB/s              # fitted: was 14GB/s, and is at its bound; from 92 points, 512 B to 16 MiB, above all in osu_allreduce_host_4x4.txt
host.uncached_bandwidth: 5.89GB/s          # fitted: was 9GB/s; from 20 points, 8 MiB to 32 MiB, above all in osu_allreduce_host_1x4.txt
host.cache_size: 7040KiB                   # fitted: was 2050KiB; from 20 points, 8 MiB to 32 MiB, above all in osu_allreduce_host_1x4.txt
host.shared_memory.latency: 518ns          # fitted: was 150ns; from 339 points, 1 B to 32 MiB, above all in osu_bcast_host_1x4.txt
host.shared_memory.bandwidth: 2.91GB/s     # fitted: was 6GB/s; from 244 points, 16 B to 32 MiB, above all in osu_allreduce_host_8x4.txt
library.mpi.barrier_skew: 1.32us           # fitted: was 0ns; from 232 points, 1 B to 4 MiB, above all in osu_allreduce_host_8x4.txt
gpu.memcpy.pageable_bandwidth: 3.31GB/s    # fitted: was 4GB/s; from 62 points, 1 KiB to 32 MiB, above all in osu_allreduce_gpu_1x4.txt
gpu.gdrcopy.read_latency: 2.41us           # fitted: was 900ns; from 101 points, 1 B to 2 MiB, above all in osu_bcast_gpu_1x4.txt
gpu.gdrcopy.read_bandwidth: 0.311GB/s      # fitted: was 0.55GB/s; from 74 points, 32 B to 2 MiB, above all in osu_bcast_gpu_1x4.txt
gpu.gdrcopy.write_bandwidth: 1.41GB/s      # fitted: was 9.6GB/s; from 83 points, 8 B to 1 MiB, above all in osu_mbw_mr_gpu_2x1.txt
gpu.queued_launch_latency: 5.27us          # fitted: was 5us; from 171 points, 4 B to 16 MiB, above all in nccl_bcast_1x4.txt
gpu.flush_latency: 10.5us                  # fitted: was 4us; from 18 points, 256 KiB to 16 MiB, above all in nccl_allreduce_4x4.txt
gpu.channel.bandwidth: 51.7GB/s            # fitted: was 22GB/s; from 15 points, 256 KiB to 32 MiB, above all in nccl_bcast_16x4.txt
range.nodes: 32
range.host.small: [0.804, 1.17]            # measured: the scatter of 247 points
range.host.middle: [0.625, 1.11]           # measured: the scatter of 123 points
range.gpu.small: [0.899, 1.32]             # measured: the scatter of 395 points
range.gpu.middle: [0.505, 1.71]            # measured: the scatter of 213 points
range.fits:
  - node.pcie.efficiency=89.5% fabric.link.bandwidth=96.5Gb/s
# Undetermined, and left alone, as the points hardly depend on them:
#   library.openmpi.exchange_in_turn, nic.message_rate, nic.read_bandwidth, nic.ud.packet_overhead,
#   nic.dc.reconnect, node.memory_bandwidth, node.socket_link.bandwidth, library.mpi.copy_overhead,
#   library.mpi.fresh_bandwidth, node.gpudirect_bandwidth, gpu.launch_latency,
#   gpu.channel.ll_latency, gpu.connection_bandwidth, node.nvlink.nvls.efficiency,
#   fabric.sharp.efficiency.
# Left alone, as a change gains too little: host.shared_memory.eager_limit, nic.stripes,
#   fabric.link.bandwidth, fabric.link.latency, fabric.switch_latency, nic.latency,
#   nic.fetch_latency, node.socket_link.latency, host.recv_overhead, host.copy_bandwidth,
#   host.shared_memory.overhead, gpu.memcpy.latency, node.gpudirect_latency, gpu.sync_latency,
#   gpu.channel.ll128_latency, gpu.proxy_latency, gpu.channel.ll_bandwidth,
#   gpu.channel.ll_remote_bandwidth, gpu.channel.setup, gpu.memory_bandwidth,
#   node.nvlink.efficiency, node.nvlink.latency.
# The benchmark that would narrow the range most:
#   an allreduce of 256 MiB in host memory on 32 nodes, as the logs have too few sizes from 64 MiB up.
