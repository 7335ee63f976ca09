# A quarter of Scordelis and Lo's roof, a thin shell under its own weight. The middle of its long side sinks by 0.3015.
# The summary's `preconditioner` tells whether multigrid or the direct solver was expected to be faster.
equation: elasticity
degree: 3
define:
  angle: 40*pi/180
  r: 25 + 0.25*(z - 0.5)
mesh:
  box: {cells: [8, 8, 1], upper: [25, 1, 1]}
  transform: [x, r*sin(angle*y), r*cos(angle*y)]
materials:
  default: {youngs_modulus: 4.32e8, poisson_ratio: 0, body_force: [0, 0, -360]}
boundaries:
  xmin: {displacement: [0, free, free]}   # a plane of symmetry
  ymin: {displacement: [free, 0, free]}   # the other one, along the crown
  xmax: {displacement: [free, 0, 0]}      # the end wall
output:
  field: compact
  probes: {edge: [0, 25*sin(angle), 25*cos(angle)]}
