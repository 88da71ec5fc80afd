# Written by collsim calibrate, from 176 of the 194 points in 26 logs.
# On those, the median error went from 4.0% to 2.7%, and the 90th percentile from 13.6% to 7.9%.
extends: h100-10node-400g-base
description: an unnamed cluster with 8 H100s and 8 adapters of 400 Gb/s in each node, fitted
fabric.link.bandwidth: 381Gb/s             # fitted: was 400Gb/s; from 64 points, 32 MiB to 16 GiB, above all in nccl_alltoall_10x1.txt
gpu.queued_launch_latency: 25.4us          # fitted: was 4.3us; from 55 points, 32 MiB to 512 MiB, above all in nccl_reducescatter_1x4.txt
gpu.sync_latency: 347ns                    # fitted: was 2.2us; from 36 points, 32 MiB to 16 GiB, above all in nccl_reducescatter_1x8.txt
gpu.flush_latency: 300ns                   # fitted: was 1.5us, and is at its bound; from 12 points, 32 MiB to 256 MiB, above all in nccl_reducescatter_10x1.txt
gpu.connection_bandwidth: 42.8GB/s         # fitted: was unlimited; from 33 points, 32 MiB to 16 GiB, above all in nccl_sendrecv_2x1_smoke.txt
gpu.memory_bandwidth: 4480GB/s             # fitted: was 2700GB/s; from 39 points, 32 MiB to 16 GiB, above all in nccl_alltoall_1x4.txt
# Undetermined, and left alone, as the points hardly depend on them: fabric.link.latency,
#   nic.latency, nic.fetch_latency, node.pcie.efficiency, node.gpudirect_bandwidth,
#   gpu.launch_latency, gpu.channel.ll_latency, gpu.channel.ll128_latency, gpu.channel.ll_bandwidth,
#   gpu.channel.ll_remote_bandwidth.
# Left alone, as a change gains too little: gpu.proxy_latency, gpu.channel.bandwidth,
#   gpu.channel.setup, node.nvlink.efficiency, node.nvlink.nvls.efficiency.
