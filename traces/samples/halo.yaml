# Ten steps of a stencil code on 64 ranks.
halo:
  grid: [4, 4, 4]
  cells: [128, 128, 128]  # of each rank
  steps: 10
  flops_per_cell: 8
