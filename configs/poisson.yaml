# The solver's benchmark: Poisson's equation on a box of cubes. With --set mesh.refine=6 it has 128 x 128 x 64 cells and
# 68 million unknowns; docs/performance.md has its timings.
degree: 4

mesh:
  box: {cells: [2, 2, 1], upper: [1, 1, 0.5]}
  refine: 3

materials:
  default: {source: 1}

boundaries:
  default: {value: 0}

solver:
  tolerance: 1e-9

output:
  field: false
