# Euler's column: a slender bar, clamped at its foot, under a load of 1 N. Meters and pascals.
# It buckles at 411.23 N, in either of two directions.
equation: elasticity
degree: 3
buckling: {count: 2}

mesh:
  box: {cells: [1, 1, 20], upper: [0.01, 0.01, 1]}

materials:
  default: {youngs_modulus: 200e9, poisson_ratio: 0}

boundaries:
  zmin: {displacement: [0, 0, 0]}
  zmax: {force: [0, 0, -1]}
