# Written by collsim calibrate, from the 433 points in 14 logs.
# The median error went from 24.0% to 12.2%, and the 90th percentile from 60.8% to 45.9%.
extends: marenostrum5-h100-ndr200-base
description: MareNostrum 5 ACC, with 4 H100s in an NVLink mesh and 4 NDR200 adapters, fitted
nic.latency: 1.33us                        # fitted: was 700ns; from 279 points, 32 B to 512 MiB, above all in pico_ompi_bcast_32x1_0412-1407.csv
nic.fetch_latency: 1.41us                  # fitted: was 350ns; from 189 points, 256 B to 128 MiB, above all in pico_ompi_bcast_32x1_0412-1407.csv
node.memory_bandwidth: 102GB/s             # fitted: was 245GB/s; from 4 points, 128 KiB to 512 MiB, above all in pico_ompi_reducescatter_64x64_0605-1511.csv
host.send_overhead: 173ns                  # fitted: was 130ns; from 168 points, 32 B to 1 MiB, above all in pico_ompi_scatter_32x1_0412-1407.csv
host.recv_overhead: 50ns                   # fitted: was 130ns, and is at its bound; from 165 points, 32 B to 8 MiB, above all in pico_ompi_gather_32x1_0412-1407.csv
host.rendezvous_overhead: 409ns            # fitted: was 900ns; from 53 points, 16 KiB to 512 MiB, above all in pico_ompi_alltoall_32x1_0412-1407.csv
host.reduce_bandwidth: 22.7GB/s            # fitted: was 14GB/s; from 59 points, 256 B to 8 MiB, above all in pico_ompi_reduce_32x1_0412-1407.csv
host.shared_memory.bandwidth: 1.78GB/s     # fitted: was 6GB/s; from 4 points, 128 KiB to 512 MiB, above all in pico_ompi_reducescatter_64x64_0605-1511.csv
library.mpi.barrier_skew: 556ns            # fitted: was 0ns; from 113 points, 32 B to 512 MiB, above all in pico_ompi_reducescatter_64x1_0605-1511.csv
library.mpi.fresh_bandwidth: 6.45GB/s      # fitted: was 3GB/s; from 42 points, 64 MiB to 512 MiB, above all in pico_ompi_scatter_64x1_0414-1248.csv
gpu.launch_latency: 3.08us                 # fitted: was 8.8us; from 33 points, 256 B to 8 MiB, above all in pico_nccl_allreduce_4x4_0414-0215.csv
gpu.proxy_latency: 634ns                   # fitted: was 3us; from 32 points, 256 B to 128 MiB, above all in pico_nccl_allreduce_16x4_0414-0047.csv
gpu.flush_latency: 3.71us                  # fitted: was 1.5us; from 12 points, 1 MiB to 512 MiB, above all in pico_nccl_allreduce_4x4_0414-0215.csv
node.nvlink.efficiency: 38.1%              # fitted: was 82%; from 11 points, 128 KiB to 128 MiB, above all in pico_nccl_allreduce_4x4_0414-0215.csv
range.nodes: 64
range.host.small: [0.715, 1.49]            # measured: the scatter of 146 points
range.host.middle: [0.739, 1.83]           # measured: the scatter of 139 points
range.host.large: [0.846, 1.15]            # measured: the scatter of 94 points
range.gpu.small: [0.761, 1.05]             # measured: the scatter of 18 points
range.gpu.middle: [0.787, 1.19]            # measured: the scatter of 18 points
range.gpu.large: [0.907, 1.21]             # measured: the scatter of 18 points
range.fits:
  - nic.latency=700ns fabric.link.latency=299ns
  - nic.latency=700ns fabric.switch_latency=694ns
  - gpu.flush_latency=1.5us gpu.channel.ll128_latency=2.05us
# Undetermined, and left alone, as the points hardly depend on them: host.shared_memory.eager_limit,
#   nic.message_rate, nic.read_bandwidth, nic.ud.packet_overhead, node.socket_link.bandwidth,
#   node.socket_link.latency, node.gpudirect_bandwidth, gpu.queued_launch_latency, gpu.sync_latency,
#   gpu.channel.ll_latency, gpu.connection_bandwidth, gpu.memory_bandwidth,
#   node.nvlink.nvls.efficiency, fabric.sharp.efficiency.
# Left alone, as a change gains too little: nic.eager_limit, library.openmpi.blocking_rendezvous,
#   library.openmpi.exchange_in_turn, nic.stripes, fabric.link.bandwidth, fabric.link.latency,
#   fabric.switch_latency, nic.dc.reconnect, node.pcie.efficiency, host.copy_bandwidth,
#   host.uncached_bandwidth, host.cache_size, host.shared_memory.latency,
#   host.shared_memory.overhead, library.mpi.copy_overhead, gpu.channel.ll128_latency,
#   gpu.channel.bandwidth, gpu.channel.ll_bandwidth, gpu.channel.ll_remote_bandwidth,
#   gpu.channel.setup, node.nvlink.latency.
# The benchmark that would narrow the range most:
#   an allreduce of 1 MiB in GPU memory on 2 nodes, as fits that match equally well differ by 24% on 512 nodes.
