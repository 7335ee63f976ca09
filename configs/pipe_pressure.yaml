# Lamé's pipe, with radii of 1 and 2, under a pressure of 100. Its ends are held, so it is in plane strain.
# The bore widens by 9.0794e-4. The hoop stress, zz, is 166.67 there.
equation: elasticity
plane: axisymmetric
degree: 4

mesh:
  box: {cells: [6, 1], lower: [1, 0], upper: [2, 0.25]}

materials:
  default: {youngs_modulus: 210000, poisson_ratio: 0.3}

boundaries:
  xmin: {pressure: 100}
  ends: {groups: [ymin, ymax], displacement: [free, 0]}

output:
  probes: {bore: [1, 0.1]}
