# What BSC and the PICO benchmark state.
extends: dgx-h100
description: MareNostrum 5 ACC, with 4 H100s in an NVLink mesh and 4 NDR200 adapters
fabric:
  link: {bandwidth: 200Gb/s}  # datasheet
  routing: adaptive           # estimate: the default of NDR fabrics
  sharp: {enabled: false}
node:
  gpus: 4
  nics: 4
  pcie: {switches: 4}
  nvlink: {topology: mesh}
nic:
  transport: auto
  dc: {initiators: 8}         # datasheet: UCX before 1.18
gpu:
  memory: 64GiB               # datasheet
  peak: {memory_bandwidth: 1.63TB/s}  # estimate: four stacks of HBM2e
library:
  mpi: {name: openmpi}
  nccl: {version: 2.18}       # estimate: that of CUDA 12.2
