# A steel bar, 40 mm thick and 100 mm long, is quenched in oil from 850 degrees C.
# The mesh is half of its section: x is the radius, and y runs along the axis from the middle.
# The two tables are made up, in the shape that such data have.
plane: axisymmetric
degree: 3

mesh:
  box: {cells: [6, 10], upper: [1, 1]}
  transform: [0.02 * x * (1.7 - 0.7 * x), 0.05 * y] # thinner cells at the surface

tables:
  steel_conductivity: {file: quench_steel.csv}
  oil: {file: quench_oil.csv} # boiling is fiercest at 500 degrees

materials:
  default:
    conductivity: steel_conductivity(T)
    density: 7850
    specific_heat: 450 + 0.28 * T

boundaries:
  skin:
    groups: [xmax, ymax]
    convection: {coefficient: oil(T), ambient: 60}

time: {end: 300, tolerance: 1e-3, initial: 850}

output:
  times: [5, 15, 30, 60]
  probes:
    core: [0, 0]
    surface: [0.02, 0]
