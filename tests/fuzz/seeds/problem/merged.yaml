mesh: {box: {cells: [2, 1]}, elements: triangles}
materials:
  default: &a {conductivity: 2}
  b: {<<: [{where: x > 0.5}, *a], source: 1}
output: {directory: ~/results}
