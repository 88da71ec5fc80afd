extends: dgx-h100
description: AWS p5, with 8 H100s on NVSwitch and 32 EFA adapters of 100 Gb/s per node, on a fat tree
fabric:
  technology: efa
  rail_optimized: false       # estimate: AWS does not publish the fabric
  radix: 128                  # estimate: a switch of 12.8 Tb/s
  link: {bandwidth: 100Gb/s}  # datasheet
node:
  nics: 32                    # datasheet
nic:
  gpu_stripes: 4              # datasheet: aws-ofi-nccl
  latency: 16us               # measured: nccl-tests on two nodes
gpu:
  plugin: {message_overhead: 4us}         # measured: likewise
  channel: {ll_remote_bandwidth: 0.7GB/s} # measured: likewise
library:
  nccl:
    cpu: amd
    network_latency: 75us     # datasheet: aws-ofi-nccl
