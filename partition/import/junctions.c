/* Finds the edges and corners at which trees meet, and the bodies.
 *
 * The sets hold places: a tree's corner, or its edge in one direction. The edge's reverse is the next place. */
#include "partition/disjoint_sets.h"
#include "partition/import/builder.h"

typedef struct {
  Builder *builder;
  bool of_edges;
  int per_tree; /* places */
  int32_t *sets;
} Places;

/* The edge from corner a to corner b; or, among corners, a. */
static int32_t place_of(const Places *places, int32_t tree, int a, int b) {
  if (!places->of_edges) return tree * places->per_tree + a;
  const int bit = a ^ b, across = (a & (bit - 1)) | (a >> 1 & -bit);
  return tree * places->per_tree + 2 * (4 * (bit >> 1) + across) + (a > b);
}

/* The corners of a face, each with the next one round it. */
static const int ROUND_FACE[4][2] = {{0, 1}, {1, 3}, {3, 2}, {2, 0}};

static void unite_places(const Places *places, int32_t a, int32_t b) {
  unite(places->sets, a, b);
  if (places->of_edges) unite(places->sets, a ^ 1, b ^ 1);
}

static void unite_through_faces(const Places *places) {
  const CoarseMesh *mesh = places->builder->mesh;
  for (int32_t tree = 0; tree < mesh->tree_count; tree++)
    for (int face = 0; face < 2 * mesh->dim; face++) {
      const int32_t neighbor = mesh->face_neighbors[(size_t)tree * 2 * mesh->dim + face];
      if (neighbor > tree || is_boundary(mesh, tree, face)) continue;
      int across[4];
      const int other = corners_across(mesh, tree, face, across);
      for (int k = 0; k < 1 << (mesh->dim - 1); k++) {
        const int a = ROUND_FACE[k][0], b = ROUND_FACE[k][1];
        unite_places(places, place_of(places, tree, face_corner(face, a), face_corner(face, b)),
                     place_of(places, neighbor, face_corner(other, across[a]), face_corner(other, across[b])));
      }
    }
}

/* Trees that share vertices with no way round through faces pinch the mesh, which happens only on its boundary. */
static void unite_at_pinches(const Places *places) {
  MeshFile *file = places->builder->file;
  CoarseMesh *mesh = places->builder->mesh;
  Tuples ends = {.width = 2};
  LIST(int32_t) first_places = {0};
  for (int32_t tree = 0; tree < mesh->tree_count; tree++)
    for (int face = 0; face < 2 * mesh->dim; face++)
      for (int k = 0; k < 1 << (mesh->dim - 1) && is_boundary(mesh, tree, face); k++) {
        const int32_t *vertices = &mesh->tree_vertices[(size_t)tree << mesh->dim];
        const int a = face_corner(face, ROUND_FACE[k][0]),
                  b = places->of_edges ? face_corner(face, ROUND_FACE[k][1]) : a;
        const int low = vertices[a] < vertices[b] ? a : b, high = a + b - low;
        int32_t index, place = place_of(places, tree, low, high);
        if (tuples_insert(file, &ends, (int32_t[]){vertices[low], vertices[high]}, &index))
          PUSH(file, first_places, place);
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the first tuple is new */
        const int32_t other = first_places.items[index];
        if (root_of(places->sets, place) == root_of(places->sets, other)) continue;
        mesh->is_pinched = true;
        mesh->pinched[0] = other / places->per_tree;
        mesh->pinched[1] = tree;
        unite_places(places, place, other);
      }
  tuples_release(file, &ends);
  release(file, first_places.items);
}

/* Returns the number of distinct edges or corners, with those of one tree alone, which are no junctions. */
static int32_t list_junctions(const Places *places, Junctions *junctions) {
  MeshFile *file = places->builder->file;
  const int shift = places->of_edges, per_tree = places->per_tree >> shift;
  const int32_t slots = places->builder->mesh->tree_count * per_tree;
  int32_t *sizes = allocate(file, (size_t)slots, sizeof *sizes), distinct = 0, members = 0;
  for (int32_t slot = 0; slot < slots; slot++) {
    if (shift && root_of(places->sets, 2 * slot) == root_of(places->sets, 2 * slot + 1))
      reject(file, NULL, "the periodic sides join an edge of %s to its own reverse",
             tree_name(places->builder, slot / per_tree).text);
    distinct += sizes[root_of(places->sets, slot << shift) >> shift]++ == 0;
  }
  *junctions = (Junctions){.of_tree = allocate_indices(file, (size_t)slots),
                           .start = allocate(file, (size_t)distinct + 1, sizeof(int32_t)),
                           .trees = allocate_indices(file, (size_t)slots),
                           .positions = allocate(file, (size_t)slots, 1)};
  for (int32_t slot = 0; slot < slots; slot++) {
    const int32_t root = root_of(places->sets, slot << shift), first = root >> shift; /* no later than the slot */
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

void find_junctions(Builder *builder) {
  CoarseMesh *mesh = builder->mesh;
  for (int of_edges = 0; of_edges < mesh->dim - 1; of_edges++) {
    Places places = {builder, of_edges, of_edges ? 24 : 1 << mesh->dim, NULL};
    places.sets = allocate_indices(builder->file, (size_t)mesh->tree_count * places.per_tree);
    unite_through_faces(&places);
    unite_at_pinches(&places);
    builder->facts->part_counts[of_edges] = list_junctions(&places, of_edges ? &mesh->edges : &mesh->corners);
    release(builder->file, places.sets);
  }
  mesh->bodies = allocate_indices(builder->file, (size_t)mesh->tree_count);
  label_bodies(mesh);
}
