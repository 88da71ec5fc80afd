# Written by collsim calibrate, from the 331 points in 16 logs.
# The median error went from 37.2% to 5.3%, and the 90th percentile from 56.4% to 16.5%.
extends: azure-ndv2-edr-base
description: Azure ND40rs_v2, with 8 V100s and one EDR adapter, fitted
library.mpi.name: openmpi                  # fitted: was auto; from 202 points, 4 B to 1 MiB, above all in osu_allreduce_host_8x8_rep1.txt
library.openmpi.by_node: true              # fitted: was false; from 190 points, 4 B to 1 MiB, above all in osu_allreduce_host_8x8_rep1.txt
library.openmpi.blocking_rendezvous: 0B    # fitted: was 256KiB; from 77 points, 16 KiB to 1 MiB, above all in osu_latency_host_2x1_rep1.txt
nic.latency: 996ns                         # fitted: was 220ns; from 275 points, 0 B to 1 MiB, above all in osu_latency_host_2x1_rep1.txt
nic.fetch_latency: 1.19us                  # fitted: was 350ns; from 148 points, 256 B to 256 KiB, above all in osu_latency_host_2x1_rep1.txt
node.pcie.efficiency: 65.8%                # fitted: was 89.5%; from 195 points, 256 B to 4 MiB, above all in osu_bw_host_2x1_rep1.txt
host.send_overhead: 227ns                  # fitted: was 130ns; from 215 points, 0 B to 16 KiB, above all in osu_bw_host_2x1_rep1.txt
host.rendezvous_overhead: 1.13us           # fitted: was 900ns; from 84 points, 16 KiB to 1 MiB, above all in osu_allreduce_host_4x8_rep1.txt
host.copy_bandwidth: 8.17GB/s              # fitted: was 15GB/s; from 189 points, 64 B to 1 MiB, above all in osu_bw_host_2x1_rep1.txt
host.reduce_bandwidth: 50GB/s              # fitted: was 14GB/s, and is at its bound; from 125 points, 256 B to 1 MiB, above all in osu_allreduce_host_4x8_rep1.txt
host.cache_size: 374KiB                    # fitted: was 2050KiB; from 30 points, 256 KiB to 1 MiB, above all in osu_allreduce_host_4x8_rep1.txt
host.shared_memory.overhead: 44.8ns        # fitted: was 130ns; from 140 points, 4 B to 32 KiB, above all in osu_allreduce_host_4x8_rep1.txt
host.shared_memory.bandwidth: 7.57GB/s     # fitted: was 6GB/s; from 145 points, 64 B to 1 MiB, above all in osu_allreduce_host_4x8_rep1.txt
library.mpi.barrier_skew: 486ns            # fitted: was 0ns; from 110 points, 4 B to 4 KiB, above all in osu_allreduce_host_8x8_rep1.txt
range.nodes: 8
range.host.small: [0.911, 1.17]            # measured: the scatter of 255 points
range.host.middle: [0.949, 1.05]           # measured: the scatter of 76 points
range.fits:
  - nic.latency=220ns fabric.switch_latency=862ns
  - library.mpi.barrier_skew=0ns node.socket_link.latency=379ns
# Undetermined, and left alone, as the points hardly depend on them: library.mpi.two_level_block,
#   library.mpich.by_node, nic.message_rate, nic.read_bandwidth, nic.ud.packet_overhead,
#   nic.dc.reconnect, node.memory_bandwidth, node.socket_link.bandwidth, host.uncached_bandwidth,
#   library.mpi.copy_overhead, library.mpi.fresh_bandwidth, fabric.sharp.efficiency.
# Undetermined, and left alone, as fitted values have the same effect:
#   fabric.link.bandwidth (like node.pcie.efficiency), fabric.link.latency (like nic.latency),
#   fabric.switch_latency (like nic.latency),
#   node.socket_link.latency (like host.shared_memory.overhead),
#   host.recv_overhead (like nic.latency),
#   host.shared_memory.latency (like host.shared_memory.overhead).
# Left alone, as a change gains too little: library.openmpi.version, nic.eager_limit,
#   host.shared_memory.eager_limit, library.openmpi.exchange_in_turn.
# The benchmark that would narrow the range most:
#   an allreduce of 8 B in host memory on 32 nodes, as fits that match equally well differ by 54% on 512 nodes.
