/* Joins the trees' faces: those with the same vertices, and those that the file makes periodic. */
#include "partition/import/builder.h"
#include "partition/import/vectors.h"

/* Of the mesh's width, between a node and the periodic image of another. */
static const double PERIODIC_TOLERANCE = 1e-7;

typedef struct {
  Builder *builder;
  CoarseMesh *mesh;
  int faces, corners; /* of a tree, and of a face */
  Tuples vertex_sets;
  LIST(int32_t) sides; /* [vertex set]: the first tree and face that has it, as one number */
} Joiner;

static Key face_vertices(const Joiner *joiner, int32_t side) {
  Key vertices = {{0}};
  for (int k = 0; k < joiner->corners; k++)
    vertices.at[k] = joiner->mesh->tree_vertices[((size_t)(side / joiner->faces) << joiner->mesh->dim) +
                                                 face_corner(side % joiner->faces, k)];
  return vertices;
}

static Key sorted(const Joiner *joiner, Key vertices) { return key_of_set(vertices.at, (1u << joiner->corners) - 1); }

/* `vertices` are those of the other side that this one's corners meet. False if the trees would overlap. */
static bool join(const Joiner *joiner, int32_t side, Key vertices, int32_t other) {
  CoarseMesh *mesh = joiner->mesh;
  const int faces = joiner->faces, face = side % faces, other_face = other % faces;
  const Key others = face_vertices(joiner, other);
  int found[4] = {0}, expected[4], orientation = 0;
  for (int k = 0; k < joiner->corners; k++) {
    while (others.at[found[k]] != vertices.at[k]) found[k]++;
    if (face <= other_face ? k == 0 : found[k] == 0) orientation = face <= other_face ? found[k] : k;
  }
  mesh->face_neighbors[side] = other / faces;
  mesh->face_neighbors[other] = side / faces;
  mesh->neighbor_faces[side] = (int8_t)(other_face + faces * orientation);
  mesh->neighbor_faces[other] = (int8_t)(face + faces * orientation);
  corners_across(mesh, side / faces, face, expected);
  if (mesh->dim == 2) return (turns_outward(face) == turns_outward(other_face)) == orientation;
  return memcmp(found, expected, sizeof found) == 0;
}

static bool is_free(const Joiner *joiner, int32_t side) {
  return is_boundary(joiner->mesh, side / joiner->faces, side % joiner->faces);
}

static void join_shared(Joiner *joiner) {
  MeshFile *file = joiner->builder->file;
  for (int32_t side = 0; side < joiner->mesh->tree_count * joiner->faces; side++) {
    const Key vertices = face_vertices(joiner, side);
    int32_t set;
    joiner->mesh->face_neighbors[side] = side / joiner->faces;
    joiner->mesh->neighbor_faces[side] = (int8_t)(side % joiner->faces);
    if (tuples_insert(file, &joiner->vertex_sets, sorted(joiner, vertices).at, &set)) PUSH(file, joiner->sides, side);
    const int32_t other = joiner->sides.items[set];
    if (other != side && !(is_free(joiner, other) && join(joiner, side, vertices, other)))
      reject(file, NULL, "%s and %s overlap: one of them is tangled, or folded over the other",
             tree_name(joiner->builder, other / joiner->faces).text,
             tree_name(joiner->builder, side / joiner->faces).text);
  }
}

/* A link may leave the nodes on its side's rim to the links of those lines and points. So all paired nodes stand in
 * rings, and the link's map picks a node's source from its ring. */
typedef struct {
  const PeriodicLink *link;
  const int32_t *listed; /* [node]: its source, or -1 */
  const int32_t *next_in_ring;
  double map[3][4];
} Pairing;

static int32_t source_of(const Builder *builder, const Pairing *pairing, int32_t node) {
  if (pairing->listed[node] >= 0) return pairing->listed[node];
  const Node *nodes = builder->file->nodes.items;
  const double tolerance = PERIODIC_TOLERANCE * distance_between(builder->facts->lower, builder->facts->upper);
  for (int32_t other = pairing->next_in_ring[node];; other = pairing->next_in_ring[other]) {
    double image[3] = {0};
    for (int c = 0; c < builder->mesh->dim; c++)
      image[c] = inner_product(pairing->map[c], nodes[other].x) + pairing->map[c][3];
    if (distance_between(image, nodes[node].x) <= tolerance) return other;
    if (other == node) return -1;
  }
}

/* False if the side is not in the link. A vertex that the source lacks is -1. */
static bool source_vertices(const Joiner *joiner, const Pairing *pairing, int32_t side, Key *vertices,
                            bool *is_listed) {
  const Tuples *vertex_nodes = &joiner->builder->vertex_nodes;
  *vertices = face_vertices(joiner, side);
  *is_listed = true;
  for (int k = 0; k < joiner->corners; k++) {
    const int32_t *nodes = &vertex_nodes->keys[(size_t)vertices->at[k] * vertex_nodes->width];
    int32_t sources[4] = {0};
    int count = 0;
    for (; count < vertex_nodes->width && nodes[count] >= 0; count++) {
      if ((sources[count] = source_of(joiner->builder, pairing, nodes[count])) < 0) return false;
      *is_listed &= pairing->listed[nodes[count]] >= 0;
    }
    vertices->at[k] = tuples_find(vertex_nodes, key_of_set(sources, (1u << count) - 1).at);
  }
  return true;
}

static size_t join_link(const Joiner *joiner, const Pairing *pairing, const int32_t *free_sides, size_t free_count) {
  const Builder *builder = joiner->builder;
  size_t joined = 0;
  for (const int32_t *side = free_sides; side < free_sides + free_count; side++) {
    Key vertices;
    bool is_listed;
    if (!is_free(joiner, *side) || !source_vertices(joiner, pairing, *side, &vertices, &is_listed)) continue;
    const int32_t set = tuples_find(&joiner->vertex_sets, sorted(joiner, vertices).at);
    if (set < 0 && is_listed)
      reject(builder->file, NULL, "the periodic sides do not match: a face of %s has no partner",
             tree_name(builder, *side / joiner->faces).text);
    const int32_t other = set < 0 ? *side : joiner->sides.items[set];
    if (other == *side || !is_free(joiner, other)) continue;
    if (!join(joiner, *side, vertices, other))
      reject(builder->file, NULL,
             "%s and %s are paired as mirror images; periodic sides must be moved or turned copies",
             tree_name(builder, *side / joiner->faces).text, tree_name(builder, other / joiner->faces).text);
    joined++;
  }
  return joined;
}

static int32_t *ring_paired_nodes(MeshFile *file) {
  int32_t *sets = allocate_indices(file, file->nodes.count), *next = allocate_indices(file, file->nodes.count);
  for (size_t l = 0; l < file->links.count; l++)
    for (size_t p = 0; p < file->links.items[l].pairs.count; p++)
      unite(sets, file->links.items[l].pairs.items[p].copy, file->links.items[l].pairs.items[p].source);
  for (int32_t node = 0; node < (int32_t)file->nodes.count; node++) {
    const int32_t root = root_of(sets, node); /* the lowest of its set */
    next[node] = node == root ? node : next[root];
    next[root] = node;
  }
  return next;
}

/* A link without a map is taken for a translation. */
static void choose_map(const MeshFile *file, Pairing *pairing) {
  const PeriodicLink *link = pairing->link;
  memcpy(pairing->map, link->map, sizeof link->map);
  for (int c = 0; c < 3 && !link->has_map && link->pairs.count; c++) {
    pairing->map[c][c] = 1;
    pairing->map[c][3] =
        file->nodes.items[link->pairs.items->copy].x[c] - file->nodes.items[link->pairs.items->source].x[c];
  }
}

static size_t join_periodic(const Joiner *joiner) {
  MeshFile *file = joiner->builder->file;
  LIST(int32_t) free_sides = {0};
  for (int32_t side = 0; side < joiner->mesh->tree_count * joiner->faces; side++)
    if (is_free(joiner, side)) PUSH(file, free_sides, side);
  int32_t *listed = allocate_indices(file, file->nodes.count);
  Pairing pairing = {.listed = listed, .next_in_ring = ring_paired_nodes(file)};
  size_t joined = 0;
  for (size_t l = 0; l < file->links.count; l++) {
    const PeriodicLink *link = pairing.link = &file->links.items[l];
    if (link->dim != joiner->mesh->dim - 1 || !(link->has_map || link->pairs.count)) continue;
    choose_map(file, &pairing);
    for (size_t p = 0; p < link->pairs.count; p++) listed[link->pairs.items[p].copy] = link->pairs.items[p].source;
    joined += join_link(joiner, &pairing, free_sides.items, free_sides.count);
    for (size_t p = 0; p < link->pairs.count; p++) listed[link->pairs.items[p].copy] = -1;
  }
  if (joined == 0)
    reject(
        file, NULL,
        "mesh.periodic is true, but the file pairs no sides; Gmsh does with Periodic Surface, or in 2D Periodic Curve");
  return joined;
}

void connect_faces(Builder *builder, bool periodic) {
  CoarseMesh *mesh = builder->mesh;
  Joiner joiner = {builder, mesh, 2 * mesh->dim, 1 << (mesh->dim - 1), {.width = 1 << (mesh->dim - 1)}, {0}};
  mesh->face_neighbors = allocate_indices(builder->file, (size_t)mesh->tree_count * joiner.faces);
  mesh->neighbor_faces = allocate(builder->file, (size_t)mesh->tree_count, (size_t)joiner.faces);
  join_shared(&joiner);
  const size_t joined = periodic ? join_periodic(&joiner) : 0;
  builder->facts->part_counts[mesh->dim] = mesh->tree_count;
  builder->facts->part_counts[mesh->dim - 1] = (double)(joiner.sides.count - joined);
  tuples_release(builder->file, &joiner.vertex_sets);
  tuples_release(builder->file, &builder->vertex_nodes);
  release(builder->file, joiner.sides.items);
}
