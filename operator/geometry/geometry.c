#include "operator/geometry/geometry.h"
#include "device/memory.h"
#include "operator/geometry/mapping.h"

static PetscErrorCode allocate_shapes(Elements *elements, bool with_nodes) {
  PetscFunctionBeginUser;
  const size_t count = (size_t)elements->count, coordinate_bytes = count * sizeof(double[3]);
  PetscCall(memory_allocate(ON_HOST, count, &elements->shapes));
  PetscCall(memory_allocate(ON_HOST, coordinate_bytes * corners_per_element(elements), &elements->corners));
  if (with_nodes)
    PetscCall(memory_allocate(ON_HOST, coordinate_bytes * nodes_per_curved_element(elements), &elements->nodes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void scaled_point(const Mesh *mesh, const MeshTransform *transform, const Cell *cell, const double reference[3],
                         double point[3]) {
  mesh_cell_point(mesh, cell, reference, point);
  for (int c = 0; c < 3; c++) point[c] *= transform->scale;
}

void transformed_point(const Mesh *mesh, const MeshTransform *transform, const Cell *cell, const double reference[3],
                       double point[3]) {
  double scaled[3];
  scaled_point(mesh, transform, cell, reference, scaled);
  for (int c = 0; c < 3; c++) point[c] = transform->has_map ? expression_value(&transform->map[c], scaled) : scaled[c];
}

static double in_parent(unsigned mask, int d, double reference) { return 2 * reference - is_upper_half(mask, d); }

/* Finds the reference coordinates of the DoF that a node names. For a hanging node, that is the parent's node. */
static void source_of_node(const Elements *cells, unsigned mask, const Rule *rule, int node, double reference[3]) {
  const int directions = mask ? hanging_directions(mask, cells->dim, rule->count, node) : 0;
  node_point(type_of(cells), rule, node, reference);
  for (int d = 0; d < cells->dim; d++)
    if (directions >> d & 1) reference[d] = in_parent(mask, d, reference[d]);
}

/* The values at one point of the Lagrange polynomials on the Gauss-Lobatto nodes. It is far cheaper than a Table. */
static void shape_weights(int degree, double at, double weights[MAX_NODES]) {
  static _Thread_local Rule nodes_of_degree[MAX_DEGREE + 1];
  if (nodes_of_degree[degree].count == 0) nodes_of_degree[degree] = lobatto_rule(degree + 1);
  const double *nodes = nodes_of_degree[degree].points;
  for (int i = 0; i <= degree; i++) {
    double above = 1, below = 1;
    for (int j = 0; j <= degree; j++) {
      above *= j == i ? 1 : at - nodes[j];
      below *= j == i ? 1 : nodes[i] - nodes[j];
    }
    weights[i] = above / below;
  }
}

void point_of_shape(const Elements *elements, int32_t element, const double reference[3], double point[3]) {
  const int dim = elements->dim, degree = shape_degree(elements, element);
  const double *first = shape_nodes(elements, element), *node = first;
  if (elements->is_simplex) {
    simplex_interpolate(dim, degree, first, reference, point, (double[3][3]){{0}});
    return;
  }
  double weights[3][MAX_NODES] = {{1}, {1}, {1}}, offset[3] = {0};
  for (int d = 0; d < dim; d++) shape_weights(degree, reference[d], weights[d]);
  for (int k = 0; k <= (dim > 2 ? degree : 0); k++)
    for (int j = 0; j <= (dim > 1 ? degree : 0); j++)
      for (int i = 0; i <= degree; i++, node += 3)
        for (int c = 0; c < 3; c++) offset[c] += weights[0][i] * weights[1][j] * weights[2][k] * (node[c] - first[c]);
  for (int c = 0; c < 3; c++) point[c] = first[c] + offset[c];
}

void dof_point(const Mesh *mesh, const MeshTransform *transform, const Elements *cells, const Rule *nodes, int32_t cell,
               int node, double point[3]) {
  double reference[3];
  source_of_node(cells, mask_of(cells, cell), nodes, node, reference);
  /* A shape of another degree does not pass through the images of the solution's nodes. */
  if (cells->is_vector && transform->bends && cells->curved_degree != cells->degree)
    point_of_shape(cells, cell, reference, point);
  else
    transformed_point(mesh, transform, &mesh->cells[cell], reference, point);
}

/* Hanging faces and edges take the shape of the parent's, so that no gap opens. Returns the first node that is not
 * finite, or -1. */
static int compute_nodes(const Mesh *mesh, const MeshTransform *transform, const Rule *rule, const Elements *cells,
                         int32_t cell, double (*nodes)[3]) {
  const unsigned mask = transform->bends ? mask_of(cells, cell) : 0;
  const CellFrame frame = cell_frame(mesh->coarse, &mesh->cells[cell]);
  const Cell tree = {.tree = mesh->cells[cell].tree};
  for (int node = 0, count = node_count(type_of(cells), rule->count - 1); node < count; node++) {
    double reference[3], in_tree[3];
    source_of_node(cells, mask, rule, node, reference);
    point_in_frame(&frame, reference, in_tree);
    transformed_point(mesh, transform, &tree, in_tree, nodes[node]);
    if (!isfinite(nodes[node][0] + nodes[node][1] + nodes[node][2])) return node;
  }
  for (int c = 0; c < mesh->dim && mask; c++)
    resolve_hanging(halving_of_degree(rule->count - 1), mask, mesh->dim, false, 3, (double *)nodes + c);
  return -1;
}

void parent_edge_point(const Mesh *mesh, const MeshTransform *transform, const Elements *cells, CellFace side,
                       int face_node, double point[3]) {
  const unsigned mask = mask_of(cells, side.cell);
  const int node = node_on_face(type_of(cells), cells->degree, side.face, face_node);
  const int along =
      __builtin_ctz(hanging_directions(mask, cells->dim, cells->degree + 1, node) & ~(1u << side.face / 2));
  const Rule field_nodes = lobatto_rule(cells->degree + 1), shape_nodes = lobatto_rule(cells->curved_degree + 1);
  double reference[3] = {0}, origin[3] = {0};
  node_point(type_of(cells), &field_nodes, node, reference);
  const Table weights = lagrange_table(cells->curved_degree, &(Rule){.count = 1, .points = {reference[along]}});
  for (int i = 0; i < shape_nodes.count; i++) {
    double position[3];
    reference[along] = in_parent(mask, along, shape_nodes.points[i]);
    transformed_point(mesh, transform, &mesh->cells[side.cell], reference, position);
    for (int c = 0; c < 3; c++) {
      if (i == 0) point[c] = origin[c] = position[c];
      point[c] += weights.value[0][i] * (position[c] - origin[c]);
    }
  }
}

static bool nodes_are_straight(CellType type, const Rule *rule, double (*corners)[3], double (*nodes)[3],
                               double tolerance) {
  for (int node = 0; node < node_count(type, rule->count - 1); node++) {
    double reference[3], straight[3];
    node_point(type, rule, node, reference);
    if (type.is_simplex) simplex_interpolate(type.dim, 1, (double *)corners, reference, straight, (double[3][3]){{0}});
    for (int c = 0; c < type.dim; c++) {
      double values[8] = {0};
      for (int k = 0; k < corner_count(type); k++) values[k] = corners[k][c];
      if (fabs((type.is_simplex ? straight[c] : multilinear(type.dim, values, reference)) - nodes[node][c]) > tolerance)
        return false;
    }
  }
  return true;
}

static Shape classify_straight_cube(int dim, double (*corners)[3], double tolerance) {
  double off_box = 0, off_affine = 0;
  for (int k = 0; k < 1 << dim; k++)
    for (int c = 0; c < dim; c++) {
      double affine = corners[0][c];
      for (int d = 0; d < dim; d++) affine += (k >> d & 1) * (corners[1 << d][c] - corners[0][c]);
      off_affine = PetscMax(off_affine, fabs(corners[k][c] - affine));
      off_box = PetscMax(off_box, fabs(corners[k][c] - corners[k & 1 << c][c]));
    }
  return off_box <= tolerance ? SHAPE_BOX : off_affine <= tolerance ? SHAPE_AFFINE : SHAPE_TRILINEAR;
}

static Shape classify(CellType type, const Rule *rule, double (*corners)[3], double (*nodes)[3]) {
  double size = 0;
  for (int k = 0; k < corner_count(type); k++)
    for (int c = 0; c < type.dim; c++) size = PetscMax(size, fabs(corners[k][c]));
  const double tolerance = SHAPE_TOLERANCE * size;
  if (nodes && !nodes_are_straight(type, rule, corners, nodes, tolerance)) return SHAPE_CURVED;
  return type.is_simplex ? SHAPE_AFFINE : classify_straight_cube(type.dim, corners, tolerance);
}

/* Returns the first node that is not finite, or -1. */
static int shape_cell(const Mesh *mesh, const MeshTransform *transform, const Rule *rule, Elements *cells,
                      int32_t cell) {
  const CellType type = type_of(cells);
  double(*corners)[3] = (double(*)[3])element_corners(cells, cell);
  const bool may_bend = cells->nodes && (transform->has_map || is_curved(mesh->coarse, mesh->cells[cell].tree));
  static const Rule ends = {.count = 2, .points = {0, 1}};
  if (!may_bend) rule = &ends;
  double(*nodes)[3] = may_bend ? (double(*)[3])cells->nodes + (size_t)cell * nodes_per_curved_element(cells) : NULL;
  const int nonfinite = compute_nodes(mesh, transform, rule, cells, cell, nodes ? nodes : corners);
  for (int k = 0; nodes && k < corner_count(type); k++)
    memcpy(corners[k], nodes[node_at_corner(type, cells->curved_degree, k)], sizeof corners[k]);
  cells->shapes[cell] = (uint8_t)classify(type, rule, corners, nodes);
  return nonfinite;
}

/* The mesh counts as mirrored if most cells are. In a tangled mesh, the few cells that differ are then the ones
 * reported. */
static PetscErrorCode find_orientation(MPI_Comm comm, Elements *cells) {
  PetscFunctionBeginUser;
  const Basis center = basis_of(cells, gauss_rule(1));
  int64_t votes = 0;
#pragma omp parallel for reduction(+ : votes)
  for (int32_t cell = 0; cell < cells->count; cell++)
    votes += map_element_point(cells, &center, cell, 0).determinant < 0 ? -1 : 1;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &votes, 1, MPI_INT64_T, MPI_SUM, comm));
  cells->orientation = votes < 0 ? -1 : 1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode cell_geometry_create(const Mesh *mesh, const MeshTransform *transform, Elements *cells,
                                    double nonfinite[3]) {
  PetscFunctionBeginUser;
  cells->dim = cells->space_dim = mesh->dim;
  cells->is_simplex = mesh->coarse->is_simplex;
  cells->is_axisymmetric = transform->is_axisymmetric;
  cells->count = mesh->cell_count;
  cells->curved_degree = transform->bends ? transform->degree : 1;
  cells->orientation = 1;
  PetscCall(allocate_shapes(cells, cells->curved_degree > 1));
  const Rule rule = lobatto_rule(cells->curved_degree + 1);
  const int per_cell = nodes_per_curved_element(cells);
  int64_t first_nonfinite = INT64_MAX;
  bool any_curved = false;
#pragma omp parallel for reduction(min : first_nonfinite) reduction(|| : any_curved)
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) {
    const int node = shape_cell(mesh, transform, &rule, cells, cell);
    if (node >= 0) first_nonfinite = PetscMin(first_nonfinite, (int64_t)cell * per_cell + node);
    any_curved = any_curved || cells->shapes[cell] == SHAPE_CURVED;
  }
  if (!any_curved) PetscCall(memory_free(ON_HOST, &cells->nodes));
  if (transform->has_map) PetscCall(find_orientation(mesh->comm, cells));

  nonfinite[0] = nonfinite[1] = nonfinite[2] = NAN;
  if (first_nonfinite < INT64_MAX) {
    double reference[3];
    source_of_node(cells, mask_of(cells, (int32_t)(first_nonfinite / per_cell)), &rule,
                   (int)(first_nonfinite % per_cell), reference);
    scaled_point(mesh, transform, &mesh->cells[first_nonfinite / per_cell], reference, nonfinite);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Copies one face of an array that has an item of `bytes` for each node of a degree. */
static void copy_face(CellType type, int degree, size_t bytes, const void *of_cells, CellFace from, void *of_faces,
                      int32_t to) {
  const size_t per_face = (size_t)node_count(face_type(type), degree), per_cell = (size_t)node_count(type, degree);
  for (size_t k = 0; k < per_face; k++)
    memcpy((char *)of_faces + (to * per_face + k) * bytes,
           (const char *)of_cells + (from.cell * per_cell + node_on_face(type, degree, from.face, (int)k)) * bytes,
           bytes);
}

PetscErrorCode face_geometry_create(const Elements *cells, int32_t count, const CellFace *list, Elements *faces) {
  PetscFunctionBeginUser;
  const int dim = cells->dim;
  const CellType type = type_of(cells);
  *faces = (Elements){.dim = dim - 1,
                      .space_dim = dim,
                      .is_simplex = cells->is_simplex,
                      .degree = cells->degree,
                      .curved_degree = cells->curved_degree,
                      .orientation = 1,
                      .is_vector = cells->is_vector,
                      .is_axisymmetric = cells->is_axisymmetric,
                      .count = count};
  PetscCall(memory_allocate(ON_HOST, (size_t)count, &faces->sides));
  PetscCall(allocate_shapes(faces, cells->nodes != NULL));
  PetscCall(memory_allocate(ON_HOST, (size_t)count * dofs_per_element(faces) * sizeof(int32_t), &faces->dofs));
  if (cells->masks && dim == 3) PetscCall(memory_allocate(ON_HOST, count * sizeof(HangingMask), &faces->masks));

#pragma omp parallel for
  for (int32_t f = 0; f < count; f++) {
    if (cells->masks && faces->masks) faces->masks[f] = mask_on_face(cells->masks[list[f].cell], list[f].face);
    faces->sides[f] = (int8_t)(turns_outward(type, list[f].face) ? cells->orientation : -cells->orientation);
    faces->shapes[f] = cells->shapes[list[f].cell];
    copy_face(type, 1, sizeof(double[3]), cells->corners, list[f], faces->corners, f);
    if (cells->nodes) copy_face(type, cells->curved_degree, sizeof(double[3]), cells->nodes, list[f], faces->nodes, f);
    copy_face(type, cells->degree, sizeof(int32_t), cells->dofs, list[f], faces->dofs, f);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode boundary_geometry_create(const Mesh *mesh, const Elements *cells, CellFace **list, Elements *faces) {
  PetscFunctionBeginUser;
  int32_t count = 0;
  uint8_t *outer_faces; /* [cell], as bits */
  PetscCall(PetscCalloc1(mesh->cell_count, &outer_faces));
#pragma omp parallel for reduction(+ : count)
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) {
    for (int face = 0; face < face_count(mesh_type(mesh)); face++)
      outer_faces[cell] |= is_boundary_face(mesh, cell, face) << face;
    count += __builtin_popcount(outer_faces[cell]);
  }
  PetscCall(PetscMalloc1(count, list));
  CellFace *next = *list;
  for (int32_t cell = 0; cell < mesh->cell_count; cell++)
    for (unsigned rest = outer_faces[cell]; rest; rest &= rest - 1) *next++ = (CellFace){cell, __builtin_ctz(rest)};
  PetscCall(PetscFree(outer_faces));
  PetscCall(face_geometry_create(cells, count, *list, faces));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode geometry_destroy(Elements *elements) {
  PetscFunctionBeginUser;
  PetscCall(memory_free(ON_HOST, &elements->shapes));
  PetscCall(memory_free(ON_HOST, &elements->corners));
  PetscCall(memory_free(ON_HOST, &elements->nodes));
  if (elements->dim == elements->space_dim) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(memory_free(ON_HOST, &elements->dofs));
  PetscCall(memory_free(ON_HOST, &elements->sides));
  PetscCall(memory_free(ON_HOST, &elements->masks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

double geometry_estimate_bytes(CellType type, int curved_degree, double cells) {
  const double points = corner_count(type) + (curved_degree > 0 ? node_count(type, curved_degree) : 0);
  return cells * (points * sizeof(double[3]) + sizeof(uint8_t) + sizeof(int32_t));
}

PetscErrorCode list_corner_dofs(const Elements *elements, int32_t **corners) {
  PetscFunctionBeginUser;
  const size_t count = (size_t)corners_per_element(elements), nodes = (size_t)dofs_per_element(elements);
  int node_of_corner[8];
  for (size_t k = 0; k < count; k++) node_of_corner[k] = node_at_corner(type_of(elements), elements->degree, (int)k);
  PetscCall(memory_allocate(ON_HOST, elements->count * count * sizeof(int32_t), corners));
  int32_t *listed = *corners;
#pragma omp parallel for
  for (size_t e = 0; e < (size_t)elements->count; e++)
    for (size_t k = 0; k < count; k++) listed[e * count + k] = elements->dofs[e * nodes + node_of_corner[k]];
  PetscFunctionReturn(PETSC_SUCCESS);
}

double longest_first_edge(const Elements *elements, int32_t element) {
  double longest = 0, edge[3];
  for (int d = 0; d < elements->dim; d++) {
    first_edge(elements, element, d, edge);
    longest = fmax(longest, dot_product(edge, edge));
  }
  return sqrt(longest);
}
