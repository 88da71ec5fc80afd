# Which transport serves an alltoall as the job grows?
system: hdr-cpu
set:
  nic.transport: [rc, ud, dc]
operations: [alltoall]
algorithms: [pairwise]
sizes: 64K
nodes: "2:32"
ranks_per_node: 16
