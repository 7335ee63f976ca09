# NAFEMS GNL5: a cantilever under nine times its buckling load, with a slight push to the side. Meters and pascals.
# Its tip swings out to y = -2.58, and ends behind the wall, having moved by about (-5.04, -1.36).
equation: elasticity
deformation: large
loading: {steps: 50}
degree: 3

mesh:
  box: {cells: [16, 1, 1], lower: [0, -0.05, -0.05], upper: [3.2, 0.05, 0.05]}

materials:
  default: {youngs_modulus: 210e9, poisson_ratio: 0}

boundaries:
  xmin: {displacement: [0, 0, 0]}
  xmax: {force: [-3.844e6, -3.844e3, 0]}

output:
  probes: {tip: [3.2, 0, 0]}
