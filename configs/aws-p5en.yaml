extends: dgx-h200
description: AWS p5en, with 8 H200s on NVSwitch and 16 EFA adapters of 200 Gb/s per node, on a fat tree
fabric:
  technology: efa
  rail_optimized: false       # estimate: AWS does not publish the fabric
  link: {bandwidth: 200Gb/s}  # datasheet
node:
  nics: 16                    # datasheet
nic:
  gpu_stripes: 2              # datasheet: aws-ofi-nccl
