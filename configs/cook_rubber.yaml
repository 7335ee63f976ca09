# Cook's membrane of neo-Hookean rubber, with a shear modulus of 0.4225. Millimeters, newtons and megapascals.
# The published deflection at the probe, the middle of the loaded edge, is 14.74.
equation: elasticity
deformation: large
plane: strain
degree: 3

mesh:
  box: {cells: [8, 8]}
  transform: [48*x, 44*x + (44 - 28*x)*y]
  refine: 1

materials:
  default: {model: neo_hooke, youngs_modulus: 2*0.4225*1.3, poisson_ratio: 0.3}

boundaries:
  xmin: {displacement: [0, 0]}
  xmax: {force: [0, 1]}

output:
  probes:
    target: [48, 52]
