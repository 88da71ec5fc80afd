# What CINECA and the PICO benchmark state. A job's nodes are scattered over the Dragonfly+, one or two
# to a leaf, and routed adaptively. A fat tree with such leaves stands for the part that a job sees.
extends: dgx-a100
description: Leonardo Booster, with 4 A100s and 4 HDR100 ports
fabric:
  rail_optimized: false
  hosts_per_leaf: 2
  uplinks_per_leaf: 18        # datasheet
  link: {bandwidth: 100Gb/s}  # datasheet
  routing: adaptive
  sharp: {enabled: false}
node:
  sockets: 1
  gpus: 4
  nics: 4
  pcie: {switches: 4}
  nvlink: {topology: mesh}
nic:
  transport: auto
  stripes: 2                  # datasheet: UCX's default
  dc: {initiators: 8}         # datasheet: UCX before 1.18
gpu:
  memory: 64GiB               # datasheet
  peak: {memory_bandwidth: 1.64TB/s}  # datasheet
library:
  mpi: {name: openmpi}
  nccl: {cpu: intel}
