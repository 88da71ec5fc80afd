# What does a stencil code gain from faster cables, wherever the scheduler puts it?
system: hdr-cpu
set:
  fabric.link.bandwidth: [50Gb/s, 100Gb/s, 200Gb/s]
workloads: [../../traces/samples/halo.yaml]
placement: random
seeds: "1:3"
