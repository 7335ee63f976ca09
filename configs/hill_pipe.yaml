# Hill's pipe: a thick wall of steel without hardening, in plane strain. Millimeters and megapascals.
# At this pressure the outside has moved by about 0.1351. The pipe collapses at 192.09.
equation: elasticity
plane: axisymmetric
degree: 3

mesh:
  box: {cells: [16, 1], lower: [100, 0], upper: [200, 10]}

materials:
  default: {youngs_modulus: 210000, poisson_ratio: 0.3, yield_stress: 240}

boundaries:
  xmin: {pressure: 172.99}
  ends: {groups: [ymin, ymax], displacement: [free, 0]}

output:
  probes: {outside: [200, 5]}
