# A welded frame of three parts, whose meshes do not match. A load hangs beside the end of its arm.
# Millimeters, newtons and megapascals. frame.geo made the mesh.
equation: elasticity
degree: 3

mesh: {file: frame.msh, elements: tetrahedra}

materials:
  default: {youngs_modulus: 210e3, poisson_ratio: 0.3}

joints:
  base_weld: {between: [foot, post], at: [0, 0, 0]}
  arm_weld: {between: [post, arm], at: [20, 0, 165]}

boundaries:
  floor: {where: z < -11.9, displacement: [0, 0, 0]}
  hook: {where: x > 199.9, force: [0, 0, -400], at: [200, 40, 165]}

output:
  probes: {tip: [200, 0, 180]}
