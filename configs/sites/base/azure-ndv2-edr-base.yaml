# The logs are of host buffers. They do not say which Open MPI ran, nor whether it used hcoll.
extends: dgx-1v
description: Azure ND40rs_v2, with 8 V100s and one EDR adapter
fabric:
  rail_optimized: false
  sharp: {enabled: false}
  multicast: {enabled: false}
node:
  nics: 1
  memory_bandwidth: 100GB/s   # estimate: 80% of six DDR4-2666 channels
