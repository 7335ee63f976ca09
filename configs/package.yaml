# A chip package warps as it works: a silicon die on an organic substrate, under a copper lid. It is flat at 25 degrees C.
# The mesh is a quarter of it, in meters, watts and pascals.
equation: thermoelasticity
reference_temperature: 25
degree: 3

mesh:
  box:
    cells: [10, 10, 4]
    upper: [10, 10, 2]
    remove: z > 1 and max(x, y) > if(z < 1.5, 5, 8)
  scale: 0.001

materials:
  die:
    where: z > 0.001 and z < 0.0015
    conductivity: 130
    power: 8 / 4
    youngs_modulus: 130e9
    poisson_ratio: 0.28
    thermal_expansion: 2.6e-6
  lid:
    where: z > 0.0015
    conductivity: 390
    youngs_modulus: 117e9
    poisson_ratio: 0.34
    thermal_expansion: 17e-6
  default:
    conductivity: [15, 15, 1]
    youngs_modulus: 24e9 - 4e7*(T - 25)
    poisson_ratio: 0.2
    thermal_expansion: 16e-6

joints:
  paste: {between: [die, lid], conductance: 2e4}

boundaries:
  zmax: {convection: {coefficient: 1500, ambient: 35}} # the cooler on the lid
  xmin: {displacement: [0, free, free]}
  ymin: {displacement: [free, 0, free]}
  middle: {where: z == 0 and x < 0.001 and y < 0.001, displacement: [free, free, 0]}

output:
  probes: {corner: [0.01, 0.01, 0]}
  derive: {warpage_in_microns: 1e6 * structural.probes.corner.value.z}
