# Written by collsim calibrate, from the 79 points in 2 logs.
# The median error went from 4.0% to 4.5%, and the 90th percentile from 29.3% to 20.4%.
extends: mit-b200-ndr-base
description: MIT ORCD's nodes with 8 B200s and 8 NDR adapters, without SHARP, fitted
gpu.queued_launch_latency: 5.33us          # fitted: was 4.3us; from 29 points, 1 MiB to 64 MiB, above all in runs_1x8.csv
gpu.flush_latency: 5.47us                  # fitted: was 1.5us; from 3 points, 1 GiB, above all in runs_2x8.csv
gpu.channel.bandwidth: 52.3GB/s            # fitted: was 54GB/s; from 23 points, 1 MiB to 16 GiB, above all in runs_1x8.csv
gpu.channel.setup: 19.2us                  # fitted: was 8us; from 28 points, 1 MiB to 256 MiB, above all in runs_2x8.csv
range.nodes: 2
range.gpu.middle: [0.842, 1.26]            # measured: the scatter of 24 points
range.gpu.large: [0.936, 1.09]             # measured: the scatter of 55 points
range.fits: none
# Undetermined, and left alone, as the points within --budget hardly depend on them:
#   fabric.link.latency, fabric.switch_latency, nic.latency, nic.fetch_latency,
#   node.pcie.efficiency, node.gpudirect_bandwidth, gpu.launch_latency, gpu.channel.ll_latency,
#   gpu.channel.ll128_latency, gpu.proxy_latency, gpu.channel.ll_remote_bandwidth,
#   gpu.connection_bandwidth, fabric.sharp.efficiency.
# Left alone, as a change gains too little: fabric.link.bandwidth, gpu.sync_latency,
#   gpu.channel.ll_bandwidth, gpu.memory_bandwidth, node.nvlink.efficiency, node.nvlink.latency,
#   node.nvlink.nvls.efficiency.
# The benchmark that would narrow the range most:
#   an allreduce of 8 B in GPU memory on 2 nodes, as the logs have too few sizes up to 64 KiB.
