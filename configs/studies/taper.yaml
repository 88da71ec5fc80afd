# How many uplinks does a leaf need, and which routing makes the most of them? Prices are made up.
system: hdr-cpu
set:
  fabric.uplinks_per_leaf: [2, 5, 10, 20]
  fabric.routing: [dmodk, ecmp]
operations: [alltoall]
algorithms: [pairwise]
sizes: [1M, 16M]
nodes: 80
prices: {switch: 20000, cable: 500, adapter: 1000}
