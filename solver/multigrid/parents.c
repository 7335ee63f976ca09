/* The interpolation from linear elements on the file's own cells, the parents, to the cells that came from them: by
 * splitting them into hexahedra, or by bisecting simplices.
 *
 * Each hexahedron of a split cell is a tree, and has exactly one corner at a vertex of its parent. A simplex is its own
 * tree, and has all. Of the trees that meet at a vertex, the first represents it. */
#include "device/memory.h"
#include "partition/mesh.h"
#include "solver/multigrid/assemble.h"

/* With more cells for each tree, the parents are too coarse to be the next level. With fewer simplices, they are hardly
 * coarser. */
enum { MOST_CUBES_PER_TREE = 2, FEWEST_SIMPLICES_PER_TREE = 3, MOST_SIMPLICES_PER_TREE = 12 };

static int corner_at_parent_vertex(const CoarseMesh *coarse, int32_t tree) {
  int corner = 0;
  while (__builtin_popcount(coarse->spans[8 * (size_t)tree + corner]) > 1) corner++;
  return corner;
}

/* A slot is a corner of a tree. Returns the first slot at the same vertex. */
static int32_t first_slot_at(const CoarseMesh *coarse, int32_t slot) {
  const Junctions *corners = &coarse->corners;
  const int32_t junction = corners->of_tree[slot], first = junction < 0 ? 0 : corners->start[junction];
  return junction < 0 ? slot : corners->trees[first] * corner_count(tree_type(coarse)) + corners->positions[first];
}

static int32_t first_sibling(const CoarseMesh *coarse, int32_t tree) {
  return tree - __builtin_ctz(coarse->spans[8 * (size_t)tree + corner_at_parent_vertex(coarse, tree)]);
}

bool parents_are_next_level(bool is_simplex, bool is_split, double cells_per_tree) {
  if (is_simplex) return cells_per_tree >= FEWEST_SIMPLICES_PER_TREE && cells_per_tree <= MOST_SIMPLICES_PER_TREE;
  return is_split && cells_per_tree <= MOST_CUBES_PER_TREE;
}

bool has_parent_level(const LevelSpace *space) {
  const CoarseMesh *coarse = space->mesh.coarse;
  return parents_are_next_level(coarse->is_simplex, coarse->is_split,
                                (double)space->mesh.global_cell_count / coarse->tree_count);
}

typedef struct {
  const LevelSpace *space;
  int per_tree;       /* vertices of the parents */
  PetscInt *vertices; /* [tree][its vertex]: the global number, or -1 if it is constrained */
  int64_t *slots;     /* [row]: a corner of a cell that names the row's node */
} Parents;

/* The corner of a tree that is its vertex k. */
static int corner_of_vertex(const CoarseMesh *coarse, int32_t tree, int k) {
  return coarse->is_simplex ? k : corner_at_parent_vertex(coarse, tree);
}

/* The place in `vertices` that represents this one. */
static size_t representative_of(const Parents *parents, size_t place) {
  const CoarseMesh *coarse = parents->space->mesh.coarse;
  const int corners = corner_count(tree_type(coarse));
  const int32_t tree = (int32_t)(place / parents->per_tree);
  const int32_t slot =
      first_slot_at(coarse, tree * corners + corner_of_vertex(coarse, tree, (int)(place % parents->per_tree)));
  return (size_t)(coarse->is_simplex ? slot : slot / corners);
}

/* A vertex belongs to the rank whose cell lies at it, in the tree that represents it. `places` lists this rank's. */
static PetscInt find_own_vertices(const Parents *parents, const PetscInt *numbers, PetscInt *places,
                                  double (*positions)[3]) {
  const LevelSpace *space = parents->space;
  const Mesh *mesh = &space->mesh;
  PetscInt count = 0;
  for (int32_t cell = 0; cell < mesh->cell_count; cell++)
    for (int k = 0; k < parents->per_tree; k++) {
      const int32_t tree = mesh->cells[cell].tree;
      const int corner = corner_of_vertex(mesh->coarse, tree, k);
      const size_t place = (size_t)tree * parents->per_tree + k, slot = (size_t)cell * space->dofs.per_cell + corner;
      const TreePart part = mesh->coarse->is_simplex ? simplex_part(tree, 1u << corner) : cube_part(tree, 0, corner);
      if (representative_of(parents, place) != place || !cell_touches_part(mesh->coarse, &mesh->cells[cell], part) ||
          number_of_node(space, numbers, space->dofs.of_cells[slot]) < 0)
        continue;
      places[count] = (PetscInt)place;
      memcpy(positions[count++], &space->regions[CELLS].elements.corners[3 * slot], sizeof *positions);
    }
  return count;
}

static PetscErrorCode number_vertices(Parents *parents, const PetscInt *numbers, Share *share,
                                      double (**positions)[3]) {
  PetscFunctionBeginUser;
  const Mesh *mesh = &parents->space->mesh;
  const size_t length = (size_t)mesh->coarse->tree_count * parents->per_tree,
               most = PetscMin(length, (size_t)mesh->cell_count * parents->per_tree);
  PetscInt *places;
  PetscCall(PetscMalloc1(most, &places));
  PetscCall(memory_allocate(ON_HOST, most * sizeof **positions, positions));
  PetscCall(share_create(mesh->comm, find_own_vertices(parents, numbers, places, *positions), share));
  PetscCall(PetscMalloc1(length, &parents->vertices));
  for (size_t place = 0; place < length; place++) parents->vertices[place] = -1;
  for (PetscInt k = 0; k < share->count; k++) parents->vertices[places[k]] = share->first + k;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, parents->vertices, (int)length, MPIU_INT, MPI_MAX, mesh->comm));
#pragma omp parallel for
  for (size_t place = 0; place < length; place++)
    if (representative_of(parents, place) != place)
      parents->vertices[place] = parents->vertices[representative_of(parents, place)];
  PetscCall(PetscFree(places));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The place in its tree of the node that a cell's corner names. A hanging corner names that of the cell's parent. */
static void place_in_tree(const LevelSpace *space, int32_t number, int corner, double at[3]) {
  const Mesh *mesh = &space->mesh;
  const unsigned mask = mask_of(&space->regions[CELLS].elements, number);
  const bool hangs = mask && hanging_directions(mask, mesh->dim, 2, corner);
  const Cell cell = cell_ancestor(mesh->coarse, mesh->cells[number], mesh->cells[number].level - hangs);
  const CellFrame frame = cell_frame(mesh->coarse, &cell);
  double in_cell[3];
  for (int d = 0; d < 3; d++) in_cell[d] = corner_coordinate(mesh_type(mesh), corner, d);
  point_in_frame(&frame, in_cell, at);
}

/* A corner of a tree is the mean of some corners of its parent, and its span has a bit for each of those. */
static void interpolate_node(const void *context, PetscInt row, RowSum *sum) {
  const Parents *parents = context;
  const Mesh *mesh = &parents->space->mesh;
  const int components = space_components(parents->space), corners = corner_count(mesh_type(mesh));
  const int32_t cell = (int32_t)(parents->slots[row] / corners), tree = mesh->cells[cell].tree;
  const PetscInt *vertices =
      &parents->vertices[mesh->coarse->is_simplex ? tree * corners : first_sibling(mesh->coarse, tree)];
  double at[3];
  place_in_tree(parents->space, cell, (int)(parents->slots[row] % corners), at);
  for (int corner = 0; corner < corners; corner++) {
    const double weight = corner_function(mesh_type(mesh), corner, at);
    const unsigned span = mesh->coarse->is_simplex ? 1u << corner : mesh->coarse->spans[8 * (size_t)tree + corner];
    for (int k = 0; weight != 0 && span >> k; k++) {
      if (!(span >> k & 1) || vertices[k] < 0) continue;
      const size_t place = place_in_row(sum, vertices[k]);
      for (int c = 0; sum->values && c < components; c++)
        sum->values[(place * components + c) * components + c] += weight / __builtin_popcount(span);
    }
  }
}

PetscErrorCode assemble_parent_interpolation(const LevelSpace *space, const PetscInt *numbers, Share rows,
                                             BlockMatrix *interpolation, double (**positions)[3]) {
  PetscFunctionBeginUser;
  const Mesh *mesh = &space->mesh;
  const int components = space_components(space);
  Parents parents = {.space = space, .per_tree = mesh->coarse->is_simplex ? mesh->dim + 1 : 1};
  *interpolation = (BlockMatrix){mesh->comm, components, components, .rows = rows};
  PetscCall(number_vertices(&parents, numbers, &interpolation->columns, positions));
  PetscCall(PetscMalloc1(rows.count, &parents.slots));
  for (int64_t slot = 0; slot < (int64_t)mesh->cell_count * space->dofs.per_cell; slot++) {
    const int32_t node = space->dofs.of_cells[slot];
    const PetscInt number = node < space->dofs.owned_count ? number_of_node(space, numbers, node) : -1;
    if (number >= 0) parents.slots[number / components - rows.first] = slot;
  }
  PetscCall(block_matrix_build(interpolate_node, &parents, interpolation));
  PetscCall(PetscFree(parents.slots));
  PetscCall(PetscFree(parents.vertices));
  PetscFunctionReturn(PETSC_SUCCESS);
}
