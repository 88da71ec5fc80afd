training: {model: llama3.1-405b, batch: 2048, tensor_parallel: 8, pipeline_parallel: 16, virtual_stages: 8, data_parallel: 128, shard_optimizer: true}
