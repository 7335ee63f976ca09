# A steel disk with a bore spins at 6,000 rpm. Meters, kilograms and pascals.
# The hoop stress at the bore is (3 + nu)/4 density omega^2 (b^2 + (1 - nu)/(3 + nu) a^2) = 231.46 MPa.
equation: elasticity
plane: stress
degree: 4
rotation: {rpm: 6000}

mesh:
  box: {cells: [6, 4], lower: [0.05, 0], upper: [0.3, pi/2]}
  transform: [x*cos(y), x*sin(y)] # a quarter of it

materials:
  default: {youngs_modulus: 210e9, poisson_ratio: 0.3, density: 7850}

boundaries:
  ymin: {displacement: [free, 0]}
  ymax: {displacement: [0, free]}

output:
  probes: {bore: [0.05, 0]}
