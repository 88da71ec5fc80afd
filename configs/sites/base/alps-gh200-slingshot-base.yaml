# What CSCS's documents and the benchmark's scripts state.
extends: gh200-slingshot
description: Alps, with 4 GH200s and 4 Slingshot 11 adapters in each node
fabric:
  groups: 24                  # estimate: one for each cabinet
library:
  nccl: {version: 2.23}
