#include "partition/import/periodic.h"
#include "partition/disjoint_sets.h"
#include "partition/vectors.h"

/* A node matches the periodic image of another if they are within this share of the mesh's width. */
static const double PERIODIC_TOLERANCE = 1e-7;
typedef struct {
  int32_t side;
  double height; /* of its center, along SKEW_DIRECTION */
} UnjoinedSide;

/* A periodic link need not list the nodes on its side's rim, which the links of those lines and points pair. So all
 * nodes that are paired, directly or not, form a circular list (a ring). The link's map picks a node's source from its
 * ring. */
typedef struct {
  const PeriodicLink *link;
  const int32_t *listed; /* [node]: its source, or -1 */
  const int32_t *next_in_ring;
  double map[3][4], tolerance;
  int dim;
  LIST(UnjoinedSide) free; /* by height */
} Pairing;

static Node image_of(const Pairing *pairing, const double x[3]) {
  Node image = {{0}};
  for (int c = 0; c < pairing->dim; c++) image.x[c] = dot_product(pairing->map[c], x) + pairing->map[c][3];
  return image;
}

static int32_t source_of(const MeshBuilder *builder, const Pairing *pairing, int32_t node) {
  if (pairing->listed[node] >= 0) return pairing->listed[node];
  const Node *nodes = builder->file->nodes.items;
  for (int32_t other = pairing->next_in_ring[node];; other = pairing->next_in_ring[other]) {
    if (distance_between(image_of(pairing, nodes[other].x).x, nodes[node].x) <= pairing->tolerance) return other;
    if (other == node) return -1;
  }
}

/* Finds the vertices that the side's corners are copies of; one that does not exist is -1. Returns false if the side is
 * not part of the link. */
static bool source_vertices(const FaceJoiner *joiner, const Pairing *pairing, int32_t side, ItemKey *vertices,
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

static bool join_copies(const FaceJoiner *joiner, int32_t side, ItemKey vertices, int32_t other) {
  if (other == side || !is_unjoined(joiner, other)) return false;
  if (!join_sides(joiner, side, vertices, other))
    reject(joiner->builder->file, NULL,
           "%s and %s are paired as mirror images; periodic sides must be moved or turned copies",
           tree_name(joiner->builder, side / joiner->faces).text,
           tree_name(joiner->builder, other / joiner->faces).text);
  return true;
}

static size_t join_by_pairs(const FaceJoiner *joiner, const Pairing *pairing) {
  size_t joined = 0;
  for (size_t i = 0; i < pairing->free.count; i++) {
    const int32_t side = pairing->free.items[i].side;
    ItemKey vertices;
    bool is_listed;
    if (!is_unjoined(joiner, side) || !source_vertices(joiner, pairing, side, &vertices, &is_listed)) continue;
    const int32_t set = tuples_find(&joiner->vertex_sets, sorted(joiner, vertices).at);
    if (set < 0 && is_listed)
      reject(joiner->builder->file, NULL, "the periodic sides do not match: a face of %s has no partner",
             tree_name(joiner->builder, side / joiner->faces).text);
    joined += set >= 0 && join_copies(joiner, side, vertices, joiner->sides.items[set]);
  }
  return joined;
}

/* Whether each corner of `source` is mapped onto one of `copy`, and onto which. */
static bool maps_onto(const FaceJoiner *joiner, const Pairing *pairing, int32_t source, int32_t copy, ItemKey *met) {
  const ItemKey from = face_vertices(joiner, source), to = face_vertices(joiner, copy);
  const Node *vertices = (const Node *)joiner->mesh->vertices;
  unsigned reached = 0;
  for (int k = 0; k < joiner->corners; k++)
    for (int m = 0; m < joiner->corners; m++)
      if (distance_between(image_of(pairing, vertices[from.at[k]].x).x, vertices[to.at[m]].x) <= pairing->tolerance) {
        met->at[k] = to.at[m];
        reached |= 1u << m | 16u << k;
        break;
      }
  return __builtin_popcount(reached) == 2 * joiner->corners;
}

static size_t first_as_high(const Pairing *pairing, double height) {
  size_t low = 0;
  for (size_t high = pairing->free.count; low < high;) {
    const size_t middle = low + (high - low) / 2;
    if (pairing->free.items[middle].height < height)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* For the sides of an extruded mesh Gmsh writes the map, and pairs no nodes. */
static size_t join_by_position(const FaceJoiner *joiner, const Pairing *pairing) {
  const UnjoinedSide *sides = pairing->free.items;
  size_t joined = 0;
  for (size_t i = 0; i < pairing->free.count; i++) {
    double center[3];
    face_center(joiner, sides[i].side, center);
    const double height = dot_product(image_of(pairing, center).x, SKEW_DIRECTION);
    ItemKey met = {{0}};
    for (size_t j = first_as_high(pairing, height - pairing->tolerance);
         j < pairing->free.count && sides[j].height <= height + pairing->tolerance; j++)
      joined += is_unjoined(joiner, sides[i].side) && maps_onto(joiner, pairing, sides[i].side, sides[j].side, &met) &&
                join_copies(joiner, sides[i].side, met, sides[j].side);
  }
  return joined;
}

void unite_paired_nodes(const MeshFile *file, int32_t *sets) {
  for (size_t l = 0; l < file->links.count; l++)
    for (size_t p = 0; p < file->links.items[l].pairs.count; p++)
      unite(sets, file->links.items[l].pairs.items[p].copy, file->links.items[l].pairs.items[p].source);
}

static int32_t *ring_paired_nodes(MeshFile *file) {
  int32_t *sets = allocate_indices(file, file->nodes.count), *next = allocate_indices(file, file->nodes.count);
  unite_paired_nodes(file, sets);
  for (int32_t node = 0; node < (int32_t)file->nodes.count; node++) {
    const int32_t root = root_of(sets, node); /* the lowest of its set */
    next[node] = node == root ? node : next[root];
    next[root] = node;
  }
  return next;
}

/* What remains of the way from a link's first source to its copy, once the source has been turned. */
static Node shift_of_first_pair(const MeshFile *file, const PeriodicLink *link) {
  const double *source = file->nodes.items[link->pairs.items->source].x;
  Node shift = file->nodes.items[link->pairs.items->copy];
  for (int c = 0; c < 3; c++) shift.x[c] -= link->has_map ? dot_product(link->map[c], source) : source[c];
  return shift;
}

/* Gmsh's Mesh.ScalingFactor scales the nodes that it writes, but not the links' shifts. The pair with the longest shift
 * tells the factor best. */
static double scale_of_nodes(const MeshFile *file, double tolerance) {
  double longest = tolerance, scale = 1;
  for (size_t l = 0; l < file->links.count; l++) {
    const PeriodicLink *link = &file->links.items[l];
    if (!link->has_map || link->pairs.count == 0) continue;
    const double origin[3] = {0}, actual = distance_between(shift_of_first_pair(file, link).x, origin),
                 written = distance_between((double[]){link->map[0][3], link->map[1][3], link->map[2][3]}, origin);
    if (actual > longest && written > 0)
      longest = actual, scale = fabs(actual - written) > tolerance ? actual / written : 1;
  }
  return scale;
}

/* A link without a map is taken for a translation. */
static void choose_map(const MeshFile *file, double scale, Pairing *pairing) {
  const PeriodicLink *link = pairing->link;
  memcpy(pairing->map, link->map, sizeof link->map);
  for (int c = 0; c < 3; c++) {
    if (!link->has_map) pairing->map[c][c] = 1;
    pairing->map[c][3] = link->has_map ? scale * link->map[c][3] : shift_of_first_pair(file, link).x[c];
  }
}

static int compare_heights(const void *left, const void *right) {
  const UnjoinedSide *a = left, *b = right;
  return a->height != b->height ? (a->height > b->height) - (a->height < b->height) : a->side - b->side;
}

static void list_unjoined_sides(const FaceJoiner *joiner, Pairing *pairing) {
  for (int32_t side = 0; side < joiner->mesh->tree_count * joiner->faces; side++) {
    if (!is_unjoined(joiner, side)) continue;
    double center[3];
    face_center(joiner, side, center);
    PUSH(joiner->builder->file, pairing->free, (UnjoinedSide){side, dot_product(center, SKEW_DIRECTION)});
  }
  if (pairing->free.count) qsort(pairing->free.items, pairing->free.count, sizeof(UnjoinedSide), compare_heights);
}

/* Records the join for the report. Links with the same map are reported as one. */
static void note_join(MeshFacts *facts, const Pairing *pairing, size_t pairs) {
  PeriodicJoin join = {0};
  double trace = 3 - pairing->dim;
  for (int c = 0; c < pairing->dim; c++) join.shift[c] = pairing->map[c][3], trace += pairing->map[c][c];
  join.degrees = round(acos(fmax(-1, fmin(1, (trace - 1) / 2))) * 180 / M_PI * 1e3) / 1e3;
  PeriodicJoin *same = facts->joins, *end = facts->joins + facts->join_count;
  while (same < end &&
         (same->degrees != join.degrees || distance_between(same->shift, join.shift) > pairing->tolerance))
    same++;
  if (pairs == 0 || same == facts->joins + MAX_NOTED_JOINS) return;
  if (same == end) facts->joins[facts->join_count++] = join;
  same->pairs += (int64_t)pairs;
}

size_t join_periodic(const FaceJoiner *joiner) {
  MeshFile *file = joiner->builder->file;
  MeshFacts *facts = joiner->builder->facts;
  int32_t *listed = allocate_indices(file, file->nodes.count);
  Pairing pairing = {.listed = listed,
                     .next_in_ring = ring_paired_nodes(file),
                     .tolerance = PERIODIC_TOLERANCE * distance_between(facts->lower, facts->upper),
                     .dim = joiner->mesh->dim};
  list_unjoined_sides(joiner, &pairing);
  const double scale = scale_of_nodes(file, pairing.tolerance);
  size_t total = 0;
  for (size_t l = 0; l < file->links.count; l++) {
    const PeriodicLink *link = pairing.link = &file->links.items[l];
    if (link->dim != joiner->mesh->dim - 1 || !(link->has_map || link->pairs.count)) continue;
    choose_map(file, scale, &pairing);
    for (size_t p = 0; p < link->pairs.count; p++) listed[link->pairs.items[p].copy] = link->pairs.items[p].source;
    size_t joined = join_by_pairs(joiner, &pairing);
    for (size_t p = 0; p < link->pairs.count; p++) listed[link->pairs.items[p].copy] = -1;
    if (link->pairs.count == 0 && (link->has_inner_nodes || joined == 0)) joined += join_by_position(joiner, &pairing);
    note_join(facts, &pairing, joined);
    total += joined;
  }
  if (total == 0)
    reject(file, NULL,
           "mesh.periodic is true, but the file pairs no sides; Gmsh does with Periodic Surface, or in 2D Periodic "
           "Curve, and in version 2.2 only for sides that are in a physical group");
  return total;
}
