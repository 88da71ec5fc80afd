# What ALCF's documents and the benchmark's scripts state.
extends: dgx-a100
description: Polaris, with 4 A100s in an NVLink mesh and 2 Slingshot 11 adapters in each node
fabric:
  technology: slingshot
  topology: dragonfly
  radix: 64                   # datasheet
  switches_per_group: 8       # estimate: 56 nodes in each of 10 groups
  hosts_per_leaf: 7
  global_links: 16
  groups: 10
node:
  sockets: 1
  gpus: 4
  nics: 2
  gpudirect_distance: phb     # datasheet: NCCL_NET_GDR_LEVEL=PHB
  pcie:
    switches: 0
    root: {read_bandwidth: unlimited, write_bandwidth: unlimited}  # estimate: each device has its own
  nvlink: {topology: mesh}
gpu:
  memory: 40GiB               # datasheet
  peak: {memory_bandwidth: 1.555TB/s}  # datasheet
  gdrcopy: {limit: 0B}        # datasheet: the jobs do not turn GDRCopy on
  memory_bandwidth: 1.2TB/s   # estimate: 80% of a 40 GB A100's peak
library:
  nccl: {version: 2.22}       # the nearest to 2.21
