# Written by collsim calibrate, from the 194 points in 26 logs.
# The median error went from 3.0% to 2.7%, and the 90th percentile from 12.9% to 9.7%.
extends: h100-10node-400g-base
description: an unnamed cluster with 8 H100s and 8 adapters of 400 Gb/s in each node, fitted
fabric.link.bandwidth: 382Gb/s             # fitted: was 400Gb/s; from 29 points, 32 MiB to 4 GiB, above all in nccl_allreduce_10x1.txt
gpu.sync_latency: 512ns                    # fitted: was 2.2us; from 53 points, 32 MiB to 16 GiB, above all in nccl_reducescatter_1x8.txt
gpu.flush_latency: 300ns                   # fitted: was 1.5us, and is at its bound; from 12 points, 32 MiB to 256 MiB, above all in nccl_reducescatter_10x1.txt
gpu.channel.bandwidth: 47.9GB/s            # fitted: was 54GB/s; from 94 points, 32 MiB to 16 GiB, above all in nccl_sendrecv_1x4.txt
gpu.channel.setup: 26.1us                  # fitted: was 8us; from 56 points, 32 MiB to 512 MiB, above all in nccl_reducescatter_1x4.txt
gpu.memory_bandwidth: 7940GB/s             # fitted: was 2700GB/s, and is at its bound; from 12 points, 32 MiB to 2 GiB, above all in nccl_allgather_1x4.txt
range.nodes: 10
range.gpu.middle: [0.847, 1.08]            # measured: the scatter of 21 points
range.gpu.large: [0.94, 1.06]              # measured: the scatter of 173 points
range.fits:
  - fabric.link.bandwidth=400Gb/s node.pcie.efficiency=77.3%
  - gpu.channel.setup=8us gpu.queued_launch_latency=22.6us
# Undetermined, and left alone, as the points within --budget hardly depend on them:
#   fabric.link.latency, fabric.switch_latency, nic.latency, nic.fetch_latency,
#   node.pcie.efficiency, node.gpudirect_bandwidth, gpu.launch_latency, gpu.channel.ll_latency,
#   gpu.channel.ll_bandwidth, gpu.channel.ll_remote_bandwidth, gpu.connection_bandwidth,
#   node.nvlink.latency, fabric.sharp.efficiency.
# Undetermined, and left alone, as fitted values have the same effect:
#   gpu.queued_launch_latency (like gpu.channel.setup).
# Left alone, as a change gains too little: gpu.channel.ll128_latency, gpu.proxy_latency,
#   node.nvlink.efficiency, node.nvlink.nvls.efficiency.
# The benchmark that would narrow the range most:
#   an allreduce of 8 B in GPU memory on 10 nodes, as the logs have too few sizes up to 64 KiB.
