# NAFEMS benchmark LE11: a sphere, a taper and a cylinder, at the temperature r + z, between two flat plates.
# The axial stress on the inside of the base is -106.0 MPa. The published target is -105.
equation: elasticity
plane: axisymmetric
degree: 5

define:
  c: sqrt(1/2)
  # The box's y counts the three pieces.
  s: min(y, 1)
  inner_r: cos(s*pi/4)
  inner_z: sin(s*pi/4) + table(y, 1, 0, 2, 0.69, 3, 1.09)
  angle: s*asin(c/1.4)
  outer_r: 1.4*cos(angle) + table(y, 1, 0, 2, 1 - sqrt(1.46))
  outer_z: 1.4*sin(angle) + table(y, 1, 0, 2, 0.69, 3, 1.09)

mesh:
  box: {cells: [4, 12], upper: [1, 3]}
  transform: [inner_r + x*(outer_r - inner_r), inner_z + x*(outer_z - inner_z)]

materials:
  default: {youngs_modulus: 210e9, poisson_ratio: 0.3, thermal_expansion: 2.3e-4, temperature_change: x + y}

boundaries:
  plates: {groups: [ymin, ymax], displacement: [free, 0]}

output:
  probes: {target: [1, 0]}
