# InfiniBand or Ethernet for 4096 GPUs? On rails or not, and how tapered?
system: [dgx-h100, h100-roce, h100-roce-sprayed]
set:
  fabric.rail_optimized: [true, false]
  fabric.taper: [1, 3]
operations: [allreduce, bisection]
library: nccl
sizes: 128M
nodes: 512
# Made up. An InfiniBand switch has 64 ports here, and an Ethernet switch 128.
prices:
  infiniband: {switch: 30000, cable: 1200, adapter: 1500}
  roce: {switch: 45000, cable: 1200, adapter: 1300}
