# -laplace(u) + 10 / (0.05 + 2 |x|^2) u = 1 in the unit cube, with u = 0 on its boundary.
# This is the problem of deal.II's tutorial step-64, which publishes:
#
#   refine   DoFs      L2 norm     iterations
#   0        343       0.0205439   27
#   1        2,197     0.0205269   60
#   2        15,625    0.0205261   114
#   3        117,649   0.0205261   227
#
# Try another row with --set mesh.refine=1.
degree: 3

define:
  r2: x^2 + y^2 + z^2

mesh:
  box:
    cells: [2, 2, 2]
  refine: 3

materials:
  default:
    conductivity: 1
    reaction: 10 / (0.05 + 2*r2)
    source: 1

boundaries:
  default: {value: 0}

solver:
  tolerance: 1e-12
  preconditioner: none # as published; leave this line out for a faster solve

output:
  probes:
    center: [0.5, 0.5, 0.5]
