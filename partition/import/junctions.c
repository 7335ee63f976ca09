/* Finds the edges and corners at which trees meet, and the bodies.
 *
 * It unites items in disjoint sets. An item is a tree's corner, or a tree's edge in one direction; the reversed edge is
 * the next item. */
#include "partition/disjoint_sets.h"
#include "partition/import/builder.h"

typedef struct {
  MeshBuilder *builder;
  bool of_edges;
  int per_tree; /* items */
  int32_t *parents;
} JunctionSets;

/* The item for the edge from corner a to corner b; or, among corners, for corner a. */
static int32_t item_of(const JunctionSets *sets, int32_t tree, int a, int b) {
  if (!sets->of_edges) return tree * sets->per_tree + a;
  const int bit = a ^ b, across = (a & (bit - 1)) | (a >> 1 & -bit);
  return tree * sets->per_tree + 2 * (4 * (bit >> 1) + across) + (a > b);
}

/* The corners of a face, each with the next one round it. */
static const int ROUND_FACE[4][2] = {{0, 1}, {1, 3}, {3, 2}, {2, 0}};

static void unite_items(const JunctionSets *sets, int32_t a, int32_t b) {
  unite_concurrently(sets->parents, a, b);
  if (sets->of_edges) unite_concurrently(sets->parents, a ^ 1, b ^ 1);
}

static void unite_through_faces(const JunctionSets *sets) {
  const CoarseMesh *mesh = sets->builder->mesh;
#pragma omp parallel for
  for (int32_t tree = 0; tree < mesh->tree_count; tree++)
    for (int face = 0; face < 2 * mesh->dim; face++) {
      const int32_t neighbor = mesh->face_neighbors[(size_t)tree * 2 * mesh->dim + face];
      if (neighbor > tree || is_boundary(mesh, tree, face)) continue;
      int across[4];
      const int other = corners_across(mesh, tree, face, across);
      for (int k = 0; k < 1 << (mesh->dim - 1); k++) {
        const int a = ROUND_FACE[k][0], b = ROUND_FACE[k][1];
        unite_items(sets, item_of(sets, tree, cube_face_corner(face, a), cube_face_corner(face, b)),
                    item_of(sets, neighbor, cube_face_corner(other, across[a]), cube_face_corner(other, across[b])));
      }
    }
}

/* Trees that share a vertex or an edge but are not connected there through faces pinch the mesh. That can happen only
 * on its boundary. */
static void unite_at_pinches(const JunctionSets *sets) {
  MeshFile *file = sets->builder->file;
  CoarseMesh *mesh = sets->builder->mesh;
  Tuples ends = {.width = 2};
  LIST(int32_t) first_items = {0};
  for (int32_t tree = 0; tree < mesh->tree_count; tree++)
    for (int face = 0; face < 2 * mesh->dim; face++)
      for (int k = 0; k < 1 << (mesh->dim - 1) && is_boundary(mesh, tree, face); k++) {
        const int32_t *vertices = &mesh->tree_vertices[(size_t)tree << mesh->dim];
        const int a = cube_face_corner(face, ROUND_FACE[k][0]),
                  b = sets->of_edges ? cube_face_corner(face, ROUND_FACE[k][1]) : a;
        const int low = vertices[a] < vertices[b] ? a : b, high = a + b - low;
        int32_t index, item = item_of(sets, tree, low, high);
        if (tuples_insert(file, &ends, (int32_t[]){vertices[low], vertices[high]}, &index))
          PUSH(file, first_items, item);
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the first tuple is new */
        const int32_t other = first_items.items[index];
        if (root_of(sets->parents, item) == root_of(sets->parents, other)) continue;
        mesh->is_pinched = true;
        mesh->pinched[0] = other / sets->per_tree;
        mesh->pinched[1] = tree;
        unite_items(sets, item, other);
      }
  tuples_release(file, &ends);
  release(file, first_items.items);
}

/* Returns the number of distinct edges or corners. That includes those of a single tree, which are not junctions. */
static int32_t list_junctions(const JunctionSets *sets, Junctions *junctions) {
  MeshFile *file = sets->builder->file;
  const int shift = sets->of_edges, per_tree = sets->per_tree >> shift;
  const int32_t slots = sets->builder->mesh->tree_count * per_tree;
  int32_t *sizes = allocate(file, (size_t)slots, sizeof *sizes), distinct = 0, members = 0;
  for (int32_t slot = 0; slot < slots; slot++) {
    if (shift && root_of(sets->parents, 2 * slot) == root_of(sets->parents, 2 * slot + 1))
      reject_twisted_edge(sets->builder, slot / per_tree);
    distinct += sizes[root_of(sets->parents, slot << shift) >> shift]++ == 0;
  }
  *junctions = (Junctions){.of_tree = allocate_indices(file, (size_t)slots),
                           .start = allocate(file, (size_t)distinct + 1, sizeof(int32_t)),
                           .trees = allocate_indices(file, (size_t)slots),
                           .positions = allocate(file, (size_t)slots, 1)};
  for (int32_t slot = 0; slot < slots; slot++) {
    const int32_t root = root_of(sets->parents, slot << shift), first = root >> shift; /* no later than the slot */
    if (slot == first) {
      if (sizes[first] == 1) continue;
      junctions->of_tree[first] = junctions->count;
      junctions->start[++junctions->count] = members += sizes[first];
    }
    const int32_t junction = junctions->of_tree[slot] = junctions->of_tree[first];
    const int32_t member = junctions->start[junction + 1] - sizes[first]--;
    junctions->trees[member] = slot / per_tree;
    junctions->positions[member] = (int8_t)(slot % per_tree + (root & shift) * per_tree);
  }
  release(file, sizes);
  return distinct;
}

/* Points each item straight at its root. */
static void flatten_sets(size_t count, int32_t *parents) {
#pragma omp parallel for
  for (size_t item = 0; item < count; item++)
    for (int32_t above = parents[item]; above >= 0; above = __atomic_load_n(&parents[above], __ATOMIC_RELAXED))
      __atomic_store_n(&parents[item], above, __ATOMIC_RELAXED);
}

void find_junctions(MeshBuilder *builder) {
  CoarseMesh *mesh = builder->mesh;
  for (int of_edges = 0; of_edges < mesh->dim - 1; of_edges++) {
    JunctionSets sets = {builder, of_edges, of_edges ? 24 : 1 << mesh->dim, NULL};
    sets.parents = allocate_indices(builder->file, (size_t)mesh->tree_count * sets.per_tree);
    unite_through_faces(&sets);
    flatten_sets((size_t)mesh->tree_count * sets.per_tree, sets.parents);
    unite_at_pinches(&sets);
    builder->facts->part_counts[of_edges] = list_junctions(&sets, of_edges ? &mesh->edges : &mesh->corners);
    release(builder->file, sets.parents);
  }
  mesh->bodies = allocate_indices(builder->file, (size_t)mesh->tree_count);
  label_bodies(mesh);
}
