# Cook's membrane: a tapered panel, clamped on the left and sheared on the right.
# The published deflection at the probe, the middle of the loaded edge, is 23.96. That is the linear theory's figure, and
# the run warns that a real panel would be far beyond that theory; see cook_rubber.yaml.
equation: elasticity
plane: stress
degree: 3

mesh:
  box: {cells: [8, 8]}
  transform: [48*x, 44*x + (44 - 28*x)*y]
  refine: 2

materials:
  default: {youngs_modulus: 1, poisson_ratio: 1/3}

boundaries:
  xmin: {displacement: [0, 0]}
  xmax: {force: [0, 1]}

output:
  probes:
    target: [48, 52]
