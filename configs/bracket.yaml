# A steel bracket on a wall, with a load on its pin. bracket.geo makes the mesh; docs/elasticity.md walks through it.
# In millimeters, newtons and megapascals.
equation: elasticity
degree: 4
mesh:
  file: bracket.msh
  elements: tetrahedra
materials:
  steel:
    youngs_modulus: 210000
    poisson_ratio: 0.3
boundaries:
  bolts: {displacement: [0, 0, 0]}
  wall: {displacement: [0, free, free]}   # it may slide on the wall, but not leave it
  pin: {force: [0, 0, -1000]}
output:
  probes:
    tip: [80, 0, 4]
    top: [35, 0, 8]
