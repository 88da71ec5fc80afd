extends: dgx-h100
description: 8 H200s on NVSwitch and 8 NDR adapters per node, on a rail-optimised fat tree
gpu:
  memory: 141GiB              # datasheet
  peak: {memory_bandwidth: 4.8TB/s}  # datasheet
  memory_bandwidth: 3.8TB/s   # estimate: 80% of the peak
