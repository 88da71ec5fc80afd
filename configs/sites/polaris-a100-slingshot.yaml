# Written by collsim calibrate, from the 154 points in 2 logs.
# The median error went from 47.0% to 15.8%, and the 90th percentile from 69.3% to 58.7%.
extends: polaris-a100-slingshot-base
description: Polaris, with 4 A100s in an NVLink mesh and 2 Slingshot 11 adapters in each node, fitted
fabric.link.bandwidth: 141Gb/s             # fitted: was 200Gb/s; from 69 points, 2 KiB to 1 GiB, above all in runs_8x4.csv
gpu.sync_latency: 15us                     # fitted: was 4us, and is at its bound; from 48 points, 32 B to 32 MiB, above all in runs_8x4.csv
gpu.proxy_latency: 1.62us                  # fitted: was 6us; from 94 points, 4 B to 2 MiB, above all in runs_8x4.csv
gpu.flush_latency: 951ns                   # fitted: was 4us; from 49 points, 32 B to 1 GiB, above all in runs_8x4.csv
gpu.channel.setup: 30us                    # fitted: was 12us, and is at its bound; from 49 points, 32 B to 32 MiB, above all in runs_2x4.csv
range.nodes: 8
range.gpu.small: [0.743, 2.79]             # measured: the scatter of 70 points
range.gpu.middle: [0.876, 3.21]            # measured: the scatter of 54 points
range.gpu.large: [0.93, 1.93]              # measured: the scatter of 30 points
range.fits:
  - fabric.link.bandwidth=200Gb/s node.pcie.efficiency=56.5%
  - fabric.link.bandwidth=200Gb/s node.gpudirect_bandwidth=17.7GB/s
# Undetermined, and left alone, as the points within --budget hardly depend on them:
#   fabric.link.latency, node.pcie.efficiency, node.gpudirect_bandwidth, gpu.launch_latency,
#   gpu.channel.ll_latency, gpu.channel.ll128_latency, gpu.channel.ll_bandwidth,
#   gpu.connection_bandwidth, gpu.memory_bandwidth, node.nvlink.efficiency,
#   node.nvlink.nvls.efficiency, fabric.sharp.efficiency.
# Left alone, as a change gains too little: fabric.switch_latency, nic.latency, nic.fetch_latency,
#   gpu.queued_launch_latency, gpu.plugin.rendezvous_latency, gpu.channel.bandwidth,
#   gpu.channel.ll_remote_bandwidth, node.nvlink.latency.
# The benchmark that would narrow the range most:
#   an allreduce of 256 MiB in GPU memory on 64 nodes, as fits that match equally well differ by 37% on 512 nodes.
