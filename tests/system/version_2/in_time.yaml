mesh: {file: plate.msh, elements: triangles, refine_where: {where: x + y == 0}}
degree: 1
materials:
  default: {capacity: 20, source: sin(3*t)}
boundaries:
  left: {where: x == 0, value: t*y}
time: {end: 0.5, step: 0.1, initial: x}
