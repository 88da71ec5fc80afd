# Written by collsim calibrate, from 100 of the 341 points in 15 logs.
# On those, the median error went from 51.0% to 17.0%, and the 90th percentile from 93.0% to 155.9%.
extends: fulhame-edr-ud-base
description: Fulhame, with 64 ThunderX2 cores and one EDR adapter, over UD, fitted
library.mpi.name: mvapich                  # fitted: was auto; from 39 points, 256 B to 256 MiB, above all in imb_allgather_16x64.txt
library.mpi.two_level_block: 2KiB          # fitted: was 256B; from 3 points, 64 KiB to 16 MiB, above all in imb_allgather_2x64.txt
fabric.link.bandwidth: 43.5Gb/s            # fitted: was 100Gb/s; from 11 points, 16 KiB to 256 MiB, above all in imb_alltoall_4x64.txt
nic.fetch_latency: 130ns                   # fitted: was 350ns; from 8 points, 1 KiB to 1 MiB, above all in imb_alltoall_2x64.txt
nic.ud.packet_overhead: 334ns              # fitted: was 80ns; from 19 points, 256 B to 16 MiB, above all in imb_allgather_2x64.txt
node.memory_bandwidth: 72.8GB/s            # fitted: was 120GB/s; from 17 points, 1 MiB to 256 MiB, above all in imb_sendrecv_2x64.txt
node.socket_link.bandwidth: 21.4GB/s       # fitted: was 40GB/s; from 16 points, 4 KiB to 256 MiB, above all in imb_alltoall_1x64.txt
node.socket_link.latency: 34.1ns           # fitted: was 100ns; from 31 points, 0 B to 4 MiB, above all in imb_pingpong_1x2.txt
host.rendezvous_overhead: 163ns            # fitted: was 900ns; from 26 points, 16 KiB to 256 MiB, above all in imb_allgather_2x64.txt
host.cache_size: 512KiB                    # fitted: was 2050KiB; from 11 points, 1 MiB to 64 MiB, above all in imb_sendrecv_1x64.txt
host.shared_memory.latency: 622ns          # fitted: was 150ns; from 79 points, 0 B to 4 MiB, above all in imb_sendrecv_1x64.txt
host.shared_memory.overhead: 39.9ns        # fitted: was 130ns; from 72 points, 0 B to 256 MiB, above all in imb_allgather_1x64.txt
host.shared_memory.bandwidth: 2.67GB/s     # fitted: was 6GB/s; from 78 points, 32 B to 16 MiB, above all in imb_pingpong_1x2.txt
library.mpi.barrier_skew: 228ns            # fitted: was 0ns; from 18 points, 64 B to 1 MiB, above all in imb_allgather_1x64.txt
# Undetermined, and left alone, as the points hardly depend on them: library.mpich.by_node,
#   library.openmpi.blocking_rendezvous, library.openmpi.exchange_in_turn, fabric.link.latency,
#   nic.read_bandwidth, nic.dc.reconnect, host.send_overhead, host.recv_overhead,
#   host.reduce_bandwidth, host.uncached_bandwidth, library.mpi.copy_overhead,
#   library.mpi.fresh_bandwidth.
# Left alone, as a change gains too little: library.openmpi.by_node, nic.eager_limit,
#   host.shared_memory.eager_limit, nic.latency, nic.message_rate, node.pcie.efficiency,
#   host.copy_bandwidth.
