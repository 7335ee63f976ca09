# The bracket of bracket.yaml, loaded past yield and released. It stays bent, and keeps residual stresses.
# The history has the peak at t = 1. In millimeters, newtons and megapascals.
equation: elasticity
loading: {steps: 10, end: 2}
degree: 3
mesh:
  file: bracket.msh
  elements: tetrahedra
  refine_where: {where: x > 10 and x < 36 and z < 10} # where it yields
materials:
  steel:
    youngs_modulus: 210000
    poisson_ratio: 0.3
    yield_stress: 235 + 1500*plastic_strain
boundaries:
  bolts: {displacement: [0, 0, 0]}
  wall: {displacement: [0, free, free]}
  pin:
    force: [0, 0, "table(t, 0, 0, 1, -3500, 2, 0)"]
output:
  probes:
    tip: [80, 0, 4]
