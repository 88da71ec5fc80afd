# Written by collsim calibrate, from the 341 points in 15 logs.
# The median error went from 55.2% to 15.6%, and the 90th percentile from 73.8% to 77.9%.
extends: fulhame-edr-ud-base
description: Fulhame, with 64 ThunderX2 cores and one EDR adapter, over UD, fitted
library.mpi.name: openmpi                  # fitted: was auto; from 47 points, 128 B to 256 MiB, above all in imb_allgather_2x64.txt
library.openmpi.by_node: true              # fitted: was false; from 15 points, 128 B to 32 KiB, above all in imb_allgather_16x64.txt
library.openmpi.blocking_rendezvous: 0B    # fitted: was 256KiB; from 16 points, 16 KiB to 4 MiB, above all in imb_allgather_1x64.txt
fabric.link.bandwidth: 39.1Gb/s            # fitted: was 100Gb/s; from 18 points, 8 KiB to 256 MiB, above all in imb_alltoall_4x64.txt
nic.latency: 1.64us                        # fitted: was 220ns; from 37 points, 1 B to 16 MiB, above all in imb_allgather_2x64.txt
node.memory_bandwidth: 77.9GB/s            # fitted: was 120GB/s; from 20 points, 1 MiB to 256 MiB, above all in imb_allgather_1x64.txt
node.socket_link.bandwidth: 15.3GB/s       # fitted: was 40GB/s; from 21 points, 1 KiB to 256 MiB, above all in imb_alltoall_1x64.txt
host.rendezvous_overhead: 386ns            # fitted: was 900ns; from 20 points, 16 KiB to 4 MiB, above all in imb_allgather_2x64.txt
host.cache_size: 549KiB                    # fitted: was 2050KiB; from 14 points, 1 MiB to 256 MiB, above all in imb_alltoall_2x64.txt
host.shared_memory.latency: 467ns          # fitted: was 150ns; from 83 points, 0 B to 16 MiB, above all in imb_sendrecv_1x64.txt
host.shared_memory.bandwidth: 2.5GB/s      # fitted: was 6GB/s; from 85 points, 32 B to 16 MiB, above all in imb_allgather_1x64.txt
range.nodes: 16
range.host.small: [0.44, 1.67]             # measured: the scatter of 180 points
range.host.middle: [0.954, 1.47]           # measured: the scatter of 120 points
range.host.large: [0.865, 1.03]            # measured: the scatter of 41 points
range.fits:
  - nic.latency=220ns fabric.switch_latency=2.28us
  - nic.latency=220ns nic.ud.packet_overhead=791ns
# Undetermined, and left alone, as the points hardly depend on them: library.mpich.by_node,
#   library.openmpi.exchange_in_turn, fabric.link.latency, nic.read_bandwidth, nic.dc.reconnect,
#   host.reduce_bandwidth, host.uncached_bandwidth, library.mpi.fresh_bandwidth,
#   fabric.sharp.efficiency.
# Left alone, as a change gains too little: library.mpi.two_level_block, nic.eager_limit,
#   host.shared_memory.eager_limit, fabric.switch_latency, nic.fetch_latency, nic.message_rate,
#   nic.ud.packet_overhead, node.pcie.efficiency, node.socket_link.latency, host.send_overhead,
#   host.recv_overhead, host.copy_bandwidth, host.shared_memory.overhead, library.mpi.barrier_skew,
#   library.mpi.copy_overhead.
# The benchmark that would narrow the range most:
#   an allreduce of 8 B in host memory on 32 nodes, as fits that match equally well differ by 170% on 512 nodes.
