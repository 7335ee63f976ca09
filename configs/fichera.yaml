# The Fichera corner: a cube with one octant removed. The solution |x|^(1/2) has an infinite gradient at the inner
# corner, so uniform refinement gains little, and adaptivity puts its cells there.
# For the uniform mesh, try --set adapt=null --set mesh.refine=4.
degree: 2

define:
  r: sqrt(x^2 + y^2 + z^2)
  u: sqrt(r)

mesh:
  box:
    cells: [2, 2, 2]
    lower: [-1, -1, -1]
    upper: [1, 1, 1]
    remove: x > 0 and y > 0 and z > 0
  refine: 1

materials:
  default: {source: -0.75 * r^-1.5}

boundaries:
  default: {value: u}

exact: u

adapt:
  cycles: 12
  max_dofs: 1e5
