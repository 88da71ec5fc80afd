# What AWS and the study's container state. AWS does not publish the fabric.
extends: hdr-cpu
description: AWS hpc6a.48xlarge, with 96 Milan cores and one EFA adapter of 100 Gb/s
fabric:
  technology: efa
  radix: 128                  # estimate: a switch of 12.8 Tb/s
  link: {bandwidth: 100Gb/s}  # datasheet
nic:
  latency: 14us               # estimate: older adapters take 15 to 20 us in all
  message_rate: 5M/s          # estimate
  in_order: false             # datasheet: SRD is unordered
  read_bandwidth: 6GB/s       # estimate: one message cannot fill the adapter
  eager_limit: 64KiB          # datasheet: libfabric's largest medium message
host:
  send_overhead: 500ns        # estimate: the provider matches and reorders in software
  recv_overhead: 500ns        # estimate: likewise
library:
  mpi: {name: openmpi}
  openmpi:
    blocking_rendezvous: 0B   # datasheet: a habit of UCX, which is not in use
    exchange_in_turn: false
