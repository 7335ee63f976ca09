# NAFEMS benchmark T2: a slab that is held at 1000 K on one side, and radiates from the other.
# That side is then at 927.0076 K.
degree: 2
temperature_unit: kelvin
stefan_boltzmann: 5.67e-8

mesh:
  box: {cells: [10, 1], upper: [0.1, 0.01]}

materials:
  default: {conductivity: 55.6}

boundaries:
  xmin: {value: 1000}
  xmax:
    radiation: {emissivity: 0.98, ambient: 300}
