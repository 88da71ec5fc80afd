# Which layout trains Llama 3.1 70B fastest on 64 GPUs, and does a slower network change that?
system: dgx-h100
library: nccl
set:
  fabric.link.bandwidth: [100Gb/s, 400Gb/s]
workloads: [../../traces/samples/llama.yaml]
nodes: 8
training:
  tensor_parallel: [2, 4, 8]
  context_parallel: [1, 2]
  pipeline_parallel: [2, 4, 8]
