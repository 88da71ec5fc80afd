# Written by collsim calibrate, from 331 of the 331 points in 16 logs.
# On those, the median error went from 37.2% to 5.0%, and the 90th percentile from 56.4% to 16.6%.
extends: azure-ndv2-edr-base
description: Azure ND40rs_v2, with 8 V100s and one EDR adapter, fitted
library.mpi.name: openmpi                  # fitted: was auto; from 202 points, 4 B to 1 MiB, above all in osu_allreduce_host_8x8_rep1.txt
library.openmpi.by_node: true              # fitted: was false; from 190 points, 4 B to 1 MiB, above all in osu_allreduce_host_8x8_rep1.txt
nic.eager_limit: 4KiB                      # fitted: was 8KiB; from 74 points, 8 KiB to 256 KiB, above all in osu_bw_host_2x1_rep1.txt
nic.latency: 1us                           # fitted: was 220ns; from 248 points, 0 B to 1 MiB, above all in osu_latency_host_2x1_rep1.txt
nic.fetch_latency: 1.03us                  # fitted: was 350ns; from 140 points, 256 B to 256 KiB, above all in osu_latency_host_2x1_rep1.txt
node.pcie.efficiency: 65.1%                # fitted: was 89.5%; from 180 points, 256 B to 4 MiB, above all in osu_bw_host_2x1_rep1.txt
host.recv_overhead: 220ns                  # fitted: was 130ns; from 244 points, 0 B to 256 KiB, above all in osu_bw_host_2x1_rep1.txt
host.rendezvous_overhead: 665ns            # fitted: was 900ns; from 19 points, 8 KiB to 512 KiB, above all in osu_bw_host_2x1_rep1.txt
host.copy_bandwidth: 5.92GB/s              # fitted: was 15GB/s; from 207 points, 32 B to 1 MiB, above all in osu_latency_host_2x1_rep1.txt
host.reduce_bandwidth: 17.8GB/s            # fitted: was 14GB/s; from 125 points, 256 B to 1 MiB, above all in osu_allreduce_host_4x8_rep1.txt
host.shared_memory.latency: 29.8ns         # fitted: was 150ns; from 110 points, 4 B to 4 KiB, above all in osu_allreduce_host_8x8_rep1.txt
host.shared_memory.overhead: 20.4ns        # fitted: was 130ns; from 160 points, 4 B to 128 KiB, above all in osu_allreduce_host_8x8_rep1.txt
library.mpi.barrier_skew: 821ns            # fitted: was 0ns; from 115 points, 4 B to 8 KiB, above all in osu_allreduce_host_8x8_rep1.txt
# Undetermined, and left alone, as the points hardly depend on them: library.mpi.two_level_block,
#   library.mpich.by_node, nic.message_rate, nic.read_bandwidth, nic.ud.packet_overhead,
#   nic.dc.reconnect, node.memory_bandwidth, node.socket_link.bandwidth, host.uncached_bandwidth,
#   library.mpi.copy_overhead, library.mpi.fresh_bandwidth.
# Undetermined, and left alone, as fitted values have the same effect:
#   fabric.link.bandwidth (like node.pcie.efficiency), host.send_overhead (like host.recv_overhead).
# Left alone, as a change gains too little: library.openmpi.version, host.shared_memory.eager_limit,
#   library.openmpi.blocking_rendezvous, library.openmpi.exchange_in_turn, fabric.link.latency,
#   node.socket_link.latency, host.cache_size, host.shared_memory.bandwidth.
