# What shaped_cluster.sh builds. Nothing here is fitted.
extends: ideal
description: two bridges of four hosts and one trunk, all at 200 Mb/s, carrying TCP
nodes: 8
fabric:
  topology: fat_tree    # with one uplink a leaf, the way over the spine is the trunk
  hosts_per_leaf: 4
  uplinks_per_leaf: 1
  link: {bandwidth: 200Mb/s, latency: 10us}
nic:
  mtu: 1448B            # of a 1514 B frame
  header: 66B           # Ethernet, IP, and TCP with timestamps
  in_order: true
  rendezvous: read
  eager_limit: 65000B   # Open MPI's over TCP: 64 KiB, with its headers
library.openmpi.blocking_rendezvous: 0B  # only UCX keeps longer blocking sends eager
