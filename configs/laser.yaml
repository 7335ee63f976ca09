# A laser's spot circles over a steel plate that air cools. In meters, seconds and degrees C.
degree: 4

define:
  angle: 2*pi*t/20
  spot: exp(-((x - 0.025*cos(angle))^2 + (y - 0.025*sin(angle))^2 + (z - 0.02)^2) / 0.005^2)

mesh:
  box: {cells: [4, 4, 1], lower: [-0.04, -0.04, 0], upper: [0.04, 0.04, 0.02]}
  refine: 2

materials:
  default: {conductivity: 45, capacity: 3.6e6, source: 1e9 * spot}

boundaries:
  zmin: {value: 20}
  zmax: {convection: {coefficient: 30, ambient: 20}}

time: {end: 20, step: 0.1, initial: 20}

output:
  probes:
    east: [0.025, 0, 0.02]
    north: [0, 0.025, 0.02]
