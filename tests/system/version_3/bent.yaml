equation: elasticity
deformation: large
loading: {steps: 3, end: 1}
plane: strain
mesh: {box: {cells: [4, 1], upper: [1, 0.1]}}
materials:
  default: {youngs_modulus: 2000, poisson_ratio: 0.3, yield_stress: 20 + 400*plastic_strain}
boundaries:
  xmin: {displacement: [0, 0]}
  xmax: {force: [0, "-0.1*min(t, 2 - t)"]}
