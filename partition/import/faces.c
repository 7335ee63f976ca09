/* Joins the trees' faces that have the same vertices. */
#include "partition/import/periodic.h"
#include "partition/vectors.h"

/* Two curved trees may disagree about the center of their common face by this share of its diagonal. */
static const double WIDEST_GAP = 1e-3;

static void reject_gap(const FaceJoiner *joiner, int32_t side, Key vertices, int32_t other) {
  const CoarseMesh *mesh = joiner->mesh;
  if (!is_curved(mesh, side / joiner->faces) && !is_curved(mesh, other / joiner->faces)) return;
  double own[3], others[3];
  face_center(joiner, side, own);
  face_center(joiner, other, others);
  if (distance_between(own, others) >
      WIDEST_GAP * distance_between(&mesh->vertices[3 * (size_t)vertices.at[0]],
                                    &mesh->vertices[3 * (size_t)vertices.at[joiner->corners - 1]]))
    reject(joiner->builder->file, NULL, "%s and %s share corners, but curve apart between them, at (%g, %g, %g); %s",
           tree_name(joiner->builder, other / joiner->faces).text,
           tree_name(joiner->builder, side / joiner->faces).text, own[0], own[1], own[2], SMALLER_CELLS_ADVICE);
}

static void join_shared(FaceJoiner *joiner) {
  MeshFile *file = joiner->builder->file;
  for (int32_t side = 0; side < joiner->mesh->tree_count * joiner->faces; side++) {
    const Key vertices = face_vertices(joiner, side);
    int32_t set;
    joiner->mesh->face_neighbors[side] = side / joiner->faces;
    joiner->mesh->neighbor_faces[side] = (int8_t)(side % joiner->faces);
    if (tuples_insert(file, &joiner->vertex_sets, sorted(joiner, vertices).at, &set)) PUSH(file, joiner->sides, side);
    const int32_t other = joiner->sides.items[set];
    if (other == side) continue;
    reject_gap(joiner, side, vertices, other);
    if (!is_unjoined(joiner, other) || !join_sides(joiner, side, vertices, other))
      reject(file, NULL, "%s and %s overlap: one of them is tangled, or folded over the other",
             tree_name(joiner->builder, other / joiner->faces).text,
             tree_name(joiner->builder, side / joiner->faces).text);
  }
}

void connect_faces(MeshBuilder *builder, bool periodic) {
  CoarseMesh *mesh = builder->mesh;
  const int corners = corner_count(face_type(tree_type(mesh)));
  FaceJoiner joiner = {builder, mesh, face_count(tree_type(mesh)), corners, {.width = corners}, {0}};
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
