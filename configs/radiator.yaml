# A panel in a vacuum, 300 mm square and 2 mm thick, sheds the 40 W of a box that is bolted to its middle.
# Only radiation cools it. The mesh is a quarter of the panel.
degree: 3
temperature_unit: celsius

mesh:
  box: {cells: [12, 12, 1], upper: [0.15, 0.15, 0.002]}

materials:
  default: {conductivity: 150 + 0.1 * T}

boundaries:
  box:
    where: z == 0 and x < 0.025 and y < 0.025
    power: 40 / 4
  zmax:
    radiation: {emissivity: 0.85, ambient: -270}
