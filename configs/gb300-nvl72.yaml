extends: gb200-nvl72
description: 4 B300s and 4 XDR adapters per node, 18 nodes in each NVLink domain, on a fat tree
fabric:
  radix: 144                  # datasheet
  link: {bandwidth: 800Gb/s}  # datasheet
node:
  pcie: {bandwidth: 121GB/s}  # datasheet: gen6 x16
  nvlink:
    to_socket: {pxn: true}    # datasheet: NCCL's default from 2.28.3
nic:
  read_bandwidth: 76GB/s      # estimate: twice that of NDR
gpu:
  memory: 288GiB              # datasheet
  flops: 1Tflop/s             # estimate: the B300 has few double-precision units
library:
  nccl: {version: 2.30}       # estimate: the B300 needs a recent NCCL
