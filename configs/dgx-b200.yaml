extends: dgx-h100
description: 8 B200s on NVSwitch and 8 NDR adapters per node, on a rail-optimised fat tree
node:
  nvlink:
    bandwidth: 900GB/s        # datasheet: 18 links of 50 GB/s
    efficiency: 76%           # measured: a ring's bus bandwidth is 682 GB/s
    latency: 1.05us           # measured: what is left of a small ring's 1.35 us for a step
    nvls: {efficiency: 84%}   # measured: a bus bandwidth of 838 GB/s
gpu:
  memory: 180GiB              # datasheet
  peak: {flops: 2250Tflop/s, fp8_flops: 4500Tflop/s, memory_bandwidth: 8TB/s}  # datasheet
  efficiency: {products: 63%}  # measured: fitted to training steps on GB200s
  flops: 35Tflop/s            # estimate: nearly 90% of the peak
  tensor_flops: 1125Tflop/s   # estimate: half of the dense peak
  memory_bandwidth: 6.4TB/s   # estimate: 80% of the peak
library:
  nccl: {generation: blackwell}
