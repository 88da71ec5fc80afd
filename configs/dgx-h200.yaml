extends: dgx-h100
description: 8 H200s on NVSwitch and 8 NDR adapters per node, on a rail-optimised fat tree
gpu:
  memory_bandwidth: 3.8TB/s   # estimate: 80% of the peak
