# Written by collsim calibrate, from the 43 points in 4 logs.
# The median error went from 4.8% to 4.8%, and the 90th percentile from 36.7% to 29.4%.
extends: together-b200-ndr-b-base
description: a Together AI cluster with 8 B200s and 8 NDR adapters in each node, and SHARP, fitted
gpu.proxy_latency: 1.34us                  # fitted: was 3us; from 1 point, 32 GiB to 32 GiB, above all in runs_2x8.csv
range.nodes: 8
range.gpu.large: [0.829, 1.34]             # measured: the scatter of 43 points
range.fits: none
# Undetermined, and left alone, as the points hardly depend on them: fabric.link.latency,
#   fabric.switch_latency, node.pcie.efficiency, node.gpudirect_bandwidth, gpu.launch_latency,
#   gpu.queued_launch_latency, gpu.channel.ll_latency, gpu.channel.ll128_latency, gpu.flush_latency,
#   gpu.channel.bandwidth, gpu.channel.ll_bandwidth, gpu.channel.ll_remote_bandwidth,
#   gpu.channel.setup, gpu.connection_bandwidth, gpu.memory_bandwidth, node.nvlink.efficiency,
#   node.nvlink.latency, node.nvlink.nvls.efficiency.
# Undetermined, and left alone, as fitted values have the same effect:
#   fabric.link.bandwidth (like gpu.proxy_latency), nic.latency (like gpu.proxy_latency),
#   nic.fetch_latency (like gpu.proxy_latency), gpu.sync_latency (like gpu.proxy_latency),
#   fabric.sharp.efficiency (like gpu.proxy_latency).
# The benchmark that would narrow the range most:
#   an allreduce of 8 B in GPU memory on 8 nodes, as the logs have too few sizes up to 64 KiB.
