# A circuit board of 100 x 80 x 1.6 mm under a chip of 2 W. Two planes of copper, 35 micrometers thick, spread the heat.
# Its cells are up to 140 times as long as they are thick, and multigrid smooths along lines through the layers.
degree: 3
mesh:
  box: {cells: [20, 16, 5], upper: [0.1, 0.08, 5]}
  # Along z, the box counts the five layers. The table gives their heights.
  transform: [x, y, "table(z, 0, 0, 1, 0.2e-3, 2, 0.235e-3, 3, 1.365e-3, 4, 1.4e-3, 5, 1.6e-3)"]
  geometry_degree: 1
  refine: 1
materials:
  default: {conductivity: [0.8, 0.8, 0.3]}
  copper: {where: abs(abs(z - 0.8e-3) - 0.5825e-3) < 0.0175e-3, conductivity: 390}
boundaries:
  chip: {where: z > 1.599e-3 and abs(x - 0.05) < 0.01 and abs(y - 0.04) < 0.01, power: 2}
  default: {convection: {coefficient: 10, ambient: 25}}
output:
  field: surface
  probes: {chip: [0.05, 0.04, 0.0016]}
