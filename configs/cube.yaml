# A steel cube that is clamped on one side and sheared on the opposite one: the elastic case of docs/performance.md.
equation: elasticity
degree: 4

mesh:
  box: {cells: [2, 2, 2]}
  refine: 2

materials:
  default: {youngs_modulus: 210e9, poisson_ratio: 0.3}

boundaries:
  xmin: {displacement: [0, 0, 0]}
  xmax: {traction: [0, 0, 1e6]}

output:
  field: false
