/* Numbers the nodes of unrefined trees. p4est needs 30 microseconds for each tree, and the coarse mesh already says
 * which trees meet where.
 *
 * A node belongs to the first tree that has it. That tree and the node's place in it make a key, which every rank can
 * work out alone, and the nodes are numbered in the order of their keys. */
#include "partition/forest.h"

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
  Keys exports; /* the rank that needs an owned node, above the node's number */
} Numberer;

/* A node as its owner has it, and all the other trees that have it. */
typedef struct {
  int64_t key;
  const int32_t *sharers, *end_of_sharers;
} Source;

static int64_t key_at(const Numberer *numberer, int32_t tree, const int at[3]) {
  const int width = numberer->degree + 1;
  return (int64_t)tree * numberer->per_tree + (at[2] * width + at[1]) * width + at[0];
}

static int64_t key_across_face(const Numberer *numberer, int32_t tree, int face, const int at[3]) {
  const CoarseMesh *coarse = numberer->coarse;
  int across[4], there[3];
  const int other = corners_across(coarse, tree, face, across), origin = face_corner(other, across[0]);
  for (int d = 0; d < 3; d++) there[d] = origin >> d & 1 ? numberer->degree : 0;
  for (int axis = 0; axis < coarse->dim - 1; axis++) {
    const int d = __builtin_ctz((unsigned)(origin ^ face_corner(other, across[1 << axis])));
    there[d] = abs(there[d] - at[axis + (axis >= face / 2)]);
  }
  return key_at(numberer, coarse->face_neighbors[(size_t)tree * 2 * coarse->dim + face], there);
}

/* `along` is the direction of the node's edge, or -1 at a corner. */
static Source source_at_junction(const Numberer *numberer, int32_t tree, int along, const int at[3], Source own) {
  const CoarseMesh *coarse = numberer->coarse;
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
    if (d != owners_along) there[d] = owners >> bit++ & 1 ? numberer->degree : 0;
  if (along >= 0)
    there[owners_along] = owners / 12 == junctions->positions[member] / 12 ? at[along] : numberer->degree - at[along];
  return (Source){key_at(numberer, junctions->trees[first], there), &junctions->trees[first],
                  &junctions->trees[junctions->start[junction + 1]]};
}

static Source source_of(const Numberer *numberer, int32_t tree, const int at[3]) {
  const CoarseMesh *coarse = numberer->coarse;
  const Source own = {key_at(numberer, tree, at), NULL, NULL};
  int ends = 0, face = 0, along = -1;
  for (int d = 0; d < coarse->dim; d++)
    if (at[d] > 0 && at[d] < numberer->degree)
      along = d;
    else
      ends++, face = 2 * d + (at[d] > 0);
  if (ends > 1) return source_at_junction(numberer, tree, along, at, own);
  if (ends == 0 || is_boundary(coarse, tree, face)) return own;
  const int32_t *neighbor = &coarse->face_neighbors[(size_t)tree * 2 * coarse->dim + face];
  const int64_t across = *neighbor > tree ? own.key : key_across_face(numberer, tree, face, at);
  return (Source){PetscMin(own.key, across), neighbor, neighbor + 1};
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

static int compare_keys(const void *left, const void *right) {
  const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
  return (a > b) - (a < b);
}

static void sort_distinct(Keys *keys) {
  if (keys->count == 0) return;
  qsort(keys->items, keys->count, sizeof *keys->items, compare_keys);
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

static PetscErrorCode export_node(Numberer *numberer, Source source, int32_t number) {
  PetscFunctionBeginUser;
  for (const int32_t *tree = source.sharers; tree != source.end_of_sharers; tree++) {
    if (*tree < numberer->end) continue;
    const size_t rank = count_below(numberer->first_trees, (size_t)numberer->ranks, *tree + 1) - 1;
    PetscCall(add_key(&numberer->exports, (int64_t)rank << 32 | number));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Leaves -1 for the nodes that are another rank's, or that a later place in the same tree owns. */
static PetscErrorCode number_owned(Numberer *numberer, int32_t *owned_count) {
  PetscFunctionBeginUser;
  const int64_t first_key = (int64_t)numberer->first * numberer->per_tree;
  const int last = numberer->degree, depth = numberer->coarse->dim == 3 ? last : 0;
  int64_t key = first_key;
  for (int32_t tree = numberer->first; tree < numberer->end; tree++)
    for (int z = 0; z <= depth; z++)
      for (int y = 0; y <= last; y++)
        for (int x = 0; x <= last; x++, key++) {
          const Source source = source_of(numberer, tree, (int[]){x, y, z});
          int32_t *number = &numberer->numbers[key - first_key];
          *number = source.key >= first_key && source.key < key ? numberer->numbers[source.key - first_key] : -1;
          if (source.key == key) PetscCall(export_node(numberer, source, *number = (*owned_count)++));
          if (source.key < first_key) PetscCall(add_key(&numberer->ghosts, source.key));
        }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void number_the_rest(const Numberer *numberer, int32_t owned_count) {
  const int64_t first_key = (int64_t)numberer->first * numberer->per_tree;
  const int width = numberer->degree + 1;
  const Keys *ghosts = &numberer->ghosts;
  for (int64_t i = 0; i < (int64_t)(numberer->end - numberer->first) * numberer->per_tree; i++) {
    if (numberer->numbers[i] >= 0) continue;
    const int node = (int)(i % numberer->per_tree), at[3] = {node % width, node / width % width, node / width / width};
    const int64_t key = source_of(numberer, numberer->first + (int32_t)(i / numberer->per_tree), at).key;
    numberer->numbers[i] = key >= first_key ? numberer->numbers[key - first_key]
                                            : owned_count + (int32_t)count_below(ghosts->items, ghosts->count, key);
  }
}

/* Ghosts come from lower ranks, and exports go to higher ones. */
static PetscErrorCode list_neighbors(const Numberer *numberer, ForestNodes *nodes) {
  PetscFunctionBeginUser;
  const Keys *ghosts = &numberer->ghosts, *exports = &numberer->exports;
  PetscCall(PetscMalloc1(numberer->ranks, &nodes->neighbors));
  PetscCall(PetscMalloc1(exports->count, &nodes->exports));
  for (size_t e = 0; e < exports->count; e++) nodes->exports[e] = (int32_t)exports->items[e];
  size_t ghost = 0, export = 0;
  for (int rank = 0; rank < numberer->ranks; rank++) {
    const size_t ghost_end =
                     count_below(ghosts->items, ghosts->count, numberer->first_trees[rank + 1] * numberer->per_tree),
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
  Numberer numberer = {.coarse = mesh->coarse, .first_trees = first_trees, .degree = degree};
  int rank;
  PetscCallMPI(MPI_Comm_rank(mesh->comm, &rank));
  PetscCallMPI(MPI_Comm_size(mesh->comm, &numberer.ranks));
  numberer.per_tree = (degree + 1) * (degree + 1) * (mesh->dim == 3 ? degree + 1 : 1);
  numberer.first = (int32_t)first_trees[rank];
  numberer.end = (int32_t)first_trees[rank + 1];
  PetscCall(PetscMalloc1((size_t)(numberer.end - numberer.first) * numberer.per_tree, &numberer.numbers));
  *nodes = (ForestNodes){.degree = degree, .cell_nodes = numberer.numbers};
  PetscCall(number_owned(&numberer, &nodes->owned_count));
  sort_distinct(&numberer.ghosts);
  sort_distinct(&numberer.exports);
  number_the_rest(&numberer, nodes->owned_count);
  nodes->local_count = nodes->owned_count + (int32_t)numberer.ghosts.count;
  PetscCall(list_neighbors(&numberer, nodes));
  PetscCall(PetscFree(numberer.ghosts.items));
  PetscCall(PetscFree(numberer.exports.items));
  PetscFunctionReturn(PETSC_SUCCESS);
}
