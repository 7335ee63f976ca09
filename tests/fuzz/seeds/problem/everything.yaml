--set materials."a.b".reaction=x + 1
equation: diffusion
degree: 3
quadrature: lobatto
define: {r2: x^2 + y^2, k: &four 4}
mesh:
  box: {cells: [2, *four], lower: [-1, 0], upper: [1, 2], periodic: [y], remove: x > 0 && y > 1.5}
  scale: 1e-3
  transform: [x, y + 0.1*sin(pi*x)]
  geometry_degree: 2
  refine: 1
  refine_where:
    - {where: r2 < 0.1, levels: 2}
materials:
  default: &base {conductivity: [[2, 1], [1, k]], source: "max(x, y)"}
  'a.b': {where: x < 0, power: 3}
boundaries:
  xmin: {value: 0, priority: 1}
  rest: {groups: [xmax, removed], flux: 1, convection: {coefficient: 2, ambient: 3}}
  default: {}
exact: |
  x
solver: {tolerance: 1e-6, max_iterations: 9, preconditioner: none, device: cpu, scatter: atomic, kernel: cells}
adapt: {cycles: 2, max_dofs: 1e4}
output: {directory: out, field: no, probes: {p: [0, 0]}}
