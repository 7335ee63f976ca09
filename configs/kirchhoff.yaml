# A wall whose conductivity rises with its temperature. Kirchhoff's transformation gives the exact solution.
# The heat flux is 1.5.
degree: 4

mesh:
  box: {cells: [8, 1]}

materials:
  default: {conductivity: 1 + T}

boundaries:
  xmin: {value: 0}
  xmax: {value: 1}

exact: sqrt(1 + 3*x) - 1

output:
  probes: {middle: [0.5, 0]}
