# Written by collsim calibrate, from the 43 points in 4 logs.
# The median error went from 4.2% to 3.3%, and the 90th percentile from 28.1% to 23.6%.
extends: together-b200-ndr-b-base
description: a Together AI cluster with 8 B200s and 8 NDR adapters in each node, and SHARP, fitted
gpu.channel.bandwidth: 48.3GB/s            # fitted: was 54GB/s; from 5 points, 32 GiB, above all in runs_2x8.csv
node.nvlink.efficiency: 64%                # fitted: was 76%; from 8 points, 8 GiB to 32 GiB, above all in runs_1x8.csv
node.nvlink.nvls.efficiency: 87.5%         # fitted: was 84%; from 1 point, 32 GiB, above all in runs_1x8.csv
range.nodes: 8
range.gpu.large: [0.83, 1.26]              # measured: the scatter of 43 points
range.fits: none
# Undetermined, and left alone, as the points within --budget hardly depend on them:
#   fabric.link.latency, fabric.switch_latency, nic.latency, nic.fetch_latency,
#   node.pcie.efficiency, node.gpudirect_bandwidth, gpu.launch_latency, gpu.queued_launch_latency,
#   gpu.channel.ll_latency, gpu.channel.ll128_latency, gpu.proxy_latency, gpu.flush_latency,
#   gpu.channel.ll_bandwidth, gpu.channel.ll_remote_bandwidth, gpu.channel.setup,
#   gpu.connection_bandwidth, node.nvlink.latency, fabric.sharp.efficiency.
# Undetermined, and left alone, as fitted values have the same effect:
#   gpu.sync_latency (like gpu.channel.bandwidth).
# Left alone, as a change gains too little: fabric.link.bandwidth, gpu.memory_bandwidth.
# The benchmark that would narrow the range most:
#   an allreduce of 8 B in GPU memory on 8 nodes, as the logs have too few sizes up to 64 KiB.
