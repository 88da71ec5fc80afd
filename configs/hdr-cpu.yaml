description: two-socket nodes with one ConnectX-6 each, on an HDR fat tree
fabric:
  topology: fat_tree
  radix: 40                   # datasheet
  link: {bandwidth: 200Gb/s}  # datasheet
  switch_latency: 130ns       # estimate
  sharp: {payload: 1KiB, streams: 1}  # datasheet: Quantum
node:
  sockets: 2
  memory_bandwidth: 160GB/s   # estimate: 80% of eight DDR4-3200 channels
  socket_link: {bandwidth: 64GB/s}  # estimate
  pcie: {bandwidth: 31.5GB/s}       # datasheet: gen4 x16
nic:
  latency: 130ns              # estimate: what is left of the measured 0.97 us for 8 B
  message_rate: 215M/s        # datasheet
