# Written by collsim calibrate, from the 65 points in 2 logs.
# The median error went from 21.6% to 3.1%, and the 90th percentile from 67.7% to 15.6%.
extends: aws-hpc6a-efa-base
description: AWS hpc6a.48xlarge, with 96 Milan cores and one EFA adapter of 100 Gb/s, fitted
host.shared_memory.eager_limit: 32KiB      # fitted: was 8KiB; from 5 points, 4 KiB to 256 KiB, above all in runs_32x96.csv
nic.latency: 13.6us                        # fitted: was 14us; from 58 points, 1 B to 4 MiB, above all in runs_2x1.csv
nic.message_rate: 1.88M/s                  # fitted: was 5M/s; from 33 points, 1 B to 1 MiB, above all in runs_32x96.csv
nic.read_bandwidth: 5.13GB/s               # fitted: was 6GB/s; from 6 points, 128 KiB to 4 MiB, above all in runs_2x1.csv
node.pcie.efficiency: 38.9%                # fitted: was 89.5%; from 19 points, 2 KiB to 4 MiB, above all in runs_2x1.csv
node.socket_link.latency: 1us              # fitted: was 100ns, and is at its bound; from 10 points, 4 B to 16 KiB, above all in runs_32x96.csv
host.send_overhead: 891ns                  # fitted: was 500ns; from 43 points, 1 B to 64 KiB, above all in runs_2x1.csv
host.recv_overhead: 69.7ns                 # fitted: was 500ns; from 29 points, 1 B to 64 KiB, above all in runs_2x1.csv
host.rendezvous_overhead: 220ns            # fitted: was 900ns; from 3 points, 128 KiB to 256 KiB, above all in runs_2x1.csv
host.copy_bandwidth: 40GB/s                # fitted: was 15GB/s, and is at its bound; from 13 points, 512 B to 64 KiB, above all in runs_2x1.csv
host.reduce_bandwidth: 0.572GB/s           # fitted: was 14GB/s; from 12 points, 256 B to 1 MiB, above all in runs_32x96.csv
host.shared_memory.latency: 2us            # fitted: was 150ns, and is at its bound; from 15 points, 4 B to 256 KiB, above all in runs_32x96.csv
host.shared_memory.overhead: 1us           # fitted: was 130ns, and is at its bound; from 16 points, 4 B to 256 KiB, above all in runs_32x96.csv
host.shared_memory.bandwidth: 1GB/s        # fitted: was 6GB/s, and is at its bound; from 12 points, 256 B to 1 MiB, above all in runs_32x96.csv
range.nodes: 32
range.host.small: [0.949, 1.07]            # measured: the scatter of 49 points
range.host.middle: [0.895, 1.06]           # measured: the scatter of 16 points
range.fits: none
# Undetermined, and left alone, as the points within --budget hardly depend on them:
#   library.openmpi.exchange_in_turn, fabric.link.latency, nic.ud.packet_overhead, nic.dc.reconnect,
#   node.socket_link.bandwidth, host.uncached_bandwidth, host.cache_size, library.mpi.copy_overhead,
#   library.mpi.fresh_bandwidth, fabric.sharp.efficiency.
# Undetermined, and left alone, as fitted values have the same effect:
#   fabric.link.bandwidth (like node.pcie.efficiency), fabric.switch_latency (like nic.latency).
# Left alone, as a change gains too little: nic.eager_limit, library.openmpi.blocking_rendezvous,
#   nic.fetch_latency, node.memory_bandwidth, library.mpi.barrier_skew.
# The benchmark that would narrow the range most:
#   an allreduce of 256 MiB in host memory on 32 nodes, as the logs have too few sizes from 64 MiB up.
