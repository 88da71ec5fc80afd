# What EPCC states. Its MPI, HPE's MPT, has no profile, so calibrate chooses one.
extends: edr-cpu
description: Cirrus, with 36 Broadwell cores and one FDR adapter, on a hypercube
fabric:
  topology: hypercube
  hosts_per_switch: 9         # estimate: SGI's ICE blades
  link: {bandwidth: FDR}      # datasheet
  switch_latency: 200ns       # estimate: SwitchX
  sharp: {enabled: false}
  multicast: {enabled: false}
node:
  memory_bandwidth: 60GB/s    # estimate: 80% of four DDR4-2400 channels
  socket_link: {bandwidth: 30GB/s}  # estimate: two QPI links
  pcie: {bandwidth: 7.88GB/s}       # datasheet: gen3 x8
nic:
  transport: rc               # whichever profile is chosen
  message_rate: 35M/s         # estimate: ConnectX-3
