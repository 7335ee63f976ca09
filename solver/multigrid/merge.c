/* Makes a coarser space of degree 1 by merging families of cells, each into its parent. A family is not merged if its
 * cells differ in material or boundary conditions, so that thin layers and small patches survive on all levels. Hanging
 * nodes connect such a family to its merged neighbors. */
#include "device/memory.h"
#include "ghost/exchange.h"
#include "solver/multigrid/space.h"

/* A family is not merged if a coefficient differs by more than this factor among its cells. */
static const double LARGEST_CONTRAST = 4;
/* A coarser level that keeps more than this share of the cells is not worth the cost of smoothing it. */
static const double LARGEST_KEPT_SHARE = 0.75;
/* A coarse level uses only as many ranks as get this many cells. With fewer, a rank would spend its time on
 * messages. */
static const int least_cells_per_rank[] = {[ON_HOST] = 1000, [ON_GPU] = 30000};

enum { NO_FACE = -1 };

/* What a coarse cell inherits from the fine cells that it covers. */
typedef struct {
  int32_t material, face_materials[6];
  uint32_t constrained_corners; /* three bits each, for the components */
} InheritedData;

static int compare_faces(const void *left, const void *right) {
  const CellFace *a = left, *b = right;
  return a->cell != b->cell ? (a->cell > b->cell) - (a->cell < b->cell) : a->face - b->face;
}

static int32_t find_face(const LevelSpace *space, int32_t cell, int face) {
  if (!is_boundary_face(&space->mesh, cell, face)) return NO_FACE;
  const CellFace key = {cell, face}, *found = bsearch(&key, space->faces, (size_t)space->regions[FACES].elements.count,
                                                      sizeof key, compare_faces);
  return (int32_t)(found - space->faces);
}

static bool materials_match(const Material *a, const Material *b) {
  bool match = a->law == b->law;
  for (int p = 0; p < SOURCE && a != b; p++) match &= expressions_match(&a->properties[p], &b->properties[p]);
  return match;
}

static double magnitude_at_center(const Elements *elements, int32_t element, const Expression *expression) {
  const int corners = 1 << elements->dim;
  double center[3] = {0};
  for (int k = 0; k < 3 * corners; k++) center[k % 3] += elements->corners[(size_t)3 * corners * element + k] / corners;
  return fabs(expression_value(expression, center));
}

static bool elements_are_alike(const Region *region, int count, const int32_t *members) {
  const Elements *elements = &region->elements;
  const Material *material = &region->materials[elements->materials[members[0]]];
  for (int k = 1; k < count; k++)
    if (!materials_match(material, &region->materials[elements->materials[members[k]]])) return false;
  const int watched[] = {symmetric_index(0, 0), symmetric_index(1, 1), symmetric_index(2, 2), REACTION, CAPACITY};
  for (size_t w = 0; w < PETSC_STATIC_ARRAY_LENGTH(watched); w++) {
    const Expression *property = &material->properties[watched[w]];
    /* A smooth reaction may pass through zero, so its ratio means nothing unless it can jump. */
    if (watched[w] == REACTION ? !expression_jumps(property) : !expression_varies(property)) continue;
    double least = INFINITY, most = 0;
    for (int k = 0; k < count; k++) {
      const double value = magnitude_at_center(elements, members[k], property);
      least = fmin(least, value), most = fmax(most, value);
    }
    if (most > LARGEST_CONTRAST * least) return false;
  }
  return true;
}

/* Returns a bit for each constrained component of the node. */
static uint32_t constrained_components(const LevelSpace *space, int32_t node) {
  const int components = space_components(space);
  uint32_t bits = 0;
  for (int c = 0; c < components; c++) bits |= (uint32_t)space->constrained[node * components + c] << c;
  return bits;
}

static uint32_t fixed_components(const LevelSpace *space, int32_t face) {
  const Elements *faces = &space->regions[FACES].elements;
  uint32_t bits = ~0u;
  for (int k = 0; k < 1 << faces->dim; k++)
    bits &= constrained_components(space, faces->dofs[((size_t)face << faces->dim) + k]);
  return bits;
}

static bool starts_family(const Mesh *mesh, int32_t first) {
  const int last = (1 << mesh->dim) - 1;
  const Cell *cells = &mesh->cells[first];
  return cells->level > 0 && cell_child_number(cells) == 0 && first + last < mesh->cell_count &&
         cells[last].level == cells->level && cell_child_number(&cells[last]) == last;
}

static bool may_merge(const LevelSpace *space, int32_t first) {
  const int dim = space->mesh.dim;
  int32_t members[8];
  for (int k = 0; k < 1 << dim; k++) members[k] = first + k;
  if (!elements_are_alike(&space->regions[CELLS], 1 << dim, members)) return false;
  for (int face = 0; face < 2 * dim; face++) {
    if (!is_boundary_face(&space->mesh, first + cube_face_corner(face, 0), face)) continue;
    for (int k = 0; k < 1 << (dim - 1); k++) {
      members[k] = find_face(space, first + cube_face_corner(face, k), face);
      if (fixed_components(space, members[k]) != fixed_components(space, members[0])) return false;
    }
    if (!elements_are_alike(&space->regions[FACES], 1 << (dim - 1), members)) return false;
  }
  return true;
}

static double stiffness_of_cell(const LevelSpace *space, int32_t cell) {
  const Region *region = &space->regions[CELLS];
  return magnitude_at_center(&region->elements, cell,
                             &region->materials[region->elements.materials[cell]].properties[CONDUCTIVITY]);
}

/* Unmarks the families that touch a much stiffer cell which is not merged. That cell's nodes would hang on the soft
 * parent's face, which would tie them to whatever lies at the face's far corners. */
static PetscErrorCode keep_beside_stiffer_cells(const LevelSpace *space, uint8_t *marks) {
  PetscFunctionBeginUser;
  const int dim = space->mesh.dim, family = 1 << dim;
  const size_t stride = (size_t)space_components(space);
  const int32_t *dofs = space->dofs.of_cells;
  GhostedVector highest; /* at each node, the largest stiffness of the cells that are not merged */
  const GhostLayout *layout = &space->layout;
  PetscCall(vector_create(layout, &highest));
  for (int32_t cell = 0; cell < space->mesh.cell_count; cell++) {
    if (marks[cell] == MARK_COARSEN) continue;
    const double stiffness = stiffness_of_cell(space, cell);
    for (size_t slot = (size_t)cell << dim; slot < (size_t)(cell + 1) << dim; slot++)
      highest.values[stride * dofs[slot]] = fmax(highest.values[stride * dofs[slot]], stiffness);
  }
  PetscCall(share_maximum(&highest));
  for (int32_t first = 0; first < space->mesh.cell_count; first++) {
    if (marks[first] != MARK_COARSEN || cell_child_number(&space->mesh.cells[first]) != 0) continue;
    double beside = 0;
    for (int k = 0; k < family * family; k++) /* all nodes but the parent's corners */
      if (k / family != k % family)
        beside = PetscMax(beside, highest.values[stride * dofs[((size_t)first << dim) + k]]);
    if (beside > 0 && beside > LARGEST_CONTRAST * stiffness_of_cell(space, first))
      memset(&marks[first], MARK_KEEP, (size_t)family);
  }
  PetscCall(vector_destroy(&highest));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* *origins stays NULL if the coarser mesh would not be worth a level. */
static PetscErrorCode coarsen_mesh(const LevelSpace *space, Mesh *coarse, int32_t **origins) {
  PetscFunctionBeginUser;
  const Mesh *mesh = &space->mesh;
  const int family = 1 << mesh->dim;
  const double most_cells = LARGEST_KEPT_SHARE * (double)mesh->global_cell_count;
  uint8_t *marks;
  int64_t families = 0;
  PetscCall(PetscCalloc1(mesh->cell_count, &marks));
#pragma omp parallel for
  for (int32_t cell = 0; cell < mesh->cell_count; cell++)
    if (starts_family(mesh, cell) && may_merge(space, cell)) memset(&marks[cell], MARK_COARSEN, (size_t)family);
  if (space_has_contrast(space)) PetscCall(keep_beside_stiffer_cells(space, marks));
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) families += marks[cell] == MARK_COARSEN;
  families /= family;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &families, 1, MPI_INT64_T, MPI_SUM, mesh->comm));
  *origins = NULL;
  *coarse = (Mesh){0};
  if (mesh->coarse->is_pinched ? families * family == mesh->global_cell_count
                               : (double)(mesh->global_cell_count - families * (family - 1)) <= most_cells)
    PetscCall(mesh_adapt(mesh, marks, coarse, origins));
  if ((double)coarse->global_cell_count > most_cells) { /* balancing has undone too much */
    PetscCall(mesh_destroy(coarse));
    PetscCall(PetscFree(*origins));
    *coarse = (Mesh){0};
  }
  PetscCall(PetscFree(marks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Finds a coarse cell's fine DoFs, on a grid of 3 nodes in each direction, and what it inherits. A cell that was not
 * merged has fine DoFs only at the corners of that grid. */
static void nest_cell(const LevelSpace *space, int32_t first, bool is_merged, int32_t *fine_dofs,
                      InheritedData *inherited) {
  const Elements *cells = &space->regions[CELLS].elements;
  const int dim = cells->dim;
  memset(fine_dofs, -1, (size_t)integer_power(3, dim) * sizeof *fine_dofs);
  *inherited = (InheritedData){.material = cells->materials[first]};
  for (int child = 0; child < 1 << dim; child++) {
    const int32_t cell = is_merged ? first + child : first, *dofs = &cells->dofs[(size_t)cell << dim];
    const unsigned mask = mask_of(cells, cell);
    inherited->constrained_corners |= constrained_components(space, dofs[child]) << 3 * child;
    for (int k = 0; k < 1 << dim; k++)
      if ((is_merged || k == child) && !(mask && hanging_directions(mask, dim, 2, k)))
        fine_dofs[(corner_node(3, child) + corner_node(3, k)) / 2] = dofs[k];
  }
  for (int face = 0; face < 2 * dim; face++) {
    const int32_t found = find_face(space, is_merged ? first + cube_face_corner(face, 0) : first, face);
    if (found != NO_FACE) inherited->face_materials[face] = space->regions[FACES].elements.materials[found];
  }
}

static PetscErrorCode inherit_constraints(const InheritedData *inherited, LevelSpace *coarse) {
  PetscFunctionBeginUser;
  const Elements *cells = &coarse->regions[CELLS].elements;
  GhostedVector flags;
  const GhostLayout *layout = &coarse->layout;
  PetscCall(vector_create(layout, &flags));
  for (int32_t cell = 0; cell < cells->count; cell++)
    for (int bit = 0; inherited[cell].constrained_corners >> bit; bit++)
      if (inherited[cell].constrained_corners >> bit & 1 &&
          !hanging_directions(mask_of(cells, cell), cells->dim, 2, bit / 3))
        flags.values[cells->dofs[((size_t)cell << cells->dim) + bit / 3] * components_of(cells) + bit % 3] = 1;
  PetscCall(share_maximum(&flags));
  PetscCall(PetscMalloc1(local_length(layout), &coarse->constrained));
  for (size_t i = 0; i < local_length(layout); i++) coarse->constrained[i] = flags.values[i] > 0;
  PetscCall(vector_destroy(&flags));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode build_coarse_space(const LevelSpace *space, const InheritedData *inherited, LevelSpace *coarse) {
  PetscFunctionBeginUser;
  Elements *cells = &coarse->regions[CELLS].elements, *faces = &coarse->regions[FACES].elements;
  MeshTransform straight = *space->fine->transform;
  straight.degree = 1;
  double lost[3];
  PetscCall(dofs_create(&coarse->mesh, 1, &coarse->dofs));
  *cells = (Elements){.degree = 1,
                      .is_vector = space->regions[CELLS].elements.is_vector,
                      .dofs = coarse->dofs.of_cells,
                      .masks = coarse->dofs.masks};
  PetscCall(cell_geometry_create(&coarse->mesh, &straight, cells, lost));
  PetscCall(boundary_geometry_create(&coarse->mesh, cells, &coarse->faces, faces));
  PetscCall(PetscMalloc1(cells->count, &cells->materials));
  PetscCall(PetscMalloc1(faces->count, &faces->materials));
  for (int32_t cell = 0; cell < cells->count; cell++) cells->materials[cell] = inherited[cell].material;
  for (int32_t f = 0; f < faces->count; f++)
    faces->materials[f] = inherited[coarse->faces[f].cell].face_materials[coarse->faces[f].face];
  for (int r = 0; r < REGION_COUNT; r++) {
    coarse->regions[r].material_count = space->regions[r].material_count;
    coarse->regions[r].materials = space->regions[r].materials;
    PetscCall(region_upload(&coarse->regions[r], space_device(space)));
  }
  PetscCall(patches_create(space->fine->structure, space_device(space), coarse->regions, &coarse->dofs, NULL));
  PetscCall(space_create_layout(coarse));
  PetscCall(inherit_constraints(inherited, coarse));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode space_merge_cells(const LevelSpace *space, LevelSpace *coarse, Nesting *nesting, bool *made) {
  PetscFunctionBeginUser;
  Mesh *mesh = &coarse->mesh;
  int32_t *origins;
  *coarse = (LevelSpace){.kind = SPACE_OF_LARGER_CELLS, .fine = space->fine};
  PetscCall(coarsen_mesh(space, mesh, &origins));
  *made = mesh->global_cell_count > 0;
  if (!*made) PetscFunctionReturn(PETSC_SUCCESS);

  const size_t per_cell = (size_t)integer_power(3, mesh->dim);
  InheritedData *inherited;
  *nesting = (Nesting){.type = mesh_type(mesh), .fine_nodes = 3, .coarse_nodes = 2, .cell_count = mesh->cell_count};
  PetscCall(memory_allocate(ON_HOST, mesh->cell_count * per_cell * sizeof(int32_t), &nesting->fine_dofs));
  PetscCall(PetscMalloc1(mesh->cell_count, &inherited));
#pragma omp parallel for
  for (int32_t cell = 0; cell < mesh->cell_count; cell++)
    nest_cell(space, origins[cell], mesh->cells[cell].level < space->mesh.cells[origins[cell]].level,
              &nesting->fine_dofs[cell * per_cell], &inherited[cell]);
  PetscCall(PetscFree(origins));

  int ranks;
  PetscCallMPI(MPI_Comm_size(mesh->comm, &ranks));
  ranks = (int)PetscClipInterval(mesh->global_cell_count / least_cells_per_rank[space_device(space)], 1, ranks);
  PetscCall(mesh_partition_onto(mesh, ranks, &nesting->migration));
  PetscCall(migrate_cell_data(&nesting->migration, sizeof *inherited, &inherited));
  PetscCall(build_coarse_space(space, inherited, coarse));
  PetscCall(PetscFree(inherited));
  PetscFunctionReturn(PETSC_SUCCESS);
}
