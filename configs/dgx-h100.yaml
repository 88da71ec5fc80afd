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
    latency: 500ns            # measured: what is left of a small ring's 0.8 us for a step
    nvls: {enabled: true}
nic:
  latency: 700ns              # measured: what is left of a ring's 1.6 us for a step on MareNostrum 5
  message_rate: 330M/s        # estimate
  read_bandwidth: 38GB/s      # estimate: UCX's own, for NDR
host:
  uncached_bandwidth: 12GB/s  # measured: on MareNostrum 5
gpu:
  memory_bandwidth: 2.7TB/s   # estimate: 80% of the peak
  queued_launch_latency: 4.3us  # measured: nccl-tests on one node
  sync_latency: 2.2us         # measured: likewise
  proxy_latency: 3us          # measured: nccl-tests on two nodes
  flush_latency: 1.5us        # measured: a ring gets 48.8 GB/s from an adapter
  channel:
    ll_remote_bandwidth: 10GB/s  # measured: nccl-tests on two nodes
    bandwidth: 48GB/s         # measured: nccl-tests on one node
    ll_bandwidth: 14GB/s      # measured: likewise
    ll128_latency: 800ns      # measured: likewise
    setup: 6us                # measured: likewise
library:
  nccl: {generation: hopper}
