description: 8 H100s on NVSwitch and 8 NDR adapters per node, on a rail-optimised fat tree
fabric:
  topology: fat_tree
  rail_optimized: true
  hosts_per_leaf: 32          # datasheet: 64 ports
  uplinks_per_leaf: 32        # datasheet: 64 ports
  link: {bandwidth: 400Gb/s}  # datasheet
  switch_latency: 230ns       # estimate
  sharp: {payload: 1KiB, streams: 1}  # estimate: as on Quantum
node:
  sockets: 2
  gpus: 8
  nics: 8
  memory_bandwidth: 245GB/s   # estimate: 80% of eight DDR5-4800 channels
  socket_link: {bandwidth: 96GB/s}  # estimate: three UPI links
  pcie:
    switches: 8               # datasheet: one GPU and one adapter under each
    bandwidth: 63GB/s         # datasheet: gen5 x16
  nvlink:
    topology: switch
    bandwidth: 450GB/s        # datasheet: 18 links of 25 GB/s
    efficiency: 82%           # measured: a ring's bus bandwidth is 367 GB/s
    nvls: {enabled: true}
nic:
  message_rate: 330M/s        # estimate
  read_bandwidth: 38GB/s      # estimate: UCX's own, for NDR
host:
  reduce_bandwidth: 8GB/s     # estimate
gpu:
  memory_bandwidth: 2.7TB/s   # estimate: 80% of the peak
  channel: {bandwidth: 40GB/s}  # estimate: a little above what NCCL allows a channel
library:
  nccl: {generation: hopper}
