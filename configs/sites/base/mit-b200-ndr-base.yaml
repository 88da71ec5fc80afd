# What MIT ORCD's benchmark notes state. They do not give the fabric's topology.
extends: dgx-b200
description: MIT ORCD's nodes with 8 B200s and 8 NDR adapters, without SHARP
fabric:
  sharp: {enabled: false}
gpu:
  per_thread: 8               # datasheet: the benchmarks ran with -g 8
library:
  nccl: {version: 2.29}
