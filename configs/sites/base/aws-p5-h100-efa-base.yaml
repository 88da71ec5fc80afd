# What the logs state. AWS's tuner plug-in was not in use.
extends: aws-p5
description: AWS p5.48xlarge, with 8 H100s and 32 EFA adapters
library:
  nccl: {version: 2.22}
