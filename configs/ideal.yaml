description: the textbook machine, where only cables cost time
nodes: 8
fabric:
  topology: star
  link: {bandwidth: 100Gb/s, latency: 1us}
  switch_latency: 0ns
  adaptive_efficiency: 100%
  sharp: {enabled: false, latency: 0ns, efficiency: 100%}
  multicast: {enabled: false, header: 0B}
node:
  gpudirect_latency: 0ns
  memory_bandwidth: unlimited
  socket_link: {bandwidth: unlimited, latency: 0ns}
  pcie:
    bandwidth: unlimited
    efficiency: 100%
    latency: 0ns
    root: {read_bandwidth: unlimited, write_bandwidth: unlimited}
  nvlink:
    bandwidth: unlimited
    efficiency: 100%
    latency: 0ns
    to_socket: {bandwidth: unlimited}
    nvls: {efficiency: 100%, chunk: 0B}
nic:
  latency: 0ns
  message_rate: unlimited
  header: 0B
  fetch_latency: 0ns
  eager_limit: 0B
  rendezvous: instant
  in_order: false
  store_and_forward: false
  context_cache: {entries: unlimited, miss_time: 0ns, miss_latency: 0ns}
  queue_pair: {setup: 0ns}
  xrc: {header: 0B}
  ud: {header: 0B, packet_overhead: 0ns, window: unlimited}
  dc: {header: 0B, latency: 0ns, initiators: unlimited, reconnect: 0ns}
  registration: {latency: 0ns, bandwidth: unlimited, lookup: 0ns}
  odp: {fault: 0ns, bandwidth: unlimited, retry: 0ns}
  umr: {setup: 0ns, block_time: 0ns}
  core_direct: {enabled: false, step: 0ns}
host:
  flops: 1Gflop/s
  send_overhead: 0ns
  recv_overhead: 0ns
  rendezvous_overhead: 0ns
  copy_bandwidth: unlimited
  reduce_bandwidth: unlimited
  cache_size: unlimited
  uncached_bandwidth: unlimited
  pack: {bandwidth: unlimited, block_time: 0ns}
  shared_memory: {latency: 0ns, overhead: 0ns, bandwidth: unlimited, eager_limit: 0B}
gpu:
  efficiency: {overlap: 100%, half_width: 0}
  flops: 1Gflop/s
  tensor_flops: 1Gflop/s
  launch_latency: 0ns
  queued_launch_latency: 0ns
  memcpy: {latency: 0ns, pageable_bandwidth: unlimited}
  message_overhead: 0ns
  sync_latency: 0ns
  proxy_latency: 0ns
  flush_latency: 0ns
  staging_latency: 0ns
  gdrcopy: {limit: 0B}
  eager_limit: 0B
  memory_bandwidth: unlimited
  channel:
    setup: 0ns
    copy_latency: 0ns
    ll_latency: 0ns
    ll128_latency: 0ns
    bandwidth: unlimited
    ll_bandwidth: unlimited
    ll_remote_bandwidth: unlimited
library:
  mpi: {copy_overhead: 0ns, fresh_bandwidth: unlimited}
