# What EPCC's job scripts state. They do not say whether Open MPI used hcoll.
extends: edr-cpu
description: Fulhame, with 64 ThunderX2 cores and one EDR adapter, over UD
fabric:
  sharp: {enabled: false}
node:
  memory_bandwidth: 120GB/s   # estimate: 70% of eight DDR4-2666 channels
nic:
  transport: ud
library:
  openmpi: {version: 4.0}
