# Two stencil codes whose nodes alternate, so that they share the uplinks.
placement: interleaved
jobs:
  weather:
    halo: {grid: [4, 4, 4], cells: 256, steps: 5, bytes_per_cell: 40}
  solver:
    halo: {grid: [8, 4, 2], cells: 64, steps: 200}
