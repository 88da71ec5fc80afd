# Llama 3.1 70B on 64 GPUs, laid out as in NVIDIA's published benchmark.
training:
  model: llama3.1-70b
  batch: 128  # sequences in a step
  tensor_parallel: 4
  context_parallel: 2
  data_parallel: 2
  pipeline_parallel: 4
  virtual_stages: 5
  shard_optimizer: true
