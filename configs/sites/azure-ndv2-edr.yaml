# Written by collsim calibrate, from 331 of the 331 points in 16 logs.
# On those, the median error went from 37.2% to 6.4%, and the 90th percentile from 56.4% to 18.2%.
extends: azure-ndv2-edr-base
description: Azure ND40rs_v2, with 8 V100s and one EDR adapter, fitted
library.mpi.name: openmpi                  # fitted: was auto; from 202 points, 4 B to 1 MiB, above all in osu_allreduce_host_4x8_rep1.txt
library.openmpi.by_node: true              # fitted: was false; from 190 points, 4 B to 1 MiB, above all in osu_allreduce_host_8x8_rep1.txt
nic.eager_limit: 4KiB                      # fitted: was 8KiB; from 79 points, 8 KiB to 512 KiB, above all in osu_bw_host_2x1_rep1.txt
library.openmpi.blocking_rendezvous: 0B    # fitted: was 256KiB; from 75 points, 8 KiB to 512 KiB, above all in osu_latency_host_2x1_rep1.txt
fabric.link.bandwidth: 82.3Gb/s            # fitted: was 100Gb/s; from 161 points, 1 KiB to 4 MiB, above all in osu_bw_host_2x1_rep1.txt
nic.latency: 957ns                         # fitted: was 220ns; from 283 points, 0 B to 1 MiB, above all in osu_latency_host_2x1_rep1.txt
nic.fetch_latency: 780ns                   # fitted: was 350ns; from 135 points, 256 B to 256 KiB, above all in osu_latency_host_2x1_rep1.txt
host.recv_overhead: 226ns                  # fitted: was 130ns; from 224 points, 0 B to 128 KiB, above all in osu_bw_host_2x1_rep1.txt
host.rendezvous_overhead: 603ns            # fitted: was 900ns; from 84 points, 8 KiB to 512 KiB, above all in osu_bw_host_2x1_rep1.txt
host.copy_bandwidth: 7.01GB/s              # fitted: was 15GB/s; from 176 points, 64 B to 1 MiB, above all in osu_bw_host_2x1_rep1.txt
host.reduce_bandwidth: 50GB/s              # fitted: was 14GB/s, and is at its bound; from 120 points, 512 B to 1 MiB, above all in osu_allreduce_host_4x8_rep1.txt
host.cache_size: 844KiB                    # fitted: was 2050KiB; from 20 points, 512 KiB to 1 MiB, above all in osu_allreduce_host_4x8_rep1.txt
host.shared_memory.latency: 39.1ns         # fitted: was 150ns; from 135 points, 4 B to 64 KiB, above all in osu_allreduce_host_4x8_rep1.txt
# Undetermined, and left alone, as the points hardly depend on them: library.mpi.two_level_block,
#   library.mpich.by_node, nic.message_rate, nic.read_bandwidth, nic.ud.packet_overhead,
#   nic.dc.reconnect, node.memory_bandwidth, node.socket_link.bandwidth, library.mpi.copy_overhead,
#   library.mpi.fresh_bandwidth.
# Undetermined, and left alone, as fitted values have the same effect:
#   fabric.link.latency (like nic.latency),
#   node.socket_link.latency (like host.shared_memory.latency),
#   host.shared_memory.overhead (like host.shared_memory.latency).
# Left alone, as a change gains too little: library.openmpi.version, host.shared_memory.eager_limit,
#   library.openmpi.exchange_in_turn, node.pcie.efficiency, host.send_overhead,
#   host.uncached_bandwidth, host.shared_memory.bandwidth, library.mpi.barrier_skew.
