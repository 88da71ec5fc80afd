# Written by collsim calibrate, from the 32 points in 1 log.
# The median error went from 5.0% to 5.1%, and the 90th percentile from 18.8% to 15.0%.
extends: aws-p5-h100-efa-base
description: AWS p5.48xlarge, with 8 H100s and 32 EFA adapters, fitted
gpu.channel.ll128_latency: 1.44us          # fitted: was 1.8us; from 8 points, 128 KiB to 16 MiB, above all in runs_2x8.csv
gpu.plugin.message_overhead: 5us           # fitted: was 4us; from 26 points, 8 B to 256 MiB, above all in runs_2x8.csv
gpu.channel.bandwidth: 80GB/s              # fitted: was 54GB/s, and is at its bound; from 13 points, 4 MiB to 16 GiB, above all in runs_2x8.csv
gpu.channel.ll_bandwidth: 40GB/s           # fitted: was 10GB/s, and is at its bound; from 8 points, 512 B to 64 KiB, above all in runs_2x8.csv
gpu.channel.ll_remote_bandwidth: 0.526GB/s # fitted: was 0.7GB/s; from 9 points, 256 B to 64 KiB, above all in runs_2x8.csv
gpu.memory_bandwidth: 8000GB/s             # fitted: was 2700GB/s, and is at its bound; from 4 points, 1 GiB to 16 GiB, above all in runs_2x8.csv
node.nvlink.efficiency: 70.4%              # fitted: was 82%; from 19 points, 64 KiB to 16 GiB, above all in runs_2x8.csv
node.nvlink.latency: 256ns                 # fitted: was 500ns; from 22 points, 8 B to 16 MiB, above all in runs_2x8.csv
range.nodes: 2
range.gpu.small: [0.887, 1.16]             # measured: the scatter of 14 points
range.gpu.middle: [0.886, 1.06]            # measured: the scatter of 9 points
range.gpu.large: [0.935, 1.03]             # measured: the scatter of 9 points
range.fits:
  - node.nvlink.efficiency=82% node.pcie.efficiency=53.8%
# Undetermined, and left alone, as the points within --budget hardly depend on them:
#   nic.fetch_latency, gpu.memcpy.latency, node.gpudirect_bandwidth, gpu.launch_latency,
#   gpu.channel.ll_latency, gpu.plugin.rendezvous_latency, gpu.connection_bandwidth,
#   fabric.sharp.efficiency.
# Undetermined, and left alone, as fitted values have the same effect:
#   nic.latency (like node.nvlink.latency), gpu.queued_launch_latency (like node.nvlink.latency).
# Left alone, as a change gains too little: fabric.link.bandwidth, fabric.link.latency,
#   fabric.switch_latency, node.pcie.efficiency, gpu.sync_latency, gpu.proxy_latency,
#   gpu.flush_latency, gpu.channel.setup, node.nvlink.nvls.efficiency.
# The benchmark that would narrow the range most:
#   an allreduce of 1 MiB in GPU memory on 4 nodes, as the range widens beyond the largest job in the logs.
