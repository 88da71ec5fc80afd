# What Together AI's reports state. They do not give the fabric's topology.
extends: dgx-b200
description: a Together AI cluster with 8 B200s and 8 NDR adapters in each node, and SHARP
library:
  nccl: {version: 2.29}       # the nearest to 2.28.9
