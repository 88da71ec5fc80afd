training: {model: llama3.1-70b, batch: 4096, tensor_parallel: 4, context_parallel: 2, pipeline_parallel: 4, virtual_stages: 5, data_parallel: 64, shard_optimizer: true}
