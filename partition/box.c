#include "partition/coarse_mesh.h"
#include "partition/simplex/connect.h"

/* The box in units of trees. */
typedef struct {
  const Box *box;
  int level, size[3];
  int32_t *tree_at; /* x fastest; -1 where removed */
  int (*position)[3];
  int32_t tree_count;
} Lattice;

static size_t linear(const int size[3], const int at[3]) { return ((size_t)at[2] * size[1] + at[1]) * size[0] + at[0]; }

static bool merges_evenly(const Box *box, int level) {
  const int *cells = box->cells;
  for (int d = 0; d < box->dim; d++)
    if (cells[d] % (1 << level)) return false;
  const int block = -(1 << level);
  for (int z = 0; box->removed && z < cells[2]; z++)
    for (int y = 0; y < cells[1]; y++)
      for (int x = 0; x < cells[0]; x++)
        if (box->removed[linear(cells, (int[]){x, y, z})] !=
            box->removed[linear(cells, (int[]){x & block, y & block, z & block})])
          return false;
  return true;
}

/* Orders the trees by halving the longest side again and again. Any range of that order is compact, and on a cube it is
 * the Z curve. */
static void number_trees(Lattice *lattice, const int lower[3], const int size[3]) {
  int longest = 2;
  for (int d = 1; d >= 0; d--)
    if (size[d] > size[longest]) longest = d;
  if (size[longest] == 1) {
    const int level = lattice->level, cell[3] = {lower[0] << level, lower[1] << level, lower[2] << level};
    const bool removed = lattice->box->removed && lattice->box->removed[linear(lattice->box->cells, cell)];
    lattice->tree_at[linear(lattice->size, lower)] = removed ? -1 : lattice->tree_count;
    if (!removed) memcpy(lattice->position[lattice->tree_count++], lower, sizeof(int[3]));
    return;
  }
  int part[3] = {size[0], size[1], size[2]}, second[3] = {lower[0], lower[1], lower[2]};
  part[longest] = (size[longest] + 1) / 2;
  number_trees(lattice, lower, part);
  second[longest] += part[longest];
  part[longest] = size[longest] - part[longest];
  number_trees(lattice, second, part);
}

enum { REMOVED = -1, OUTSIDE = -2 };

static int32_t tree_beside(const Lattice *lattice, int32_t tree, const int step[3]) {
  int at[3];
  for (int d = 0; d < 3; d++) {
    at[d] = lattice->position[tree][d] + step[d];
    if (lattice->box->periodic[d]) at[d] = (at[d] + lattice->size[d]) % lattice->size[d];
    if (at[d] < 0 || at[d] >= lattice->size[d]) return OUTSIDE;
  }
  return lattice->tree_at[linear(lattice->size, at)];
}

static PetscErrorCode create_vertices(const Lattice *lattice, CoarseMesh *mesh) {
  PetscFunctionBeginUser;
  const int dim = mesh->dim, corners = 1 << dim;
  const int size[3] = {lattice->size[0] + 1, lattice->size[1] + 1, dim == 3 ? lattice->size[2] + 1 : 1};
  mesh->vertex_count = size[0] * size[1] * size[2];
  PetscCall(PetscCalloc1(3 * (size_t)mesh->vertex_count, &mesh->vertices));
  PetscCall(PetscMalloc1((size_t)mesh->tree_count * corners, &mesh->tree_vertices));
  for (int32_t tree = 0; tree < mesh->tree_count; tree++)
    for (int corner = 0; corner < corners; corner++) {
      int at[3];
      for (int d = 0; d < 3; d++) at[d] = lattice->position[tree][d] + (corner >> d & 1);
      const size_t vertex = linear(size, at);
      mesh->tree_vertices[(size_t)tree * corners + corner] = (int32_t)vertex;
      for (int d = 0; d < dim; d++)
        mesh->vertices[3 * vertex + d] =
            between(lattice->box->lower[d], lattice->box->upper[d], (double)at[d] / lattice->size[d]);
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

enum { REMOVED_SIDE = 6, SIDES };

/* The side of the box on which a tree's face lies, or -1 if the face has a neighbor. */
static int side_of_face(const Lattice *lattice, int32_t tree, int face, int32_t *neighbor) {
  int step[3] = {0};
  step[face / 2] = face % 2 ? 1 : -1;
  *neighbor = tree_beside(lattice, tree, step);
  return *neighbor >= 0 ? -1 : *neighbor == OUTSIDE ? face : REMOVED_SIDE;
}

static PetscErrorCode connect_faces(const Lattice *lattice, CoarseMesh *mesh, size_t side_sizes[SIDES]) {
  PetscFunctionBeginUser;
  const int faces = 2 * mesh->dim;
  const size_t count = (size_t)mesh->tree_count * faces;
  PetscCall(PetscMalloc1(count, &mesh->face_neighbors));
  PetscCall(PetscMalloc1(count, &mesh->neighbor_faces));
  for (size_t i = 0; i < count; i++) {
    int32_t tree = (int32_t)(i / faces), neighbor;
    const int face = (int)(i % faces), side = side_of_face(lattice, tree, face, &neighbor);
    mesh->face_neighbors[i] = side < 0 ? neighbor : tree;
    mesh->neighbor_faces[i] = (int8_t)(side < 0 ? face ^ 1 : face);
    if (side >= 0) side_sizes[side]++;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Makes a group of each side. A side that is periodic or wholly removed gets none. */
static PetscErrorCode group_sides(const Lattice *lattice, const size_t side_sizes[SIDES], CoarseMesh *mesh) {
  PetscFunctionBeginUser;
  static const char *const names[SIDES] = {"xmin", "xmax", "ymin", "ymax", "zmin", "zmax", "removed"};
  size_t next[SIDES], total = 0;
  PetscCall(PetscMalloc1(SIDES, &mesh->groups));
  for (int side = 0; side < SIDES; total += side_sizes[side++]) {
    MeshGroup group = {
        .number = NO_NUMBER, .dim = mesh->dim - 1, .first = next[side] = total, .count = side_sizes[side]};
    group.size = (int64_t)group.count << group.dim * mesh->base_level;
    snprintf(group.name, sizeof group.name, "%s", names[side]);
    if (group.count) mesh->groups[mesh->group_count++] = group;
  }
  PetscCall(PetscMalloc1(total, &mesh->members));
  for (int32_t tree = 0, neighbor; tree < mesh->tree_count; tree++)
    for (int face = 0; face < 2 * mesh->dim; face++)
      if (is_boundary(mesh, tree, face))
        mesh->members[next[side_of_face(lattice, tree, face, &neighbor)]++] = face_part(tree_type(mesh), tree, face);
  if (side_sizes[REMOVED_SIDE])
    qsort(&mesh->members[total - side_sizes[REMOVED_SIDE]], side_sizes[REMOVED_SIDE], sizeof(TreePart), compare_parts);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Finds the trees that meet `tree` at its corner or edge `position`. around[k] is the one in which that corner or edge
 * has position k, or is negative if there is none. A position has a bit for each direction except `along`, the edge's
 * direction, which is -1 for a corner. */
static void trees_around(const Lattice *lattice, int32_t tree, int along, int position, int count, int32_t *around) {
  for (int k = 0; k < count; k++) {
    int step[3] = {0}, bit = 0;
    for (int d = 0; d < lattice->box->dim; d++) {
      if (d == along) continue;
      step[d] = (position >> bit & 1) - (k >> bit & 1);
      bit++;
    }
    around[k] = tree_beside(lattice, tree, step);
  }
}

/* The mesh is pinched if a tree around this corner or edge cannot be reached through faces. Two trees share a face if
 * their positions differ in one bit. */
static void look_for_pinch(const int32_t *around, int count, int position, CoarseMesh *mesh) {
  int reached = 1 << position;
  for (int round = 1; round < count; round++)
    for (int k = 0; k < count; k++)
      for (int bit = 1; bit < count; bit *= 2) reached |= (around[k] >= 0 && (reached >> (k ^ bit) & 1)) << k;
  for (int k = 0; k < count && !mesh->is_pinched; k++) {
    mesh->is_pinched = around[k] >= 0 && !(reached >> k & 1);
    mesh->pinched[0] = around[position];
    mesh->pinched[1] = around[k];
  }
}

static PetscErrorCode find_junctions(const Lattice *lattice, bool edges, CoarseMesh *mesh) {
  PetscFunctionBeginUser;
  Junctions *junctions = edges ? &mesh->edges : &mesh->corners;
  const int around_count = edges ? 4 : 1 << lattice->box->dim, per_tree = edges ? 12 : around_count;
  const size_t slots = (size_t)lattice->tree_count * per_tree;
  PetscCall(PetscMalloc1(slots, &junctions->of_tree));
  PetscCall(PetscCalloc1(slots / 2 + 1, &junctions->start));
  PetscCall(PetscMalloc1(slots, &junctions->trees));
  PetscCall(PetscMalloc1(slots, &junctions->positions));
  for (size_t slot = 0; slot < slots; slot++) junctions->of_tree[slot] = -1;
  int32_t members = 0;
  for (size_t slot = 0; slot < slots; slot++) {
    if (junctions->of_tree[slot] >= 0) continue;
    const int own = (int)(slot % per_tree), position = own % around_count;
    int32_t around[8] = {0};
    trees_around(lattice, (int32_t)(slot / per_tree), edges ? own / 4 : -1, position, around_count, around);
    int meeting = 0;
    for (int k = 0; k < around_count; k++) meeting += around[k] >= 0;
    if (meeting == 1) continue;
    if (lattice->box->removed) look_for_pinch(around, around_count, position, mesh);
    for (int step = 0; step < around_count; step++) {
      const int k = position ^ step;
      if (around[k] < 0) continue;
      junctions->of_tree[(size_t)around[k] * per_tree + own - position + k] = junctions->count;
      junctions->trees[members] = around[k];
      junctions->positions[members++] = (int8_t)(own - position + k);
    }
    junctions->start[++junctions->count] = members;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode create_cubes(const Box *box, int most_levels, CoarseMesh *mesh) {
  PetscFunctionBeginUser;
  Lattice lattice = {.box = box};
  while (lattice.level < most_levels && merges_evenly(box, lattice.level + 1)) lattice.level++;
  for (int d = 0; d < 3; d++) lattice.size[d] = d < box->dim ? box->cells[d] >> lattice.level : 1;
  const size_t sites = (size_t)lattice.size[0] * lattice.size[1] * lattice.size[2];
  PetscCall(PetscMalloc2(sites, &lattice.tree_at, sites, &lattice.position));
  number_trees(&lattice, (int[3]){0}, lattice.size);

  *mesh =
      (CoarseMesh){.dim = box->dim, .base_level = lattice.level, .tree_count = lattice.tree_count, .curved_degree = 1};
  size_t side_sizes[SIDES] = {0};
  PetscCall(create_vertices(&lattice, mesh));
  PetscCall(connect_faces(&lattice, mesh, side_sizes));
  PetscCall(group_sides(&lattice, side_sizes, mesh));
  if (box->dim == 3) PetscCall(find_junctions(&lattice, true, mesh));
  PetscCall(find_junctions(&lattice, false, mesh));
  PetscCall(PetscMalloc1(mesh->tree_count, &mesh->bodies));
  label_bodies(mesh);
  PetscCall(PetscFree2(lattice.tree_at, lattice.position));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode coarse_mesh_from_box(const Box *box, int refinements, CoarseMesh *mesh) {
  PetscFunctionBeginUser;
  const int most_levels = box->limits_merging ? box->most_merged_levels : MAX_REFINEMENT_LEVEL - refinements;
  if (!box->is_simplex) PetscFunctionReturn(create_cubes(box, most_levels, mesh));
  CoarseMesh cubes = {0};
  PetscCall(create_cubes(box, 0, &cubes));
  PetscCall(split_box(&cubes, mesh));
  PetscCall(coarse_mesh_destroy(&cubes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

double box_estimate_tree_count(const Box *box, int refinements) {
  int level = 0;
  while (!box->is_simplex && !box->removed && level < MAX_REFINEMENT_LEVEL - refinements &&
         merges_evenly(box, level + 1))
    level++;
  return ldexp((double)cells_per_cube(cell_type(box->dim, box->is_simplex)) * box->cells[0] * box->cells[1] *
                   box->cells[2],
               -box->dim * level);
}
