# Written by collsim calibrate, from 866 of the 874 points in 36 logs.
# On those, the median error went from 22.6% to 8.8%, and the 90th percentile from 51.7% to 36.5%.
extends: abci-a100-hdr-base
description: ABCI 2.0's A nodes, with 8 A100s on NVSwitch and 4 HDR adapters, fitted
library.openmpi.blocking_rendezvous: 0B    # fitted: was 256KiB; from 88 points, 16 KiB to 4 MiB, above all in osu_multi_lat_host_2x1.txt
nic.latency: 572ns                         # fitted: was 130ns; from 335 points, 0 B to 32 MiB, above all in osu_multi_lat_host_2x1.txt
host.recv_overhead: 177ns                  # fitted: was 130ns; from 251 points, 0 B to 4 MiB, above all in osu_mbw_mr_host_2x1.txt
host.uncached_bandwidth: 7.41GB/s          # fitted: was 9GB/s; from 32 points, 4 MiB to 32 MiB, above all in osu_allreduce_host_1x4.txt
host.cache_size: 4320KiB                   # fitted: was 2050KiB; from 36 points, 2 MiB to 32 MiB, above all in osu_allreduce_host_1x4.txt
host.shared_memory.overhead: 232ns         # fitted: was 130ns; from 326 points, 1 B to 32 MiB, above all in osu_bcast_host_1x4.txt
library.mpi.barrier_skew: 461ns            # fitted: was 0ns; from 114 points, 1 B to 2 MiB, above all in osu_allreduce_host_4x8.txt
gpu.memcpy.latency: 14.1us                 # fitted: was 12us; from 102 points, 4 B to 32 MiB, above all in osu_allreduce_gpu_1x4.txt
gpu.memcpy.pageable_bandwidth: 2.94GB/s    # fitted: was 4GB/s; from 62 points, 1 KiB to 32 MiB, above all in osu_allreduce_gpu_1x4.txt
gpu.gdrcopy.read_latency: 2.29us           # fitted: was 900ns; from 88 points, 1 B to 4 MiB, above all in osu_bcast_gpu_1x4.txt
gpu.gdrcopy.read_bandwidth: 0.463GB/s      # fitted: was 0.55GB/s; from 66 points, 32 B to 4 MiB, above all in osu_bcast_gpu_1x4.txt
node.gpudirect_latency: 1.8us              # fitted: was 1.5us; from 131 points, 1 B to 32 MiB, above all in osu_multi_lat_gpu_2x1.txt
node.gpudirect_bandwidth: 10.7GB/s         # fitted: was unlimited; from 98 points, 512 B to 32 MiB, above all in nccl_bcast_2x8.txt
gpu.proxy_latency: 3.12us                  # fitted: was 6us; from 43 points, 4 B to 16 MiB, above all in nccl_allreduce_4x8.txt
gpu.flush_latency: 1.95us                  # fitted: was 4us; from 12 points, 256 KiB to 32 MiB, above all in nccl_allreduce_4x8.txt
gpu.channel.ll_bandwidth: 3.26GB/s         # fitted: was 9GB/s; from 97 points, 128 B to 2 MiB, above all in nccl_bcast_2x8.txt
gpu.channel.setup: 30us                    # fitted: was 8us, and is at its bound; from 36 points, 256 KiB to 32 MiB, above all in nccl_bcast_1x8.txt
node.nvlink.efficiency: 64.4%              # fitted: was 78%; from 41 points, 256 KiB to 32 MiB, above all in nccl_bcast_1x4.txt
# Undetermined, and left alone, as the points hardly depend on them:
#   library.openmpi.exchange_in_turn, nic.message_rate, nic.read_bandwidth, nic.ud.packet_overhead,
#   nic.dc.reconnect, node.memory_bandwidth, node.socket_link.bandwidth,
#   host.shared_memory.bandwidth, library.mpi.copy_overhead, library.mpi.fresh_bandwidth,
#   gpu.launch_latency, gpu.channel.ll_latency, gpu.connection_bandwidth,
#   node.nvlink.nvls.efficiency.
# Left alone, as a change gains too little: nic.eager_limit, host.shared_memory.eager_limit,
#   nic.stripes, fabric.link.bandwidth, fabric.link.latency, nic.fetch_latency,
#   node.pcie.efficiency, node.socket_link.latency, host.send_overhead, host.rendezvous_overhead,
#   host.copy_bandwidth, host.reduce_bandwidth, host.shared_memory.latency,
#   gpu.gdrcopy.write_bandwidth, gpu.queued_launch_latency, gpu.sync_latency,
#   gpu.channel.ll128_latency, gpu.channel.bandwidth, gpu.channel.ll_remote_bandwidth,
#   gpu.memory_bandwidth.
