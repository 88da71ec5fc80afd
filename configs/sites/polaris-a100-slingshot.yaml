# Written by collsim calibrate, from the 154 points in 2 logs.
# The median error went from 43.2% to 12.2%, and the 90th percentile from 71.3% to 50.5%.
extends: polaris-a100-slingshot-base
description: Polaris, with 4 A100s in an NVLink mesh and 2 Slingshot 11 adapters in each node, fitted
fabric.link.bandwidth: 148Gb/s             # fitted: was 200Gb/s; from 53 points, 2 KiB to 1 GiB, above all in runs_8x4.csv
nic.latency: 189ns                         # fitted: was 900ns; from 51 points, 4 B to 2 MiB, above all in runs_8x4.csv
gpu.queued_launch_latency: 2.62us          # fitted: was 8us; from 82 points, 4 B to 4 MiB, above all in runs_2x4.csv
gpu.sync_latency: 15us                     # fitted: was 4us, and is at its bound; from 46 points, 32 B to 16 MiB, above all in runs_8x4.csv
gpu.proxy_latency: 483ns                   # fitted: was 6us; from 76 points, 4 B to 4 MiB, above all in runs_8x4.csv
gpu.plugin.message_overhead: 2.98us        # fitted: was 1.5us; from 91 points, 4 B to 8 MiB, above all in runs_8x4.csv
gpu.plugin.rendezvous_latency: 963ns       # fitted: was 3us; from 27 points, 4 KiB to 2 MiB, above all in runs_8x4.csv
gpu.flush_latency: 1.16us                  # fitted: was 4us; from 48 points, 32 B to 1 GiB, above all in runs_8x4.csv
gpu.channel.bandwidth: 11.7GB/s            # fitted: was 22GB/s; from 26 points, 64 KiB to 64 MiB, above all in runs_8x4.csv
gpu.channel.ll_remote_bandwidth: 2.36GB/s  # fitted: was 3GB/s; from 42 points, 256 B to 4 MiB, above all in runs_8x4.csv
range.nodes: 8
range.gpu.small: [0.83, 1.15]              # measured: the scatter of 70 points
range.gpu.middle: [0.787, 2.95]            # measured: the scatter of 54 points
range.gpu.large: [0.967, 2.02]             # measured: the scatter of 30 points
range.fits: none
# Undetermined, and left alone, as the points within --budget hardly depend on them:
#   node.pcie.efficiency, node.gpudirect_bandwidth, gpu.launch_latency, gpu.channel.ll_latency,
#   gpu.channel.ll128_latency, gpu.connection_bandwidth, gpu.memory_bandwidth,
#   node.nvlink.efficiency, node.nvlink.nvls.efficiency, fabric.sharp.efficiency.
# Left alone, as a change gains too little: fabric.link.latency, fabric.switch_latency,
#   nic.fetch_latency, gpu.memcpy.latency, gpu.channel.ll_bandwidth, gpu.channel.setup,
#   node.nvlink.latency.
# The benchmark that would narrow the range most:
#   an allreduce of 1 MiB in GPU memory on 16 nodes, as the range widens beyond the largest job in the logs.
