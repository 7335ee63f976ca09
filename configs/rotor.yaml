# One of the eight sectors of a rotor, whose rim has swept lobes. No mirror maps it onto itself, so its sides cannot
# slide: they are joined by a rotation. Meters, kilograms and pascals.
equation: elasticity
degree: 3
rotation: {rpm: 12000, axis: [0, 0, 1]}

define:
  radius: 0.04 + x*(0.1 + 0.012*sin(8*y))
  angle: y + 0.25*x

mesh:
  box: {cells: [8, 8, 2], upper: [1, pi/4, 0.02], periodic: [y]}
  transform: [radius*cos(angle), radius*sin(angle), z*(1 - 0.5*x)]

materials:
  default: {youngs_modulus: 114e9, poisson_ratio: 0.34, density: 4430}

boundaries:
  zmin: {displacement: [free, free, 0]} # the rotor's middle plane
  xmin: {spring: {normal: 0, tangential: 1e9}} # the shaft lets the bore grow, and keeps it from turning

output:
  probes: {bore: [0.04, 0, 0]}
