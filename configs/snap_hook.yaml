# The tapered arm of a plastic snap hook, whose end is pushed aside by about 6 mm as it engages.
# The history is its spring curve. Millimeters, newtons and megapascals.
equation: elasticity
deformation: large
degree: 3

mesh:
  box: {cells: [20, 4, 1]}
  transform: [25*x, 5*y, (z - 0.5)*(2 - x)]

materials:
  default: {youngs_modulus: 2300, poisson_ratio: 0.37}

boundaries:
  xmin: {displacement: [0, 0, 0]}
  xmax: {force: [0, 0, -6]}

output:
  probes: {tip: [25, 2.5, 0]}
