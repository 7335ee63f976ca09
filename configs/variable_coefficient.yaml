# The problem of deal.II's step-37: a conductivity that falls by a factor of 120 across the unit cube. Multigrid needs
# about as many iterations whatever mesh.refine and degree are.
degree: 2

mesh:
  box: {cells: [1, 1, 1]}
  refine: 4

materials:
  default:
    conductivity: 1 / (0.05 + 2*(x^2 + y^2 + z^2))
    source: 1

boundaries:
  default: {value: 0}

solver:
  tolerance: 1e-10
