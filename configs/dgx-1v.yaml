extends: edr-cpu
description: 8 V100s in an NVLink cube mesh and 4 EDR adapters per node, on a fat tree
fabric:
  rail_optimized: true
node:
  gpus: 8
  nics: 4
  memory_bandwidth: 60GB/s    # estimate: 80% of four DDR4-2400 channels
  socket_link: {bandwidth: 30GB/s}  # estimate: two QPI links
  pcie: {switches: 4}         # estimate: two GPUs and one adapter under each
  nvlink:
    topology: pairs
    pairs: [0-1x2, 0-4x2, 1-3x2, 2-3x2, 2-6x2, 4-5x2, 5-7x2, 6-7x2,
            0-2, 0-3, 1-2, 1-5, 3-7, 4-6, 4-7, 5-6]
    latency: 300ns            # measured: what is left of a small ring's 0.6 us for a step
    bandwidth: 150GB/s        # datasheet: 6 links of 25 GB/s
gpu:
  memory: 32GiB               # datasheet: the larger model
  peak: {flops: 125Tflop/s, memory_bandwidth: 900GB/s}  # datasheet
  flops: 7Tflop/s             # estimate: 90% of the peak
  tensor_flops: 70Tflop/s     # estimate: nearly 60% of the peak
  sync_latency: 3us           # estimate: about as on the A100
  channel: {ll_bandwidth: 6GB/s, ll128_latency: 1.5us}  # estimate: likewise
  proxy_latency: 4us          # measured: nccl-tests on ABCI's V100s
  memory_bandwidth: 720GB/s   # estimate: 80% of the peak
library:
  nccl: {generation: volta}
