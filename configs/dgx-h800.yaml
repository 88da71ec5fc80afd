extends: dgx-h100
description: 8 H800s on NVSwitch and 8 NDR adapters per node, on a rail-optimised fat tree
node:
  nvlink:
    bandwidth: 200GB/s        # datasheet: 8 links of 25 GB/s
    efficiency: 80%           # measured: DeepEP's authors give 160 GB/s as usable
