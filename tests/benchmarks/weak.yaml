# One cell of the box is one rank's load: give mesh.box.cells and mesh.box.upper as [N, N, N] on N^3 ranks. The run
# refines locally, solves, adapts, moves cells between ranks, solves again, and writes checkpoints and the field.
degree: 2
mesh:
  box: {cells: [2, 2, 2], upper: [2, 2, 2], periodic: [x, y, z]}
  refine: 3
  refine_where: {where: cos(2*pi*x) + cos(2*pi*y) + cos(2*pi*z) < -2}
materials:
  default: {reaction: 1, source: sin(2*pi*x)}
adapt: {cycles: 2}
