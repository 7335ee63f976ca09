equation: elasticity
degree: 1
mesh: {box: {cells: [2, 2, 2]}}
materials:
  default: {youngs_modulus: 1, poisson_ratio: 0.3, body_force: [0, 0.3*z, x*y - 1]}
boundaries:
  xmin: {displacement: [0, 0, 0]}
adapt: {cycles: 2}
