# One step of a mixture-of-experts model on 1024 GPUs.
training:
  layers: 8
  hidden: 8192
  sequence: 4096
  batch: 256  # sequences in a step
  experts: 64
  top_k: 2
  tensor_parallel: 2
  data_parallel: 256
  expert_parallel: 8
  pipeline_parallel: 2
