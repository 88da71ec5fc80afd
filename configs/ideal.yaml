description: the textbook machine, where only cables cost time
nodes: 8
fabric:
  topology: star
  link: {bandwidth: 100Gb/s, latency: 1us}
  switch_latency: 0ns
node:
  memory_bandwidth: unlimited
  socket_link: {bandwidth: unlimited, latency: 0ns}
  pcie: {bandwidth: unlimited, efficiency: 100%, latency: 0ns}
  nvlink: {bandwidth: unlimited, efficiency: 100%, latency: 0ns}
nic:
  latency: 0ns
  message_rate: unlimited
  header: 0B
  fetch_latency: 0ns
  eager_limit: 0B
  rendezvous: instant
  in_order: false
host:
  send_overhead: 0ns
  recv_overhead: 0ns
  rendezvous_overhead: 0ns
  copy_bandwidth: unlimited
  reduce_bandwidth: unlimited
  shared_memory: {latency: 0ns, eager_limit: 0B}
gpu:
  launch_latency: 0ns
  message_overhead: 0ns
  sync_latency: 0ns
  proxy_latency: 0ns
  staging_latency: 0ns
  eager_limit: 0B
  memory_bandwidth: unlimited
