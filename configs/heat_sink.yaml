# A processor's cooler under a fan. heat_sink.geo makes the mesh and names its groups; docs/meshes.md walks through it.
degree: 4
mesh:
  file: heat_sink.msh
  elements: tetrahedra
  scale: 0.001                     # the file is in millimeters
materials:
  copper: {conductivity: 390}      # W/(m K)
  aluminum: {conductivity: 200}
boundaries:
  base: {power: 65}                # W, from the processor
  air: {convection: {coefficient: 90, ambient: 25}}   # W/(m2 K), degrees Celsius
output:
  probes: {die: [0, 0, 0]}
