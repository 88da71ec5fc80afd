# The logs show an HGX board with a 400 Gb/s adapter for each GPU. They say nothing of the fabric.
extends: dgx-h100
description: an unnamed cluster with 8 H100s and 8 adapters of 400 Gb/s in each node
library:
  nccl: {version: 2.29}
