equation: elasticity
degree: 2
mesh: {box: {cells: [2, 1, 1]}, elements: tetrahedra}
materials:
  default: {youngs_modulus: 1, poisson_ratio: 0.3, body_force: [0, 0.3*z, x*y - 1]}
boundaries:
  xmin: {displacement: [0, 0, 0]}
adapt: {cycles: 2}
