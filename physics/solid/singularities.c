/* The faces around a vertex may be on several ranks. So each face adds its normal to sums at its vertices, and then
 * compares itself with those sums. */
#include "physics/solid/singularities.h"
#include "ghost/exchange.h"
#include "model/fixed_values.h"

/* The sine of the angle by which a face must rise above the mean surface. A kink of twice that, 33 degrees, is sharp.
 * Smaller ones are taken for the facets of a smooth surface. */
static const double SHARP = 0.28;

/* A roller fixes only the motion along its normal, as a plane of symmetry does. A grip is any other support, or a
 * joint. */
typedef enum { FACE_FREE, FACE_ROLLER, FACE_GRIP, FACE_KINDS } FaceKind;

/* For each kind of face at a vertex: the sum of their normals, and of 1. Each face is weighted by its angle there. */
typedef struct {
  double normal[3], angle;
} NormalSum;

/* A corner of a boundary face. */
typedef struct {
  int32_t vertex;
  FaceKind kind;
  double normal[3], edges[2][3], angle; /* unit vectors; the edges lead away from the vertex */
} FaceCorner;

/* The vertices, numbered as the nodes of degree 1. */
typedef struct {
  const Model *model;
  const Dofs *dofs;
  CellType type;
  int corners, face_corners; /* of a cell, and of a face */
} Vertices;

static int32_t vertex_of(const Vertices *vertices, int32_t cell, int corner) {
  return vertices->dofs->of_cells[(size_t)cell * vertices->corners + corner];
}

static bool is_hanging(const Vertices *vertices, int32_t cell, int corner) {
  const Elements *cells = &vertices->model->regions[CELLS].elements;
  return mask_of(cells, cell) && hanging_directions(mask_of(cells, cell), cells->dim, 2, corner);
}

static void normalize(double vector[3]) {
  const double length = sqrt(dot_product(vector, vector));
  for (int c = 0; c < 3; c++) vector[c] = length > 0 ? vector[c] / length : 0;
}

static bool is_mirror(const Model *model, int32_t face) {
  return is_sliding(model, face) || lies_on_axis(&model->regions[FACES].elements, face);
}

static bool is_periodic_seam(const Model *model, int32_t face) {
  const int8_t *maps = model->domain->seams.map_of_side;
  const CellFace side = model->faces[face];
  return maps && maps[side_of(model->domain->coarse, model->mesh->cells[side.cell].tree, side.face)] > 0;
}

static FaceKind kind_of(const Model *model, int32_t face, const double normal[3]) {
  if (joined_share(model, face) > 0.5) return FACE_GRIP;
  const Entry *entry = fixing_entry(model, face);
  if (!entry) return is_mirror(model, face) ? FACE_ROLLER : FACE_FREE;
  for (int c = 0; c < 3; c++)
    if (entry->value_origins[c] && fabs(normal[c]) < sqrt(1 - SHARP * SHARP)) return FACE_GRIP;
  return FACE_ROLLER;
}

/* Returns false if the corner hangs, or is not on the surface. */
static bool measure_corner(const Vertices *vertices, const Basis *at_corners, int32_t face, int k, FaceCorner *corner) {
  const Elements *faces = &vertices->model->regions[FACES].elements;
  const CellFace side = vertices->model->faces[face];
  if (is_hanging(vertices, side.cell, face_corner(vertices->type, side.face, k)) ||
      is_periodic_seam(vertices->model, face))
    return false;

  const MappedPoint at = map_element_point(faces, at_corners, face, k);
  *corner = (FaceCorner){.vertex = vertex_of(vertices, side.cell, face_corner(vertices->type, side.face, k)),
                         .kind = kind_of(vertices->model, face, at.normal)};
  memcpy(corner->normal, at.normal, sizeof at.normal);
  for (int d = 0; d < faces->dim; d++) {
    double own[3], toward[3], along[3];
    corner_point(type_of(faces), k, own);
    corner_point(type_of(faces), faces->is_simplex ? (k + 1 + d) % vertices->face_corners : k ^ 1 << d, toward);
    for (int a = 0; a < 3; a++) toward[a] = between(own[a], toward[a], 1e-3);
    point_of_shape(faces, face, toward, along);
    for (int c = 0; c < 3; c++) corner->edges[d][c] = along[c] - at.x[c];
    normalize(corner->edges[d]);
  }
  corner->angle = acos(fmax(-1, fmin(1, dot_product(corner->edges[0], corner->edges[1]))));
  return dot_product(at.normal, at.normal) > 0;
}

static bool is_singular(const FaceCorner *corner, const NormalSum sums[FACE_KINDS]) {
  double mean[3] = {0}, angle = 0, rollers[3], grips[3];
  for (int kind = 0; kind < FACE_KINDS; kind++) {
    angle += sums[kind].angle;
    for (int c = 0; c < 3; c++) mean[c] += sums[kind].normal[c];
  }
  /* At the tip of a crack the normals cancel. */
  if (sqrt(dot_product(mean, mean)) < SHARP / 2 * angle) return true;
  normalize(mean);
  if (fmax(dot_product(mean, corner->edges[0]), dot_product(mean, corner->edges[1])) > SHARP) return true;
  normalize(memcpy(rollers, sums[FACE_ROLLER].normal, sizeof rollers));
  normalize(memcpy(grips, sums[FACE_GRIP].normal, sizeof grips));
  /* A roller is a mirror. A face that meets it at a right angle or less goes on smoothly into its image. */
  if (corner->kind == FACE_ROLLER) return dot_product(grips, corner->normal) > SHARP;
  return corner->kind == FACE_FREE && (sums[FACE_GRIP].angle > 0 || dot_product(rollers, corner->normal) > SHARP);
}

/* Another part ends inside the face. */
static bool has_rim(const Model *model, int32_t face) {
  return is_joined(model, face) && joined_share(model, face) < 0.9;
}

static PetscErrorCode create_vertex_vector(const Vertices *vertices, int width, GhostLayout *layout,
                                           GhostedVector *vector) {
  PetscFunctionBeginUser;
  PetscCall(ghost_layout_create_for(width, vertices->model->mesh->comm, (Hardware){.device = ON_HOST}, FP64,
                                    ghost_pattern_of(vertices->dofs), layout));
  PetscCall(vector_create(layout, vector));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode mark_corners_and_supports(const Vertices *vertices, double *marks) {
  PetscFunctionBeginUser;
  const Model *model = vertices->model;
  const int32_t faces = model->regions[FACES].elements.count;
  const int per_face = vertices->face_corners;
  const Basis at_corners = boundary_basis(model, lobatto_rule(2));
  GhostLayout layout;
  GhostedVector vector;
  FaceCorner *corners;
  PetscCall(PetscMalloc1((size_t)faces * per_face, &corners));
  PetscCall(create_vertex_vector(vertices, FACE_KINDS * sizeof(NormalSum) / sizeof(double), &layout, &vector));
  NormalSum(*sums)[FACE_KINDS] = vector.entries;
#pragma omp parallel for
  for (int32_t i = 0; i < faces * per_face; i++)
    if (!measure_corner(vertices, &at_corners, i / per_face, i % per_face, &corners[i])) corners[i].vertex = -1;
  for (const FaceCorner *corner = corners; corner != corners + faces * per_face; corner++) {
    if (corner->vertex < 0) continue;
    NormalSum *sum = &sums[corner->vertex][corner->kind];
    sum->angle += corner->angle;
    for (int c = 0; c < 3; c++) sum->normal[c] += corner->angle * corner->normal[c];
  }
  PetscCall(compress_sums(&vector));
  PetscCall(update_ghosts(&vector));
  for (const FaceCorner *corner = corners; corner != corners + faces * per_face; corner++)
    if (corner->vertex >= 0 &&
        (is_singular(corner, sums[corner->vertex]) || has_rim(model, (int32_t)(corner - corners) / per_face)))
      marks[corner->vertex] = 1;
  PetscCall(vector_destroy(&vector));
  PetscCall(ghost_layout_destroy(&layout));
  PetscCall(PetscFree(corners));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void mark_inner_supports(const Vertices *vertices, double *marks) {
  const Model *model = vertices->model;
  for (const InnerPart *inner = model->inner_parts; inner != model->inner_parts + model->inner_count; inner++)
    for (int k = 0; model->problem->boundaries.entries[inner->entry].role == ROLE_FIXED && k < vertices->corners; k++)
      if (is_on_part(vertices->type, 1, inner->part, k) && !is_hanging(vertices, inner->cell, k))
        marks[vertex_of(vertices, inner->cell, k)] = 1;
}

/* `highest` is a vector of zeros to work in. On a roller an interface goes on into its mirror image. */
static PetscErrorCode mark_interfaces(const Vertices *vertices, GhostedVector *highest, double *marks) {
  PetscFunctionBeginUser;
  const Model *model = vertices->model;
  const int32_t *materials = model->regions[CELLS].elements.materials;
  for (int pass = 0; pass < 2; pass++) {
    for (int32_t face = 0; face < model->regions[FACES].elements.count; face++)
      for (int k = 0; !fixing_entry(model, face) && !is_mirror(model, face) && !is_joined(model, face) &&
                      k < vertices->face_corners;
           k++) {
        const CellFace side = model->faces[face];
        if (is_hanging(vertices, side.cell, face_corner(vertices->type, side.face, k))) continue;
        const int32_t vertex = vertex_of(vertices, side.cell, face_corner(vertices->type, side.face, k));
        if (pass == 0) highest->values[vertex] = PetscMax(highest->values[vertex], materials[side.cell]);
        if (pass == 1 && highest->values[vertex] != materials[side.cell]) marks[vertex] = 1;
      }
    if (pass == 0) PetscCall(share_maximum(highest));
  }
  PetscCall(vector_zero(highest));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode classify_cells(const Vertices *vertices, CellSingularities *of_cells) {
  PetscFunctionBeginUser;
  const int32_t count = vertices->model->mesh->cell_count;
  GhostLayout layout;
  GhostedVector singular, near;
  PetscCall(create_vertex_vector(vertices, 1, &layout, &singular));
  PetscCall(vector_create(&layout, &near));
  PetscCall(mark_corners_and_supports(vertices, singular.values));
  mark_inner_supports(vertices, singular.values);
  PetscCall(mark_interfaces(vertices, &near, singular.values));
  PetscCall(share_maximum(&singular));
  for (int32_t cell = 0; cell < count; cell++) {
    of_cells[cell] = (CellSingularities){0};
    for (int k = 0; k < vertices->corners; k++)
      if (singular.values[vertex_of(vertices, cell, k)] > 0) of_cells[cell].singular_corners |= 1 << k;
    for (int k = 0; of_cells[cell].singular_corners && k < vertices->corners; k++)
      near.values[vertex_of(vertices, cell, k)] = 1;
  }
  PetscCall(share_maximum(&near));
  for (int32_t cell = 0; cell < count; cell++)
    for (int k = 0; k < vertices->corners; k++) of_cells[cell].is_near |= near.values[vertex_of(vertices, cell, k)] > 0;
  PetscCall(vector_destroy(&singular));
  PetscCall(vector_destroy(&near));
  PetscCall(ghost_layout_destroy(&layout));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode find_singularities(const Model *model, CellSingularities *of_cells) {
  PetscFunctionBeginUser;
  const int degree = model->problem->degree;
  Dofs linear = {0};
  int32_t *origins = NULL;
  if (degree > 1) PetscCall(dofs_lower(model->mesh, &model->dofs, degree, 1, &linear, &origins));
  const CellType type = mesh_type(model->mesh);
  const Vertices vertices = {model, degree > 1 ? &linear : &model->dofs, type, corner_count(type),
                             corner_count(face_type(type))};
  PetscCall(classify_cells(&vertices, of_cells));
  PetscCall(PetscFree(origins));
  PetscCall(dofs_destroy(&linear));
  PetscFunctionReturn(PETSC_SUCCESS);
}
