# Lamé's pipe, as a sector of 30 degrees whose cut sides slide. Its radii are 1 and 2, and its pressure 100.
# The bore widens by 9.0794e-4.
equation: elasticity
plane: strain
degree: 4

mesh:
  box: {cells: [6, 2], lower: [1, 0], upper: [2, pi/6]}
  transform: [x*cos(y), x*sin(y)]

materials:
  default: {youngs_modulus: 210000, poisson_ratio: 0.3}

boundaries:
  xmin: {pressure: 100}
  cuts: {groups: [ymin, ymax], slide: true}

output:
  probes: {bore: [1, 0]}
