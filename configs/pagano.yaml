# Pagano's plate: four plies at 0, 90, 90 and 0 degrees, ten times as wide as thick, under a sine load.
# The mesh is a quarter of it. Its center sinks by 0.0073698, and the top there has a stress of 0.55861.
equation: elasticity
degree: 4

mesh:
  box: {cells: [3, 3, 4], upper: [5, 5, 1]}

materials:
  default:
    youngs_modulus: [2500, 100, 100]
    poisson_ratio: [0.25, 0.25, 0.25]
    shear_modulus: [50, 50, 20]
  crossed:
    where: abs(z - 0.5) < 0.25
    axes: [[0, 1, 0], [-1, 0, 0]]

boundaries:
  xmin: {displacement: [free, 0, 0]}
  ymin: {displacement: [0, free, 0]}
  xmax: {displacement: [0, free, free]}
  ymax: {displacement: [free, 0, free]}
  zmax: {pressure: 0.01 * sin(pi*x/10) * sin(pi*y/10)}

output:
  probes:
    center: [5, 5, 0.5]
    top: [5, 5, 1]
