extends: dgx-h100
description: 4 B200s and 4 NDR adapters per node, 18 nodes in each NVLink domain, on a fat tree
nodes: 18
node:
  gpus: 4
  nics: 4                     # estimate: one for each GPU
  gpudirect_distance: phb     # estimate: an adapter reaches its GPU through Grace
  memory_bandwidth: 400GB/s   # estimate: 80% of Grace's LPDDR5X
  pcie: {switches: 0}
  nvlink:
    domain: 18                # datasheet: 18 trays
    bandwidth: 900GB/s        # datasheet: 18 links of 50 GB/s
    efficiency: 76%           # measured: a ring's bus bandwidth is 682 GB/s on 8 B200s
    nvls: {efficiency: 79%}   # measured: a bus bandwidth of 838 GB/s on 8 B200s
    to_socket: {enabled: true}
gpu:
  flops: 35Tflop/s            # estimate: nearly 90% of the peak
  tensor_flops: 1250Tflop/s   # estimate: half of the dense peak
  memory_bandwidth: 6.4TB/s   # estimate: 80% of the peak
library:
  nccl: {generation: blackwell}
