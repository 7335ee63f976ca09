# A silicon die, 12 mm square, idles at 10 W and then bursts to 95 W for 20 ms. A map says where the power goes.
degree: 2

mesh:
  box: {cells: [12, 12, 2], upper: [12, 12, 0.5]}
  scale: 0.001

tables:
  floorplan: {file: chip_map.csv, interpolation: constant} # the centers of its tiles, in millimeters

materials:
  default:
    conductivity: 148 * (300 / (T + 273.15))^1.3
    density: 2330
    specific_heat: 705

boundaries:
  zmin:
    power: if(t > 0 and t < 0.02, 95, 10)
    distribution: floorplan(1000 * x, 1000 * y)
  zmax:
    convection: {coefficient: 2e4, ambient: 40} # the paste and the cooler

time: {end: 0.5, tolerance: 1e-3, initial: steady}

output:
  times: [0.02]
  probes:
    core: [0.0045, 0.0045, 0]
