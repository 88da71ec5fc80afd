# Written by collsim calibrate, from the 43 points in 4 logs.
# The median error went from 4.2% to 4.2%, and the 90th percentile from 28.1% to 28.1%.
extends: together-b200-ndr-b-base
description: a Together AI cluster with 8 B200s and 8 NDR adapters in each node, and SHARP, fitted
range.nodes: 8
range.gpu.large: [0.975, 1.39]             # measured: the scatter of 43 points
range.fits: none
# Undetermined, and left alone, as the points within --budget hardly depend on them:
#   fabric.link.latency, fabric.switch_latency, nic.latency, nic.fetch_latency,
#   node.pcie.efficiency, node.gpudirect_bandwidth, gpu.launch_latency, gpu.queued_launch_latency,
#   gpu.channel.ll_latency, gpu.channel.ll128_latency, gpu.proxy_latency, gpu.flush_latency,
#   gpu.channel.ll_bandwidth, gpu.channel.ll_remote_bandwidth, gpu.channel.setup,
#   gpu.connection_bandwidth, node.nvlink.latency, fabric.sharp.efficiency.
# Left alone, as a change gains too little: fabric.link.bandwidth, gpu.sync_latency,
#   gpu.channel.bandwidth, gpu.memory_bandwidth, node.nvlink.efficiency,
#   node.nvlink.nvls.efficiency.
# The benchmark that would narrow the range most:
#   an allreduce of 8 B in GPU memory on 8 nodes, as the logs have too few sizes up to 64 KiB.
