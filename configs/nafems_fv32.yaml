# NAFEMS FV32: a tapered steel membrane, clamped at its wide end, vibrates in its plane. Meters, kilograms and pascals.
# The frequencies are 44.617, 130.01, 162.69, 245.99, 379.72 and 391.40 Hz.
equation: elasticity
plane: stress
degree: 4
modes: {count: 6}

mesh:
  box: {cells: [16, 8], lower: [0, -1], upper: [10, 1]}
  transform: [x, y*(2.5 - 0.2*x)]

materials:
  default: {youngs_modulus: 200e9, poisson_ratio: 0.3, density: 8000}

boundaries:
  xmin: {displacement: [0, 0]}
