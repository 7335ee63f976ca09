# A waisted rubber mount between two bonded plates, pressed down by a quarter of its height.
# The force on ymax in history.csv is its spring curve. Millimeters, newtons and megapascals.
equation: elasticity
deformation: large
plane: axisymmetric
degree: 4

mesh:
  box: {cells: [6, 10]}
  transform: [x*(20 - 6*sin(pi*y)), 30*y]

materials:
  default: {model: neo_hooke, youngs_modulus: 3, poisson_ratio: 0.49}

boundaries:
  ymin: {displacement: [0, 0]}
  ymax: {displacement: [0, -7.5]}

output:
  probes: {waist: [14, 15]}
