extends: dgx-h100
description: 4 GH200s in an NVLink mesh and 4 Slingshot 11 adapters per node, on a dragonfly
fabric:
  technology: slingshot
  topology: dragonfly
  radix: 64                   # datasheet: so a group has 32 switches, with 16 adapters each
  link: {bandwidth: 200Gb/s}  # datasheet
node:
  sockets: 4                  # datasheet: a Grace for each GPU
  gpus: 4
  nics: 4
  gpudirect_distance: phb     # estimate: an adapter reaches its GPU through Grace
  memory_bandwidth: 400GB/s   # estimate: 80% of Grace's LPDDR5X
  pcie: {switches: 0}
  nvlink:
    topology: mesh
    to_socket: {enabled: true}
    nvls: {enabled: false}
gpu:
  memory: 96GiB               # datasheet: the smaller model
  peak: {memory_bandwidth: 4TB/s}  # datasheet
  proxy_latency: 1.5us        # estimate: an H100's, less the plug-in's own time
  memory_bandwidth: 3.2TB/s   # estimate: 80% of the peak
