# What AIST's documents and benchmark scripts state.
extends: dgx-a100
description: ABCI 2.0's A nodes, with 8 A100s on NVSwitch and 4 HDR adapters
fabric:
  rail_optimized: false
  hosts_per_leaf: 5           # estimate: 20 ports down and 20 up
  sharp: {enabled: false}
node:
  nics: 4
  spread_ranks: true
  nvlink: {pxn: false}        # datasheet: NCCL 2.8 has no PXN
nic:
  transport: auto
  stripes: 2                  # datasheet: UCX's default
  dc: {initiators: 8}         # datasheet: UCX 1.9
gpu:
  memory: 40GiB               # datasheet
  peak: {memory_bandwidth: 1.555TB/s}  # datasheet
library:
  mpi: {name: openmpi}
  openmpi: {version: 4.0}
  nccl: {version: 2.18, cpu: intel}  # the nearest to 2.8
