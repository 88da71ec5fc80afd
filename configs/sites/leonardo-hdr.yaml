# Written by collsim calibrate, from the 654 points in 22 logs.
# The median error went from 35.5% to 27.3%, and the 90th percentile from 69.2% to 66.7%.
extends: leonardo-hdr-base
description: Leonardo Booster, with 4 A100s and 4 HDR100 ports, fitted
fabric.switch_latency: 50ns                # fitted: was 130ns, and is at its bound; from 155 points, 32 B to 512 MiB, above all in pico_ompi_scatter_256x4_0406-2305.csv
node.pcie.efficiency: 36.7%                # fitted: was 89.5%; from 214 points, 256 B to 512 MiB, above all in pico_ompi_bcast_256x1_0404-1821.csv
node.memory_bandwidth: 95.9GB/s            # fitted: was 160GB/s; from 15 points, 16 KiB to 512 MiB, above all in pico_ompi_reducescatter_64x32_0604-1426.csv
host.recv_overhead: 954ns                  # fitted: was 130ns; from 180 points, 32 B to 512 MiB, above all in pico_ompi_gather_256x4_0406-2305.csv
host.rendezvous_overhead: 1.74us           # fitted: was 900ns; from 48 points, 16 KiB to 512 MiB, above all in pico_ompi_bcast_256x1_0404-1821.csv
host.shared_memory.bandwidth: 3.86GB/s     # fitted: was 6GB/s; from 37 points, 2 KiB to 512 MiB, above all in pico_ompi_allreduce_256x4_0406-2305.csv
library.mpi.fresh_bandwidth: 2.31GB/s      # fitted: was 3GB/s; from 29 points, 32 MiB to 512 MiB, above all in pico_ompi_gather_256x4_0406-2305.csv
range.nodes: 512
range.host.small: [0.712, 2.81]            # measured: the scatter of 223 points
range.host.middle: [0.639, 1.68]           # measured: the scatter of 266 points
range.host.large: [0.7, 1.7]               # measured: the scatter of 165 points
range.fits: none
# Disturbed, and so given little weight: pico_ompi_allgather_200x1_0604-1512.csv on 200 nodes,
#   pico_ompi_allgather_254x1_0406-2044.csv on 254 nodes,
#   pico_ompi_allgather_256x4_0406-2305.csv on 256 nodes,
#   pico_ompi_allreduce_128x1_0319-2004.csv on 128 nodes,
#   pico_ompi_allreduce_200x1_0604-1512.csv on 200 nodes,
#   pico_ompi_allreduce_256x4_0406-2305.csv on 256 nodes,
#   pico_ompi_bcast_256x4_0406-2305.csv on 256 nodes,
#   pico_ompi_gather_256x4_0406-2305.csv on 256 nodes,
#   pico_ompi_reduce_256x4_0406-2305.csv on 256 nodes,
#   pico_ompi_reducescatter_64x1_0604-1426.csv on 64 nodes,
#   pico_ompi_reducescatter_200x1_0604-1512.csv on 200 nodes,
#   pico_ompi_reducescatter_254x1_0406-2044.csv on 254 nodes,
#   pico_ompi_reducescatter_256x4_0406-2305.csv on 256 nodes,
#   pico_ompi_scatter_256x4_0406-2305.csv on 256 nodes.
# Undetermined, and left alone, as the points hardly depend on them: nic.message_rate,
#   nic.read_bandwidth, nic.ud.packet_overhead, node.socket_link.bandwidth,
#   node.socket_link.latency, library.mpi.copy_overhead, fabric.sharp.efficiency.
# Left alone, as a change gains too little: nic.eager_limit, host.shared_memory.eager_limit,
#   library.openmpi.blocking_rendezvous, library.openmpi.exchange_in_turn, nic.stripes,
#   fabric.link.bandwidth, fabric.link.latency, nic.latency, nic.fetch_latency, nic.dc.reconnect,
#   host.send_overhead, host.copy_bandwidth, host.reduce_bandwidth, host.uncached_bandwidth,
#   host.cache_size, host.shared_memory.latency, host.shared_memory.overhead,
#   library.mpi.barrier_skew.
# The benchmark that would narrow the range most:
#   an allreduce of 1 MiB in host memory on 1024 nodes, as the range widens beyond the largest job in the logs.
