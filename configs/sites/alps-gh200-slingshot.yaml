# Written by collsim calibrate, from the 180 points in 6 logs.
# The median error went from 11.7% to 6.6%, and the 90th percentile from 40.5% to 32.2%.
extends: alps-gh200-slingshot-base
description: Alps, with 4 GH200s and 4 Slingshot 11 adapters in each node, fitted
fabric.link.bandwidth: 192Gb/s             # fitted: was 200Gb/s; from 53 points, 2 KiB to 2 GiB, above all in runs_2x4.csv
fabric.link.latency: 59.1ns                # fitted: was 25ns; from 37 points, 8 B to 32 MiB, above all in runs_32x4.csv
fabric.switch_latency: 185ns               # fitted: was 350ns; from 95 points, 8 B to 32 MiB, above all in runs_32x4.csv
nic.fetch_latency: 155ns                   # fitted: was 350ns; from 24 points, 256 B to 32 MiB, above all in runs_16x4.csv
gpu.queued_launch_latency: 2.1us           # fitted: was 4.3us; from 97 points, 8 B to 32 MiB, above all in runs_1x4.csv
gpu.proxy_latency: 300ns                   # fitted: was 1.5us, and is at its bound; from 98 points, 8 B to 32 MiB, above all in runs_32x4.csv
gpu.plugin.rendezvous_latency: 9.32us      # fitted: was 3us; from 65 points, 4 KiB to 32 MiB, above all in runs_32x4.csv
gpu.channel.ll_bandwidth: 17.9GB/s         # fitted: was 10GB/s; from 39 points, 512 B to 2 MiB, above all in runs_1x4.csv
gpu.channel.ll_remote_bandwidth: 3.84GB/s  # fitted: was 10GB/s; from 55 points, 512 B to 1 MiB, above all in runs_2x4.csv
gpu.memory_bandwidth: 1750GB/s             # fitted: was 3200GB/s; from 6 points, 256 KiB to 32 MiB, above all in runs_32x4.csv
node.nvlink.latency: 850ns                 # fitted: was 500ns; from 124 points, 8 B to 32 MiB, above all in runs_1x4.csv
range.nodes: 32
range.gpu.small: [0.889, 1.1]              # measured: the scatter of 84 points
range.gpu.middle: [0.816, 2.54]            # measured: the scatter of 54 points
range.gpu.large: [0.974, 1.43]             # measured: the scatter of 42 points
range.fits:
  - fabric.link.bandwidth=200Gb/s node.pcie.efficiency=45%
  - node.nvlink.latency=500ns gpu.queued_launch_latency=5.51us
# Undetermined, and left alone, as the points within --budget hardly depend on them:
#   gpu.memcpy.latency, node.gpudirect_bandwidth, gpu.launch_latency, gpu.channel.ll_latency,
#   gpu.channel.ll128_latency, gpu.connection_bandwidth, node.nvlink.nvls.efficiency,
#   fabric.sharp.efficiency.
# Left alone, as a change gains too little: nic.latency, node.pcie.efficiency, gpu.sync_latency,
#   gpu.plugin.message_overhead, gpu.flush_latency, gpu.channel.bandwidth, gpu.channel.setup,
#   node.nvlink.efficiency.
# The benchmark that would narrow the range most:
#   an allreduce of 8 B in GPU memory on 2 nodes, as fits that match equally well differ by 12% on 512 nodes.
