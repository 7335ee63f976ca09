# NAFEMS FV42: the radial modes of a thick hollow sphere of steel, from a narrow sector whose sides slide.
# Meters, kilograms and pascals. The frequencies are 369.943, 838.033, 1451.192 and 2116.956 Hz.
equation: elasticity
degree: 4
modes: {count: 4}

mesh:
  box: {cells: [6, 1, 1], lower: [1.8, -0.04, -0.04], upper: [6, 0.04, 0.04]}
  transform: [x/sqrt(1 + y^2 + z^2), x*y/sqrt(1 + y^2 + z^2), x*z/sqrt(1 + y^2 + z^2)]

materials:
  default: {youngs_modulus: 200e9, poisson_ratio: 0.3, density: 8000}

boundaries:
  sides: {groups: [ymin, ymax, zmin, zmax], slide: true}
