/* Numbers the nodes of whole trees, each as one cell, without p4est, which needs 30 microseconds for each tree. The
 * coarse mesh already says which trees meet where.
 *
 * A node belongs to the first tree that has it. That tree and the node's index in it form a key, which every rank can
 * compute without messages. The nodes are numbered in the order of their keys. */
#include "host/equals.h"
#include "host/huge_pages.h"
#include "partition/forest.h"
#include <sc.h>

typedef struct {
  int64_t *items;
  size_t count, capacity;
} Keys;

typedef struct {
  const CoarseMesh *coarse;
  const int64_t *first_trees;
  int ranks, degree, per_tree;
  int32_t first, end; /* this rank's trees */
  int32_t *numbers;   /* [own tree][node] */
  Keys ghosts;
  Keys exports; /* the rank that needs an owned node in the upper 32 bits, and the node's number below */
} TreeNumbering;

/* A node's key in the tree that owns it, and the trees that share the node. */
typedef struct {
  int64_t key;
  const int32_t *sharers, *end_of_sharers;
} NodeOwner;

static int64_t key_at(const TreeNumbering *numbering, int32_t tree, const int at[3]) {
  const int width = numbering->degree + 1;
  return (int64_t)tree * numbering->per_tree + (at[2] * width + at[1]) * width + at[0];
}

static int64_t key_across_face(const TreeNumbering *numbering, int32_t tree, int face, const int at[3]) {
  const CoarseMesh *coarse = numbering->coarse;
  int across[4], there[3];
  const int other = corners_across(coarse, tree, face, across), origin = cube_face_corner(other, across[0]);
  for (int d = 0; d < 3; d++) there[d] = origin >> d & 1 ? numbering->degree : 0;
  for (int axis = 0; axis < coarse->dim - 1; axis++) {
    const int d = __builtin_ctz((unsigned)(origin ^ cube_face_corner(other, across[1 << axis])));
    there[d] = abs(there[d] - at[axis + (axis >= face / 2)]);
  }
  return key_at(numbering, coarse->face_neighbors[(size_t)tree * 2 * coarse->dim + face], there);
}

/* `along` is the direction of the node's edge, or -1 at a corner. */
static NodeOwner owner_at_junction(const TreeNumbering *numbering, int32_t tree, int along, const int at[3],
                                   NodeOwner own) {
  const CoarseMesh *coarse = numbering->coarse;
  const Junctions *junctions = along < 0 ? &coarse->corners : &coarse->edges;
  const int per_tree = along < 0 ? 1 << coarse->dim : 12;
  int position = along < 0 ? 0 : 4 * along, there[3];
  for (int d = 0, bit = 0; d < 3; d++)
    if (d != along) position += (at[d] > 0) << bit++;
  const int32_t junction = junctions->of_tree[(size_t)tree * per_tree + position];
  if (junction < 0) return own;
  const int32_t first = junctions->start[junction];
  int32_t member = first;
  while (along >= 0 && (junctions->trees[member] != tree || junctions->positions[member] % 12 != position)) member++;
  const int owners = (uint8_t)junctions->positions[first], owners_along = along < 0 ? -1 : owners % 12 / 4;
  for (int d = 0, bit = 0; d < 3; d++)
    if (d != owners_along) there[d] = owners >> bit++ & 1 ? numbering->degree : 0;
  if (along >= 0)
    there[owners_along] = owners / 12 == junctions->positions[member] / 12 ? at[along] : numbering->degree - at[along];
  return (NodeOwner){key_at(numbering, junctions->trees[first], there), &junctions->trees[first],
                     &junctions->trees[junctions->start[junction + 1]]};
}

static NodeOwner owner_of(const TreeNumbering *numbering, int32_t tree, const int at[3]) {
  const CoarseMesh *coarse = numbering->coarse;
  const NodeOwner own = {key_at(numbering, tree, at), NULL, NULL};
  int ends = 0, face = 0, along = -1;
  for (int d = 0; d < coarse->dim; d++)
    if (at[d] > 0 && at[d] < numbering->degree)
      along = d;
    else
      ends++, face = 2 * d + (at[d] > 0);
  if (ends > 1) return owner_at_junction(numbering, tree, along, at, own);
  if (ends == 0 || is_boundary(coarse, tree, face)) return own;
  const int32_t *neighbor = &coarse->face_neighbors[(size_t)tree * 2 * coarse->dim + face];
  const int64_t across = *neighbor > tree ? own.key : key_across_face(numbering, tree, face, at);
  return (NodeOwner){PetscMin(own.key, across), neighbor, neighbor + 1};
}

static PetscErrorCode add_key(Keys *keys, int64_t key) {
  PetscFunctionBeginUser;
  if (keys->count == keys->capacity) {
    keys->capacity = 2 * keys->capacity + 64;
    PetscCall(PetscRealloc(keys->capacity * sizeof key, &keys->items));
  }
  keys->items[keys->count++] = key;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void sort_distinct(Keys *keys) {
  if (keys->count == 0) return;
  qsort(keys->items, keys->count, sizeof *keys->items, sc_int64_compare);
  size_t kept = 1;
  for (size_t k = 1; k < keys->count; k++)
    if (keys->items[k] != keys->items[kept - 1]) keys->items[kept++] = keys->items[k];
  keys->count = kept;
}

static size_t count_below(const int64_t *sorted, size_t count, int64_t value) {
  size_t low = 0;
  while (low < count) {
    const size_t middle = low + (count - low) / 2;
    if (sorted[middle] < value)
      low = middle + 1;
    else
      count = middle;
  }
  return low;
}

static PetscErrorCode export_node(TreeNumbering *numbering, NodeOwner owner, int32_t number) {
  PetscFunctionBeginUser;
  for (const int32_t *tree = owner.sharers; tree != owner.end_of_sharers; tree++) {
    if (*tree < numbering->end) continue;
    const size_t rank = count_below(numbering->first_trees, (size_t)numbering->ranks, *tree + 1) - 1;
    PetscCall(add_key(&numbering->exports, (int64_t)rank << 32 | number));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool is_exported(const TreeNumbering *numbering, NodeOwner owner) {
  for (const int32_t *tree = owner.sharers; tree != owner.end_of_sharers; tree++)
    if (*tree >= numbering->end) return true;
  return false;
}

/* A row is a line of a tree's nodes along x. */
static int32_t row_count(const TreeNumbering *numbering) {
  return (numbering->end - numbering->first) * (numbering->per_tree / (numbering->degree + 1));
}

static NodeOwner owner_in_row(const TreeNumbering *numbering, int32_t row, int x) {
  const int width = numbering->degree + 1, rows = numbering->per_tree / width;
  return owner_of(numbering, numbering->first + row / rows, (int[]){x, row % rows % width, row % rows / width});
}

/* `firsts` gets each node's owner, by its place among this rank's nodes. A ghost gets -1.
 * `is_at_border` flags the rows with ghosts or exports. */
static void find_owners(const TreeNumbering *numbering, int32_t *firsts, bool *is_at_border) {
  const int64_t first_key = (int64_t)numbering->first * numbering->per_tree;
  const int width = numbering->degree + 1;
#pragma omp parallel for schedule(dynamic, 256)
  for (int32_t row = 0; row < row_count(numbering); row++)
    for (int x = 0; x < width; x++) {
      const NodeOwner owner = owner_in_row(numbering, row, x);
      firsts[row * width + x] = owner.key < first_key ? -1 : (int32_t)(owner.key - first_key);
      is_at_border[row] |= owner.key < first_key || is_exported(numbering, owner);
    }
}

static PetscErrorCode number_border(TreeNumbering *numbering, const int32_t *firsts, const bool *is_at_border,
                                    int32_t owned_count) {
  PetscFunctionBeginUser;
  const int width = numbering->degree + 1;
  Keys *ghosts = &numbering->ghosts;
  for (int32_t row = 0; row < row_count(numbering); row++)
    for (int32_t x = 0, slot = row * width; is_at_border[row] && x < width; x++, slot++) {
      if (firsts[slot] < 0) PetscCall(add_key(ghosts, owner_in_row(numbering, row, x).key));
      if (firsts[slot] == slot)
        PetscCall(export_node(numbering, owner_in_row(numbering, row, x), numbering->numbers[slot]));
    }
  sort_distinct(ghosts);
  sort_distinct(&numbering->exports);
  for (int32_t row = 0; row < row_count(numbering); row++)
    for (int32_t x = 0, slot = row * width; is_at_border[row] && x < width; x++, slot++)
      if (firsts[slot] < 0)
        numbering->numbers[slot] =
            owned_count + (int32_t)count_below(ghosts->items, ghosts->count, owner_in_row(numbering, row, x).key);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Ghosts come from lower ranks, and exports go to higher ones. */
static PetscErrorCode list_neighbors(const TreeNumbering *numbering, ForestNodes *nodes) {
  PetscFunctionBeginUser;
  const Keys *ghosts = &numbering->ghosts, *exports = &numbering->exports;
  PetscCall(PetscMalloc1(numbering->ranks, &nodes->neighbors));
  PetscCall(PetscMalloc1(exports->count, &nodes->exports));
  for (size_t e = 0; e < exports->count; e++) nodes->exports[e] = (int32_t)exports->items[e];
  size_t ghost = 0, export = 0;
  for (int rank = 0; rank < numbering->ranks; rank++) {
    const size_t ghost_end =
                     count_below(ghosts->items, ghosts->count, numbering->first_trees[rank + 1] * numbering->per_tree),
                 export_end = count_below(exports->items, exports->count, (int64_t)(rank + 1) << 32);
    if (ghost_end > ghost || export_end > export)
      nodes->neighbors[nodes->neighbor_count++] =
          (NodeNeighbor){rank, nodes->owned_count + (int32_t)ghost, (int32_t)(ghost_end - ghost),
                         (int32_t)(export_end - export), export_end > export ? &nodes->exports[export] : NULL};
    ghost = ghost_end, export = export_end;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode number_tree_nodes(const Mesh *mesh, const int64_t *first_trees, int degree, ForestNodes *nodes) {
  PetscFunctionBeginUser;
  TreeNumbering numbering = {.coarse = mesh->coarse, .first_trees = first_trees, .degree = degree};
  int rank;
  PetscCallMPI(MPI_Comm_rank(mesh->comm, &rank));
  PetscCallMPI(MPI_Comm_size(mesh->comm, &numbering.ranks));
  numbering.per_tree = (degree + 1) * (degree + 1) * (mesh->dim == 3 ? degree + 1 : 1);
  numbering.first = (int32_t)first_trees[rank];
  numbering.end = (int32_t)first_trees[rank + 1];
  const size_t count = (size_t)(numbering.end - numbering.first) * numbering.per_tree;
  int32_t *firsts;
  bool *is_at_border;
  PetscCall(CallocLarge(count, &numbering.numbers));
  PetscCall(CallocLarge(count, &firsts));
  PetscCall(CallocLarge(row_count(&numbering), &is_at_border));
  *nodes = (ForestNodes){.degree = degree, .cell_nodes = numbering.numbers};
  find_owners(&numbering, firsts, is_at_border);
  nodes->owned_count = number_distinct(count, firsts, numbering.numbers);
  PetscCall(number_border(&numbering, firsts, is_at_border, nodes->owned_count));
  PetscCall(PetscFree(firsts));
  PetscCall(PetscFree(is_at_border));
  nodes->local_count = nodes->owned_count + (int32_t)numbering.ghosts.count;
  PetscCall(list_neighbors(&numbering, nodes));
  PetscCall(PetscFree(numbering.ghosts.items));
  PetscCall(PetscFree(numbering.exports.items));
  PetscFunctionReturn(PETSC_SUCCESS);
}
