# Written by collsim calibrate, from 114 of the 341 points in 15 logs.
# On those, the median error went from 51.0% to 14.9%, and the 90th percentile from 91.4% to 157.3%.
extends: fulhame-edr-ud-base
description: Fulhame, with 64 ThunderX2 cores and one EDR adapter, over UD, fitted
library.mpi.name: mvapich                  # fitted: was auto; from 47 points, 128 B to 256 MiB, above all in imb_allgather_16x64.txt
library.mpi.two_level_block: 2KiB          # fitted: was 256B; from 4 points, 64 KiB to 256 MiB, above all in imb_allgather_2x64.txt
fabric.link.bandwidth: 42.9Gb/s            # fitted: was 100Gb/s; from 11 points, 8 KiB to 256 MiB, above all in imb_alltoall_2x64.txt
nic.latency: 78.2ns                        # fitted: was 220ns; from 7 points, 256 B to 64 MiB, above all in imb_alltoall_4x64.txt
nic.fetch_latency: 119ns                   # fitted: was 350ns; from 8 points, 1 KiB to 4 MiB, above all in imb_allgather_16x64.txt
nic.ud.packet_overhead: 439ns              # fitted: was 80ns; from 22 points, 128 B to 16 MiB, above all in imb_allgather_2x64.txt
node.memory_bandwidth: 77.4GB/s            # fitted: was 120GB/s; from 22 points, 1 MiB to 256 MiB, above all in imb_allgather_1x64.txt
node.socket_link.bandwidth: 21.4GB/s       # fitted: was 40GB/s; from 23 points, 512 B to 256 MiB, above all in imb_alltoall_1x64.txt
node.socket_link.latency: 31ns             # fitted: was 100ns; from 38 points, 0 B to 256 MiB, above all in imb_pingpong_1x2.txt
host.rendezvous_overhead: 191ns            # fitted: was 900ns; from 27 points, 16 KiB to 256 MiB, above all in imb_allgather_2x64.txt
host.cache_size: 382KiB                    # fitted: was 2050KiB; from 16 points, 256 KiB to 256 MiB, above all in imb_allgather_1x64.txt
host.shared_memory.latency: 671ns          # fitted: was 150ns; from 87 points, 0 B to 256 MiB, above all in imb_sendrecv_1x64.txt
host.shared_memory.overhead: 31.7ns        # fitted: was 130ns; from 80 points, 0 B to 64 MiB, above all in imb_sendrecv_1x64.txt
host.shared_memory.bandwidth: 3.19GB/s     # fitted: was 6GB/s; from 81 points, 32 B to 16 MiB, above all in imb_pingpong_1x2.txt
library.mpi.barrier_skew: 236ns            # fitted: was 0ns; from 23 points, 64 B to 4 MiB, above all in imb_allgather_1x64.txt
# Undetermined, and left alone, as the points hardly depend on them: library.mpich.by_node,
#   library.openmpi.blocking_rendezvous, library.openmpi.exchange_in_turn, nic.read_bandwidth,
#   nic.dc.reconnect, host.reduce_bandwidth, library.mpi.copy_overhead, library.mpi.fresh_bandwidth.
# Left alone, as a change gains too little: library.openmpi.by_node, nic.eager_limit,
#   host.shared_memory.eager_limit, fabric.link.latency, nic.message_rate, node.pcie.efficiency,
#   host.send_overhead, host.recv_overhead, host.copy_bandwidth, host.uncached_bandwidth.
