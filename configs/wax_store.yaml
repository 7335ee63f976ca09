# A slab of wax, 10 mm thick, takes up heat from a plate at 70 degrees C, and melts between 55 and 57.
# The liquid is taken to stay at rest.
degree: 2

mesh:
  box: {cells: [40, 1], upper: [0.01, 0.001]}

materials:
  default:
    conductivity: 0.2
    capacity: 2e6
    latent_heat: {amount: 1.8e8, from: 55, to: 57}

boundaries:
  xmin:
    convection: {coefficient: 500, ambient: 70}

time: {end: 5400, tolerance: 1e-3, initial: 20}

output:
  times: [600, 1800, 3600]
  probes:
    middle: [0.005, 0]
    back: [0.01, 0]
