#include "partition/simplex/points.h"
#include "partition/simplex/connect.h"

TreePoint point_in_simplex(int32_t tree, const Simplex *simplex, const int weights[4]) {
  TreePoint point = {tree, {0}};
  for (int corner = 0; corner < 4; corner++)
    for (int k = 0; k < 4; k++) point.weights[k] += weights[corner] * simplex->corners[corner][k];
  return point;
}

/* A face is named by the lower of its two sides, and takes the order of its corners from there. */
static PointKey key_on_face(const CoarseMesh *coarse, int32_t tree, int face, const int32_t weights[3]) {
  const int32_t side = (int32_t)side_of(coarse, tree, face);
  const PointKey own = {side, {weights[1], weights[2]}};
  if (is_boundary(coarse, tree, face)) return own;
  int across[4];
  const int32_t other =
      (int32_t)side_of(coarse, coarse->face_neighbors[side], corners_across(coarse, tree, face, across));
  int32_t there[3];
  for (int k = 0; k < 3; k++) there[across[k]] = weights[k];
  return other < side ? (PointKey){other, {there[1], there[2]}} : own;
}

PointKey key_of_point(const CoarseMesh *coarse, const TreePoint *point) {
  const int32_t tree = point->tree;
  int32_t weights[4] = {0};
  int corners[4] = {0}, count = 0;
  for (int k = 0; k <= coarse->dim; k++)
    if (point->weights[k]) corners[count] = k, weights[count++] = point->weights[k];
  if (count == coarse->dim + 1) return (PointKey){tree, {weights[1], weights[2], weights[3]}};
  if (count == 3) return key_on_face(coarse, tree, 6 - corners[0] - corners[1] - corners[2], weights);
  if (count == 1) return (PointKey){coarse->corners.of_tree[(size_t)tree * (coarse->dim + 1) + corners[0]], {0}};
  const int32_t edge = edges_of(coarse, tree)[simplex_edge(corners[0], corners[1])];
  return (PointKey){edge / 2, {weights[1 - edge % 2]}};
}

/* A tree that has the point has all the corners that give it weight. This rank may share its first and last trees. */
bool may_be_shared(const Mesh *mesh, const TreePoint *point) {
  const Junctions *corners = &mesh->coarse->corners;
  const int32_t below = mesh->first_cell > 0 ? mesh->cells[0].tree : -1;
  const int32_t above = mesh->first_cell + mesh->cell_count < mesh->global_cell_count
                            ? mesh->cells[mesh->cell_count - 1].tree
                            : INT32_MAX;
  if (mesh->cell_count == mesh->global_cell_count) return false;
  for (int k = 0; k <= mesh->dim; k++) {
    const int32_t *start = &corners->start[corners->of_tree[(size_t)point->tree * (mesh->dim + 1) + k]];
    if (point->weights[k] && corners->trees[start[0]] > below && corners->trees[start[1] - 1] < above) return false;
  }
  return true;
}

static int32_t *bucket_of(const PointTable *table, PointKey key) {
  return &table->latest[hash_of_point(key) & (uint32_t)(table->capacity - 1)];
}

int32_t point_table_find(const PointTable *table, PointKey key) {
  int32_t link = table->count ? *bucket_of(table, key) : 0;
  while (link && memcmp(&table->keys[link - 1], &key, sizeof key) != 0) link = table->earlier[link - 1];
  return link - 1;
}

static void link_key(PointTable *table, int32_t number) {
  int32_t *latest = bucket_of(table, table->keys[number]);
  table->earlier[number] = *latest;
  *latest = number + 1;
}

static PetscErrorCode grow_table(PointTable *table) {
  PetscFunctionBeginUser;
  PetscCheck(table->capacity < 1 << 30, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "a rank has more than 2^30 nodes; use more ranks");
  table->capacity = PetscMax(256, 2 * table->capacity);
  PetscCall(PetscRealloc((size_t)table->capacity * sizeof(PointKey), &table->keys));
  PetscCall(PetscFree2(table->latest, table->earlier));
  PetscCall(PetscMalloc2(table->capacity, &table->latest, table->capacity, &table->earlier));
  PetscCall(PetscArrayzero(table->latest, table->capacity));
  for (int32_t number = 0; number < table->count; number++) link_key(table, number);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode point_table_insert(PointTable *table, PointKey key, int32_t *number) {
  PetscFunctionBeginUser;
  *number = point_table_find(table, key);
  if (*number >= 0) PetscFunctionReturn(PETSC_SUCCESS);
  if (table->count == table->capacity) PetscCall(grow_table(table));
  table->keys[ *number = table->count++] = key;
  link_key(table, *number);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode point_table_destroy(PointTable *table) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(table->keys));
  PetscCall(PetscFree2(table->latest, table->earlier));
  *table = (PointTable){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}
