# The card takes the place of a GPU, and its ranks' buffers are GPU memory. The host proxy is staging.
# With node.gpudirect=true, the card drives the adapter itself, through the chipset.
description: a Xeon Phi (KNC) card with ranks of its own and a host proxy in each node, on FDR
fabric:
  topology: fat_tree
  radix: 36                   # datasheet
  link: {bandwidth: FDR}      # datasheet
  switch_latency: 200ns       # estimate: SwitchX
  sharp: {enabled: false}
node:
  sockets: 2
  gpus: 1
  ranks_per_gpu: 60           # estimate: one for each core
  gpudirect: false
  gpudirect_distance: sys     # estimate: the card can reach any adapter
  memory_bandwidth: 40GB/s    # estimate: 80% of four DDR3-1600 channels
  socket_link: {bandwidth: 25GB/s}  # estimate: two QPI links
  pcie:
    bandwidth: 8GB/s          # datasheet: gen2 x16
    root: {read_bandwidth: 0.96GB/s, write_bandwidth: 5.3GB/s}  # estimate: Sandy Bridge
nic:
  message_rate: 35M/s         # estimate: ConnectX-3
gpu:
  flops: 14Gflop/s            # estimate: one core
  tensor_flops: 28Gflop/s     # estimate: one core, in 32 bits
  launch_latency: 0ns         # estimate: the ranks run there already
  message_overhead: 2us       # estimate: slow cores; small messages take 4 to 9 us
  sync_latency: 1.5us         # estimate
  proxy_latency: 0ns          # estimate: the proxy's time is in the staging
  staging_chunk: 256KiB       # datasheet: MVAPICH2's default
  gdrcopy: {limit: 0B}        # estimate: the proxy copies by DMA
  memory_bandwidth: 160GB/s   # estimate
