# Written by collsim calibrate, from 390 of the 433 points in 14 logs.
# On those, the median error went from 24.8% to 11.2%, and the 90th percentile from 59.6% to 47.3%.
extends: marenostrum5-h100-ndr200-base
description: MareNostrum 5 ACC, with 4 H100s in an NVLink mesh and 4 NDR200 adapters, fitted
nic.latency: 1.39us                        # fitted: was 700ns; from 281 points, 32 B to 512 MiB, above all in pico_ompi_bcast_32x1_0412-1407.csv
nic.fetch_latency: 1.35us                  # fitted: was 350ns; from 190 points, 256 B to 128 MiB, above all in pico_ompi_bcast_32x1_0412-1407.csv
node.memory_bandwidth: 77.7GB/s            # fitted: was 245GB/s; from 3 points, 128 KiB to 512 MiB, above all in pico_ompi_reducescatter_64x64_0605-1511.csv
host.send_overhead: 180ns                  # fitted: was 130ns; from 180 points, 32 B to 64 MiB, above all in pico_ompi_scatter_32x1_0412-1407.csv
host.recv_overhead: 50ns                   # fitted: was 130ns, and is at its bound; from 166 points, 32 B to 8 MiB, above all in pico_ompi_gather_32x1_0412-1407.csv
host.rendezvous_overhead: 339ns            # fitted: was 900ns; from 51 points, 16 KiB to 512 MiB, above all in pico_ompi_scatter_64x1_0414-1248.csv
host.copy_bandwidth: 18.9GB/s              # fitted: was 15GB/s; from 126 points, 256 B to 8 MiB, above all in pico_ompi_bcast_32x1_0412-1407.csv
library.mpi.barrier_skew: 559ns            # fitted: was 0ns; from 113 points, 32 B to 512 MiB, above all in pico_ompi_reducescatter_64x1_0605-1511.csv
library.mpi.fresh_bandwidth: 6.48GB/s      # fitted: was 3GB/s; from 41 points, 64 MiB to 512 MiB, above all in pico_ompi_scatter_64x1_0414-1248.csv
gpu.launch_latency: 2.86us                 # fitted: was 8.8us; from 33 points, 256 B to 8 MiB, above all in pico_nccl_allreduce_4x4_0414-0215.csv
gpu.proxy_latency: 808ns                   # fitted: was 3us; from 33 points, 256 B to 128 MiB, above all in pico_nccl_allreduce_8x4_0414-0121.csv
gpu.flush_latency: 3.44us                  # fitted: was 1.5us; from 13 points, 1 MiB to 512 MiB, above all in pico_nccl_allreduce_4x4_0414-0215.csv
node.nvlink.efficiency: 44.8%              # fitted: was 82%; from 11 points, 128 KiB to 128 MiB, above all in pico_nccl_allreduce_4x4_0414-0215.csv
# Undetermined, and left alone, as the points hardly depend on them: host.shared_memory.eager_limit,
#   nic.message_rate, nic.read_bandwidth, nic.ud.packet_overhead, node.socket_link.bandwidth,
#   node.socket_link.latency, host.shared_memory.latency, host.shared_memory.overhead,
#   host.shared_memory.bandwidth, node.gpudirect_bandwidth, gpu.queued_launch_latency,
#   gpu.sync_latency, gpu.connection_bandwidth, node.nvlink.nvls.efficiency.
# Left alone, as a change gains too little: nic.eager_limit, library.openmpi.blocking_rendezvous,
#   library.openmpi.exchange_in_turn, nic.stripes, fabric.link.bandwidth, fabric.link.latency,
#   nic.dc.reconnect, node.pcie.efficiency, host.reduce_bandwidth, host.uncached_bandwidth,
#   host.cache_size, library.mpi.copy_overhead, gpu.channel.ll_latency, gpu.channel.ll128_latency,
#   gpu.channel.bandwidth, gpu.channel.ll_bandwidth, gpu.channel.ll_remote_bandwidth,
#   gpu.channel.setup, gpu.memory_bandwidth.
