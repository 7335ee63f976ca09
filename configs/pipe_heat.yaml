# A pipe with radii of 1 and 2, at 100 inside and 0 outside. The mesh is its wall: x is the radius.
# At a radius of 1.5 it is at 41.504, and 906.47 flows through this length of 1.
plane: axisymmetric
degree: 4

mesh:
  box: {cells: [4, 1], lower: [1, 0], upper: [2, 1]}

materials:
  default: {conductivity: 1}

boundaries:
  xmin: {value: 100}
  xmax: {value: 0}

output:
  probes: {middle: [1.5, 0.5]}
