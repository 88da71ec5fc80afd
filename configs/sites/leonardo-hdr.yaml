# Written by collsim calibrate, from 258 of the 654 points in 22 logs.
# On those, the median error went from 37.0% to 21.4%, and the 90th percentile from 71.2% to 74.2%.
extends: leonardo-hdr-base
description: Leonardo Booster, with 4 A100s and 4 HDR100 ports, fitted
nic.fetch_latency: 1.3us                   # fitted: was 350ns; from 132 points, 256 B to 512 MiB, above all in pico_ompi_allgather_4x1_0320-1252.csv
host.send_overhead: 676ns                  # fitted: was 130ns; from 148 points, 32 B to 512 MiB, above all in pico_ompi_scatter_256x4_0406-2305.csv
host.shared_memory.bandwidth: 2.13GB/s     # fitted: was 6GB/s; from 38 points, 2 KiB to 512 MiB, above all in pico_ompi_allreduce_256x4_0406-2305.csv
library.mpi.barrier_skew: 3.31us           # fitted: was 0ns; from 162 points, 32 B to 64 MiB, above all in pico_ompi_reduce_256x4_0406-2305.csv
# Undetermined, and left alone, as the points hardly depend on them: nic.read_bandwidth,
#   nic.ud.packet_overhead, node.socket_link.bandwidth, node.socket_link.latency,
#   library.mpi.copy_overhead.
# Left alone, as a change gains too little: nic.eager_limit, host.shared_memory.eager_limit,
#   library.openmpi.blocking_rendezvous, library.openmpi.exchange_in_turn, nic.stripes,
#   fabric.link.bandwidth, fabric.link.latency, nic.latency, nic.message_rate, nic.dc.reconnect,
#   node.pcie.efficiency, node.memory_bandwidth, host.recv_overhead, host.rendezvous_overhead,
#   host.copy_bandwidth, host.reduce_bandwidth, host.uncached_bandwidth, host.cache_size,
#   host.shared_memory.latency, host.shared_memory.overhead, library.mpi.fresh_bandwidth.
