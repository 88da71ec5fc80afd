extends: dgx-h100
description: 8 H100s on NVSwitch and 8 RoCE adapters of 400 Gb/s per node, hashed on a rail-optimised fat tree
fabric:
  technology: roce
  radix: 128                  # datasheet: a switch of 51.2 Tb/s
