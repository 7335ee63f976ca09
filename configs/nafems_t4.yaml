# NAFEMS benchmark T4: a plate that is heated on one edge and cooled by convection on two.
# The published temperature at the probe is 18.3 degrees C.
degree: 4

mesh:
  box:
    cells: [3, 5] # two entries make the problem 2D
    upper: [0.6, 1.0]
  refine: 3

materials:
  default: {conductivity: 52}

boundaries:
  ymin: {value: 100}
  xmin: {} # insulated; listed so that it is reported
  cooled:
    groups: [xmax, ymax]
    convection: {coefficient: 750, ambient: 0}

output:
  probes:
    target: [0.6, 0.2]
