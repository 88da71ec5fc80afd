# Written by collsim calibrate, from 294 of the 654 points in 22 logs.
# On those, the median error went from 36.4% to 20.8%, and the 90th percentile from 70.7% to 81.1%.
extends: leonardo-hdr-base
description: Leonardo Booster, with 4 A100s and 4 HDR100 ports, fitted
nic.fetch_latency: 1.88us                  # fitted: was 350ns; from 154 points, 256 B to 512 MiB, above all in pico_ompi_allgather_32x1_0319-2005.csv
node.memory_bandwidth: 35.1GB/s            # fitted: was 160GB/s; from 76 points, 16 KiB to 512 MiB, above all in pico_ompi_reducescatter_64x32_0604-1426.csv
host.send_overhead: 703ns                  # fitted: was 130ns; from 166 points, 32 B to 512 MiB, above all in pico_ompi_scatter_256x4_0406-2305.csv
host.recv_overhead: 1us                    # fitted: was 130ns, and is at its bound; from 195 points, 32 B to 512 MiB, above all in pico_ompi_gather_256x4_0406-2305.csv
host.shared_memory.overhead: 1us           # fitted: was 130ns, and is at its bound; from 45 points, 32 B to 512 MiB, above all in pico_ompi_reduce_256x4_0406-2305.csv
library.mpi.barrier_skew: 411ns            # fitted: was 0ns; from 92 points, 32 B to 512 MiB, above all in pico_ompi_allgather_512x1_0328-1819.csv
# Undetermined, and left alone, as the points hardly depend on them: nic.message_rate,
#   nic.read_bandwidth, nic.ud.packet_overhead, node.socket_link.bandwidth,
#   node.socket_link.latency, library.mpi.copy_overhead.
# Left alone, as a change gains too little: nic.eager_limit, host.shared_memory.eager_limit,
#   library.openmpi.blocking_rendezvous, library.openmpi.exchange_in_turn, nic.stripes,
#   fabric.link.bandwidth, fabric.link.latency, nic.latency, nic.dc.reconnect, node.pcie.efficiency,
#   host.rendezvous_overhead, host.copy_bandwidth, host.reduce_bandwidth, host.uncached_bandwidth,
#   host.cache_size, host.shared_memory.latency, host.shared_memory.bandwidth,
#   library.mpi.fresh_bandwidth.
