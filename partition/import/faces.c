/* Joins the trees' faces that have the same vertices. */

#include "partition/import/periodic.h"
#include "partition/vectors.h"

/* Two curved trees may disagree about the center of their common face by this share of its diagonal. */
static const double WIDEST_GAP = 1e-3;

static bool has_gap(const FaceJoiner *joiner, int32_t side, ItemKey vertices, int32_t other) {
  const CoarseMesh *mesh = joiner->mesh;
  if (!is_curved(mesh, side / joiner->faces) && !is_curved(mesh, other / joiner->faces)) return false;
  double own[3], others[3];
  face_center(joiner, side, own);
  face_center(joiner, other, others);
  return distance_between(own, others) >
         WIDEST_GAP * distance_between(&mesh->vertices[3 * (size_t)vertices.at[0]],
                                       &mesh->vertices[3 * (size_t)vertices.at[joiner->corners - 1]]);
}

static _Noreturn void reject_pair(const FaceJoiner *joiner, int32_t side, int32_t other) {
  const CellName first = tree_name(joiner->builder, other / joiner->faces),
                 second = tree_name(joiner->builder, side / joiner->faces);
  double at[3];
  face_center(joiner, side, at);
  if (has_gap(joiner, side, face_vertices(joiner, side), other))
    reject(joiner->builder->file, NULL, "%s and %s share corners, but curve apart between them, at (%g, %g, %g); %s",
           first.text, second.text, at[0], at[1], at[2], SMALLER_CELLS_ADVICE);
  reject(joiner->builder->file, NULL, "%s and %s overlap: one of them is tangled, or folded over the other", first.text,
         second.text);
}

static bool vertex_set_of(const void *joiner, int32_t side, ItemKey *key) {
  *key = sorted(joiner, face_vertices(joiner, side));
  return true;
}

/* Returns the number of distinct faces. */
static int32_t join_shared(FaceJoiner *joiner, const int32_t *firsts) {
  CoarseMesh *mesh = joiner->mesh;
  const int32_t sides = mesh->tree_count * joiner->faces;
  bool *is_taken = allocate(joiner->builder->file, (size_t)sides, sizeof *is_taken);
  int32_t faulty = sides, distinct = 0;
  for (int32_t side = 0; side < sides && faulty == sides; side++) {
    if (firsts[side] == side) continue;
    if (is_taken[firsts[side]]) faulty = side;
    is_taken[firsts[side]] = true;
  }
  const int32_t end = faulty;
#pragma omp parallel for schedule(dynamic, 4096) reduction(min : faulty) reduction(+ : distinct)
  for (int32_t side = 0; side < end; side++) {
    if (firsts[side] != side) {
      const ItemKey vertices = face_vertices(joiner, side);
      if (has_gap(joiner, side, vertices, firsts[side]) || !join_sides(joiner, side, vertices, firsts[side]))
        faulty = PetscMin(faulty, side);
      continue;
    }
    distinct++;
    if (is_taken[side]) continue;
    mesh->face_neighbors[side] = side / joiner->faces;
    mesh->neighbor_faces[side] = (int8_t)(side % joiner->faces);
  }
  if (faulty < sides) reject_pair(joiner, faulty, firsts[faulty]);
  release(joiner->builder->file, is_taken);
  return distinct;
}

static void list_vertex_sets(FaceJoiner *joiner, const int32_t *firsts) {
  for (int32_t side = 0; side < joiner->mesh->tree_count * joiner->faces; side++) {
    if (firsts[side] != side) continue;
    tuples_insert(joiner->builder->file, &joiner->vertex_sets, sorted(joiner, face_vertices(joiner, side)).at,
                  &(int32_t){0});
    PUSH(joiner->builder->file, joiner->sides, side);
  }
}

void connect_faces(MeshBuilder *builder) {
  CoarseMesh *mesh = builder->mesh;
  const int corners = corner_count(face_type(tree_type(mesh)));
  FaceJoiner joiner = {builder, mesh, face_count(tree_type(mesh)), corners, {.width = corners}, {0}};
  const size_t sides = (size_t)mesh->tree_count * joiner.faces;
  mesh->face_neighbors = allocate(builder->file, sides, sizeof *mesh->face_neighbors);
  mesh->neighbor_faces = allocate(builder->file, sides, 1);
  const int32_t *firsts = find_first_equals(builder->file, sides, vertex_set_of, &joiner);
  const int32_t distinct = join_shared(&joiner, firsts);
  if (builder->is_periodic) list_vertex_sets(&joiner, firsts);
  const size_t joined = builder->is_periodic ? join_periodic(&joiner) : 0;
  builder->facts->part_counts[mesh->dim] = mesh->tree_count;
  builder->facts->part_counts[mesh->dim - 1] = (double)((size_t)distinct - joined);
  tuples_release(builder->file, &joiner.vertex_sets);
  tuples_release(builder->file, &builder->vertex_nodes);
  release(builder->file, joiner.sides.items);
  release(builder->file, firsts);
}
