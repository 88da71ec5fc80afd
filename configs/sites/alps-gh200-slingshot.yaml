# Written by collsim calibrate, from the 180 points in 6 logs.
# The median error went from 10.2% to 5.1%, and the 90th percentile from 40.5% to 35.2%.
extends: alps-gh200-slingshot-base
description: Alps, with 4 GH200s and 4 Slingshot 11 adapters in each node, fitted
nic.latency: 107ns                         # fitted: was 900ns; from 98 points, 8 B to 32 MiB, above all in runs_32x4.csv
gpu.plugin.rendezvous_latency: 5.04us      # fitted: was 3us; from 61 points, 4 KiB to 32 MiB, above all in runs_32x4.csv
gpu.flush_latency: 4.58us                  # fitted: was 1.5us; from 38 points, 512 KiB to 2 GiB, above all in runs_8x4.csv
gpu.channel.bandwidth: 37.1GB/s            # fitted: was 54GB/s; from 38 points, 512 KiB to 2 GiB, above all in runs_1x4.csv
gpu.channel.ll_bandwidth: 21.4GB/s         # fitted: was 10GB/s; from 27 points, 512 B to 2 MiB, above all in runs_1x4.csv
gpu.channel.ll_remote_bandwidth: 1.26GB/s  # fitted: was 10GB/s; from 65 points, 128 B to 1 MiB, above all in runs_8x4.csv
range.nodes: 32
range.gpu.small: [0.899, 1.15]             # measured: the scatter of 84 points
range.gpu.middle: [0.681, 2]               # measured: the scatter of 54 points
range.gpu.large: [0.924, 1.24]             # measured: the scatter of 42 points
range.fits: none
# Undetermined, and left alone, as the points within --budget hardly depend on them:
#   node.gpudirect_bandwidth, gpu.launch_latency, gpu.channel.ll_latency, gpu.channel.ll128_latency,
#   gpu.connection_bandwidth, node.nvlink.nvls.efficiency, fabric.sharp.efficiency.
# Left alone, as a change gains too little: fabric.link.bandwidth, fabric.link.latency,
#   fabric.switch_latency, nic.fetch_latency, node.pcie.efficiency, gpu.queued_launch_latency,
#   gpu.sync_latency, gpu.proxy_latency, gpu.channel.setup, gpu.memory_bandwidth,
#   node.nvlink.efficiency, node.nvlink.latency.
# The benchmark that would narrow the range most:
#   an allreduce of 1 MiB in GPU memory on 64 nodes, as the range widens beyond the largest job in the logs.
