equation: thermoelasticity
plane: strain
reference_temperature: 20
temperature_unit: celsius
gravity: [0, -9.81]
rotation: {rpm: 30, through: [1, 0]}
mesh: {box: {cells: [2, 2]}}
materials:
  default:
    conductivity: 1 + T/100
    density: 2
    specific_heat: 3
    latent_heat: {amount: 5, from: 30, to: 31}
    youngs_modulus: 100 - T/10
    poisson_ratio: 0.3
    thermal_expansion: 1e-5
boundaries:
  xmin: {slide: true, radiation: {emissivity: 0.8, ambient: 20}}
  ymin: {spring: {normal: 5, tangential: 1}, power: 3, distribution: x}
  xmax: {force: [1, 0], at: [2, 0], moment: 1}
time: {end: 1, tolerance: 1e-3, initial: steady}
output: {times: [0.5], derive: {ratio: structural.max.value / thermal.max.value}}
