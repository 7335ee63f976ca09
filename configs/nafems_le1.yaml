# NAFEMS benchmark LE1: a quarter of an elliptic membrane with an elliptic hole, pulled at its outer edge.
# In millimeters and megapascals. The published stress yy at the probe is 92.7.
equation: elasticity
plane: stress
degree: 4

mesh:
  box: {cells: [2, 4]} # x runs from the hole to the outer edge, and y around
  transform:
    - (2000 + 1250*x) * cos(pi/2*y)
    - (1000 + 1750*x) * sin(pi/2*y)
  refine: 3

materials:
  default: {youngs_modulus: 210000, poisson_ratio: 0.3}

boundaries:
  ymin: {displacement: [free, 0]} # the two lines of symmetry
  ymax: {displacement: [0, free]}
  xmax: {pressure: -10}

output:
  probes:
    target: [2000, 0]
