extends: hdr-cpu
description: 8 A100s on NVSwitch and 8 HDR adapters per node, on a rail-optimised fat tree
fabric:
  rail_optimized: true
node:
  gpus: 8
  nics: 8
  pcie: {switches: 4}         # estimate: two GPUs and two adapters under each
  nvlink:
    topology: switch
    bandwidth: 300GB/s        # datasheet: 12 links of 25 GB/s
    efficiency: 78%           # measured: a ring's bus bandwidth is 235 GB/s
gpu:
  memory: 80GiB               # datasheet: the larger model
  peak: {flops: 312Tflop/s, memory_bandwidth: 2.04TB/s}  # datasheet
  efficiency: {products: 79%}  # measured: fitted to training steps of 2021
  queued_launch_latency: 8us  # measured: nccl-tests on one node
  sync_latency: 4us           # measured: likewise
  proxy_latency: 6us          # measured: nccl-tests on two nodes
  channel:
    ll_bandwidth: 6GB/s       # measured: nccl-tests on one node
    ll128_latency: 1.8us      # measured: likewise
    setup: 12us               # measured: likewise
library:
  nccl: {generation: ampere, cpu: amd}
