# A steel bracket from its STEP file, with a load on its pin. docs/tutorial-bracket.md walks through it.
# In millimeters, newtons and megapascals.
equation: elasticity
degree: 4
mesh: {cad: bracket.step}
materials:
  default: {youngs_modulus: 210000, poisson_ratio: 0.3}
boundaries:
  bolts: {near: [[4, -10, 45], [4, 10, 45]], displacement: [0, 0, 0]}
  wall: {near: [0, 0, 20], displacement: [0, free, free]}
  pin: {near: [65, 0, 4], force: [0, 0, -1000]}
output:
  probes: {tip: [80, 0, 4]}
  lines:
    arm: {from: [35, 0, 0], to: [35, 0, 8]}
  derive:
    safety: 235 / peak_stress.value
