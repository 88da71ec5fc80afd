# Written by collsim calibrate, from the 11 points in 2 logs.
# The median error went from 7.0% to 2.7%, and the 90th percentile from 9.7% to 9.5%.
extends: coreweave-gb200-nvl72-base
description: CoreWeave's GB200 NVL72 racks, joined by InfiniBand, fitted
fabric.link.bandwidth: 149Gb/s             # fitted: was 400Gb/s; from 2 points, 1 GiB to 4 GiB, above all in runs_36x4.csv
gpu.sync_latency: 12.8us                   # fitted: was 2.2us; from 3 points, 512 MiB to 8 GiB, above all in runs_18x4.csv
node.nvlink.nvls.efficiency: 68.2%         # fitted: was 84%; from 4 points, 512 MiB to 8 GiB, above all in runs_18x4.csv
range.nodes: 36
range.gpu.large: [0.913, 1.04]             # measured: the scatter of 11 points
range.fits:
  - gpu.sync_latency=2.2us node.nvlink.nvls.efficiency=84% gpu.channel.bandwidth=44.1GB/s
  - gpu.sync_latency=2.2us node.nvlink.nvls.efficiency=65.6%
# Undetermined, and left alone, as the points within --budget hardly depend on them:
#   fabric.link.latency, fabric.switch_latency, nic.latency, nic.fetch_latency,
#   node.pcie.efficiency, node.gpudirect_bandwidth, gpu.launch_latency, gpu.queued_launch_latency,
#   gpu.channel.ll_latency, gpu.channel.ll128_latency, gpu.proxy_latency, gpu.flush_latency,
#   gpu.channel.ll_bandwidth, gpu.channel.ll_remote_bandwidth, gpu.channel.setup,
#   gpu.connection_bandwidth, node.nvlink.latency, fabric.sharp.efficiency.
# Undetermined, and left alone, as fitted values have the same effect:
#   node.nvlink.efficiency (like node.nvlink.nvls.efficiency).
# Left alone, as a change gains too little: gpu.channel.bandwidth, gpu.memory_bandwidth.
# The benchmark that would narrow the range most:
#   an allreduce of 1 MiB in GPU memory on 4 nodes, as fits that match equally well differ by 67% on 512 nodes.
