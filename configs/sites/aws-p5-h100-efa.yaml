# Written by collsim calibrate, from the 32 points in 1 log.
# The median error went from 18.5% to 4.1%, and the 90th percentile from 46.5% to 16.4%.
extends: aws-p5-h100-efa-base
description: AWS p5.48xlarge, with 8 H100s and 32 EFA adapters, fitted
fabric.link.bandwidth: 100Gb/s             # fitted: was 100Gb/s; from 9 points, 512 KiB to 512 MiB, above all in runs_2x8.csv
nic.latency: 477ns                         # fitted: was 14us; from 24 points, 8 B to 512 MiB, above all in runs_2x8.csv
gpu.queued_launch_latency: 31.8us          # fitted: was 4.3us; from 26 points, 8 B to 256 MiB, above all in runs_2x8.csv
gpu.channel.ll_latency: 969ns              # fitted: was 30ns; from 14 points, 8 B to 64 KiB, above all in runs_2x8.csv
gpu.proxy_latency: 946ns                   # fitted: was 3us; from 20 points, 8 B to 4 MiB, above all in runs_2x8.csv
gpu.plugin.rendezvous_latency: 817ns       # fitted: was 3us; from 7 points, 128 KiB to 8 MiB, above all in runs_2x8.csv
gpu.channel.ll_bandwidth: 40GB/s           # fitted: was 10GB/s, and is at its bound; from 8 points, 512 B to 64 KiB, above all in runs_2x8.csv
gpu.channel.ll_remote_bandwidth: 0.55GB/s  # fitted: was 10GB/s; from 9 points, 256 B to 64 KiB, above all in runs_2x8.csv
gpu.memory_bandwidth: 8000GB/s             # fitted: was 2700GB/s, and is at its bound; from 4 points, 2 GiB to 16 GiB, above all in runs_2x8.csv
node.nvlink.efficiency: 65.3%              # fitted: was 82%; from 20 points, 32 KiB to 16 GiB, above all in runs_2x8.csv
node.nvlink.nvls.efficiency: 100%          # fitted: was 88%, and is at its bound; from 9 points, 64 MiB to 16 GiB, above all in runs_2x8.csv
range.nodes: 2
range.gpu.small: [0.884, 1.16]             # measured: the scatter of 14 points
range.gpu.middle: [0.887, 1.17]            # measured: the scatter of 9 points
range.gpu.large: [0.973, 1.03]             # measured: the scatter of 9 points
range.fits:
  - gpu.channel.ll_latency=30ns gpu.queued_launch_latency=45.1us
# Undetermined, and left alone, as the points within --budget hardly depend on them:
#   node.gpudirect_bandwidth, gpu.launch_latency, gpu.sync_latency, gpu.connection_bandwidth,
#   fabric.sharp.efficiency.
# Undetermined, and left alone, as fitted values have the same effect:
#   fabric.switch_latency (like nic.latency),
#   gpu.channel.ll128_latency (like gpu.plugin.rendezvous_latency),
#   gpu.flush_latency (like gpu.plugin.rendezvous_latency),
#   gpu.channel.setup (like gpu.plugin.rendezvous_latency),
#   node.nvlink.latency (like gpu.queued_launch_latency).
# Left alone, as a change gains too little: fabric.link.latency, nic.fetch_latency,
#   node.pcie.efficiency, gpu.channel.bandwidth.
# The benchmark that would narrow the range most:
#   an allreduce of 8 B in GPU memory on 2 nodes, as fits that match equally well differ by 23% on 512 nodes.
