# Written by collsim calibrate, from the 32 points in 1 log.
# The median error went from 14.8% to 6.3%, and the 90th percentile from 44.9% to 15.8%.
extends: aws-p5-h100-efa-base
description: AWS p5.48xlarge, with 8 H100s and 32 EFA adapters, fitted
fabric.link.bandwidth: 83.3Gb/s            # fitted: was 100Gb/s; from 11 points, 64 KiB to 64 MiB, above all in runs_2x8.csv
fabric.switch_latency: 204ns               # fitted: was 1us; from 20 points, 8 B to 8 MiB, above all in runs_2x8.csv
nic.latency: 7us                           # fitted: was 14us, and is at its bound; from 27 points, 8 B to 512 MiB, above all in runs_2x8.csv
gpu.queued_launch_latency: 20.4us          # fitted: was 4.3us; from 25 points, 8 B to 128 MiB, above all in runs_2x8.csv
gpu.channel.ll128_latency: 73.2ns          # fitted: was 1.8us; from 8 points, 128 KiB to 16 MiB, above all in runs_2x8.csv
gpu.plugin.message_overhead: 4.04us        # fitted: was 1.5us; from 26 points, 8 B to 256 MiB, above all in runs_2x8.csv
gpu.plugin.rendezvous_latency: 457ns       # fitted: was 3us; from 9 points, 128 KiB to 256 MiB, above all in runs_2x8.csv
gpu.flush_latency: 306ns                   # fitted: was 1.5us; from 6 points, 128 KiB to 8 MiB, above all in runs_2x8.csv
gpu.channel.ll_bandwidth: 40GB/s           # fitted: was 10GB/s, and is at its bound; from 7 points, 512 B to 64 KiB, above all in runs_2x8.csv
gpu.channel.ll_remote_bandwidth: 0.492GB/s # fitted: was 10GB/s; from 9 points, 256 B to 64 KiB, above all in runs_2x8.csv
gpu.channel.setup: 1.01us                  # fitted: was 8us; from 8 points, 128 KiB to 16 MiB, above all in runs_2x8.csv
node.nvlink.efficiency: 78.3%              # fitted: was 82%; from 20 points, 32 KiB to 16 GiB, above all in runs_2x8.csv
node.nvlink.nvls.efficiency: 89.2%         # fitted: was 88%; from 10 points, 32 MiB to 16 GiB, above all in runs_2x8.csv
range.nodes: 2
range.gpu.small: [0.898, 1.16]             # measured: the scatter of 14 points
range.gpu.middle: [0.927, 1.2]             # measured: the scatter of 9 points
range.gpu.large: [0.98, 1.02]              # measured: the scatter of 9 points
range.fits:
  - gpu.queued_launch_latency=4.3us fabric.link.latency=3.47us
  - gpu.queued_launch_latency=4.3us node.nvlink.latency=1.94us
# Undetermined, and left alone, as the points within --budget hardly depend on them:
#   fabric.link.latency, nic.fetch_latency, node.pcie.efficiency, gpu.memcpy.latency,
#   node.gpudirect_bandwidth, gpu.launch_latency, gpu.channel.ll_latency, gpu.connection_bandwidth,
#   gpu.memory_bandwidth, fabric.sharp.efficiency.
# Undetermined, and left alone, as fitted values have the same effect:
#   gpu.sync_latency (like gpu.plugin.rendezvous_latency),
#   gpu.proxy_latency (like gpu.queued_launch_latency),
#   node.nvlink.latency (like gpu.queued_launch_latency).
# Left alone, as a change gains too little: gpu.channel.bandwidth.
# The benchmark that would narrow the range most:
#   an allreduce of 1 MiB in GPU memory on 4 nodes, as fits that match equally well differ by 121% on 512 nodes.
