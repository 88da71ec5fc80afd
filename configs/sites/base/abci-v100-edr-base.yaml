# What AIST's documents and benchmark scripts state.
extends: dgx-1v
description: ABCI 2.0's V nodes, with 4 V100s in an NVLink mesh and 2 EDR adapters
fabric:
  rail_optimized: false
  hosts_per_leaf: 9           # estimate: 18 ports down and 18 up
  sharp: {enabled: false}
node:
  gpus: 4
  nics: 2
  memory_bandwidth: 100GB/s   # estimate: 80% of six DDR4-2666 channels
  socket_link: {bandwidth: 40GB/s}  # estimate: two UPI links
  pcie: {switches: 2}
  nvlink: {topology: mesh, pxn: false}  # datasheet: NCCL 2.8 has no PXN
nic:
  transport: auto
  stripes: 2                  # datasheet: UCX's default
  dc: {initiators: 8}         # datasheet: UCX 1.7
gpu:
  memory: 16GiB               # datasheet
library:
  mpi: {name: openmpi}
  openmpi: {version: 4.0}
  nccl: {version: 2.18}       # the nearest to 2.8
