# How many uplinks does a leaf need, and which routing makes the most of them?
system: hdr-cpu
set:
  fabric.uplinks_per_leaf: [2, 5, 10, 20]
  fabric.routing: [dmodk, ecmp]
operations: [alltoall]
algorithms: [pairwise]
sizes: [1M, 16M]
nodes: 80
# Made up.
prices: {switch: 15000, cable: 700, adapter: 1000}
