extends: dgx-b200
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
    to_socket: {enabled: true}
gpu:
  memory: 186GiB              # datasheet
  peak: {flops: 2500Tflop/s, fp8_flops: 5000Tflop/s}  # datasheet
  tensor_flops: 1250Tflop/s   # estimate: half of the dense peak
  channel: {bandwidth: 48GB/s}  # measured: it limits NVLS on a rack
