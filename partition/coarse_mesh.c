#include "partition/coarse_mesh.h"
#include "partition/disjoint_sets.h"
#include "partition/simplex/lagrange.h"

enum { MAX_CURVED_NODES = 4, BROADCAST_BYTES = 1 << 30 };

static int curved_node_count(const CoarseMesh *mesh) { return node_count(tree_type(mesh), mesh->curved_degree); }

static size_t member_count(const Junctions *junctions) {
  return junctions->start ? (size_t)junctions->start[junctions->count] : 0;
}

#define ARRAY(field, count)                                                                                            \
  (MeshArray) { &(field), (size_t)(count) * sizeof *(field) }

static MeshArray junction_array(Junctions *junctions, size_t slots, int index) {
  if (index == 0) return ARRAY(junctions->of_tree, slots);
  if (index == 1) return ARRAY(junctions->start, slots ? junctions->count + 1 : 0);
  return index == 2 ? ARRAY(junctions->trees, member_count(junctions))
                    : ARRAY(junctions->positions, member_count(junctions));
}

bool coarse_mesh_array(CoarseMesh *mesh, int index, MeshArray *array) {
  const size_t trees = (size_t)mesh->tree_count, corners = trees * corner_count(tree_type(mesh)),
               sides = trees * face_count(tree_type(mesh)), simplices = mesh->is_simplex ? trees : 0;
  const MeshGroup *last = mesh->groups && mesh->group_count ? &mesh->groups[mesh->group_count - 1] : NULL;
  const MeshArray arrays[] = {ARRAY(mesh->vertices, 3 * (size_t)mesh->vertex_count),
                              ARRAY(mesh->tree_vertices, corners),
                              ARRAY(mesh->curved, mesh->curved_count ? trees : 0),
                              ARRAY(mesh->curved_nodes, 3 * (size_t)mesh->curved_count * curved_node_count(mesh)),
                              ARRAY(mesh->file_numbers, mesh->is_from_file ? trees : 0),
                              ARRAY(mesh->spans, mesh->is_split ? 8 * trees : 0),
                              ARRAY(mesh->face_neighbors, sides),
                              ARRAY(mesh->neighbor_faces, sides),
                              ARRAY(mesh->tree_edges, simplices * mesh->dim * (mesh->dim + 1) / 2),
                              ARRAY(mesh->markings, simplices),
                              ARRAY(mesh->groups, mesh->group_count),
                              ARRAY(mesh->members, last ? last->first + last->count : 0),
                              ARRAY(mesh->bodies, trees)};
  const int of_junctions = index - (int)PETSC_STATIC_ARRAY_LENGTH(arrays);
  if (of_junctions >= 8) return false;
  *array = of_junctions < 0 ? arrays[index]
           : of_junctions < 4
               ? junction_array(&mesh->corners, corners, of_junctions)
               : junction_array(&mesh->edges, mesh->dim == 3 && !mesh->is_simplex ? 12 * trees : 0, of_junctions - 4);
  return true;
}

void *mesh_array_data(MeshArray array) {
  void *content;
  memcpy(&content, array.pointer, sizeof content);
  return content;
}

void mesh_array_set_data(MeshArray array, void *content) { memcpy(array.pointer, &content, sizeof content); }

PetscErrorCode coarse_mesh_broadcast(MPI_Comm comm, CoarseMesh *mesh) {
  PetscFunctionBeginUser;
  CoarseMesh sizes = *mesh;
  MeshArray array;
  int rank;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  for (int a = 0; coarse_mesh_array(&sizes, a, &array); a++) mesh_array_set_data(array, NULL);
  PetscCallMPI(MPI_Bcast(&sizes, sizeof sizes, MPI_BYTE, 0, comm));
  if (rank > 0) *mesh = sizes;
  for (int a = 0; coarse_mesh_array(mesh, a, &array); a++) {
    char *content = mesh_array_data(array);
    if (rank > 0 && array.bytes) PetscCall(PetscMalloc(array.bytes, &content));
    for (size_t done = 0; done < array.bytes; done += BROADCAST_BYTES)
      PetscCallMPI(MPI_Bcast(content + done, (int)PetscMin(array.bytes - done, BROADCAST_BYTES), MPI_BYTE, 0, comm));
    mesh_array_set_data(array, content);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode coarse_mesh_destroy(CoarseMesh *mesh) {
  PetscFunctionBeginUser;
  MeshArray array;
  for (int a = 0; coarse_mesh_array(mesh, a, &array); a++) {
    void *content = mesh_array_data(array);
    PetscCall(PetscFree(content));
    mesh_array_set_data(array, NULL);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The array first holds the disjoint sets, and is then overwritten with the labels. That works because a tree's entry
 * names a lower tree, which has its label by then. */
void label_bodies(CoarseMesh *mesh) {
  const Junctions *corners = &mesh->corners;
  int32_t *bodies = mesh->bodies;
  for (int32_t tree = 0; tree < mesh->tree_count; tree++) bodies[tree] = -1;
  for (int32_t j = 0; j < corners->count; j++)
    for (int32_t m = corners->start[j] + 1; m < corners->start[j + 1]; m++)
      unite(bodies, corners->trees[m - 1], corners->trees[m]);
  for (int32_t tree = 0; tree < mesh->tree_count; tree++)
    bodies[tree] = bodies[tree] < 0 ? mesh->body_count++ : bodies[bodies[tree]];
}

/* The Lagrange polynomials on equidistant nodes, and their derivatives. */
PORTABLE_INLINE void equidistant_weights(int degree, double at, double values[MAX_CURVED_NODES],
                                         double slopes[MAX_CURVED_NODES]) {
  UNROLLED_FOR (i, degree + 1) {
    double value = 1, slope = 0;
    UNROLLED_FOR (j, degree + 1) {
      if (j == i) continue;
      const double reciprocal = 1.0 / (i - j), factor = (at * degree - j) * reciprocal;
      slope = slope * factor + value * degree * reciprocal;
      value *= factor;
    }
    values[i] = value;
    slopes[i] = slope;
  }
}

int tree_node_count(const CoarseMesh *mesh, int32_t tree) {
  return is_curved(mesh, tree) ? curved_node_count(mesh) : corner_count(tree_type(mesh));
}

const double *tree_node(const CoarseMesh *mesh, int32_t tree, int node) {
  if (is_curved(mesh, tree))
    return &mesh->curved_nodes[3 * ((size_t)mesh->curved[tree] * curved_node_count(mesh) + node)];
  return &mesh->vertices[3 * (size_t)vertices_of(mesh, tree)[node]];
}

/* The sums are relative to the first node, so that a small cell far from the origin loses no digits. */
PORTABLE_INLINE void interpolate_on_cube(int dim, int degree, const double *nodes, const double at[3], double point[3],
                                         double tangents[3][3]) {
  double values[3][MAX_CURVED_NODES] = {{0}, {0}, {1}}, slopes[3][MAX_CURVED_NODES] = {{0}}, sums[4][3] = {{0}};
  for (int d = 0; d < dim; d++) equidistant_weights(degree, at[d], values[d], slopes[d]);
  const double *node = nodes;
  for (int k = 0; k <= (dim == 3 ? degree : 0); k++)
    UNROLLED_FOR (j, degree + 1) {
      double along[3] = {0}, slope[3] = {0};
      UNROLLED_FOR (i, degree + 1)
        UNROLLED_FOR (c, 3) {
          along[c] += values[0][i] * (*node - nodes[c]);
          slope[c] += slopes[0][i] * (*node++ - nodes[c]);
        }
      UNROLLED_FOR (c, 3) {
        sums[0][c] += values[1][j] * values[2][k] * slope[c];
        sums[1][c] += slopes[1][j] * values[2][k] * along[c];
        sums[2][c] += values[1][j] * slopes[2][k] * along[c];
        sums[3][c] += values[1][j] * values[2][k] * along[c];
      }
    }
  memcpy(tangents, sums, sizeof(double[3][3]));
  if (dim == 2) tangents[2][2] = 1;
  for (int c = 0; c < 3; c++) point[c] = nodes[c] + sums[3][c];
}

static void map_cube(const CoarseMesh *mesh, int32_t tree, const double at[3], double point[3], double tangents[3][3]) {
  if (is_curved(mesh, tree)) {
    if (mesh->curved_degree == 2)
      interpolate_on_cube(mesh->dim, 2, tree_node(mesh, tree, 0), at, point, tangents);
    else
      interpolate_on_cube(mesh->dim, MAX_CURVED_NODES - 1, tree_node(mesh, tree, 0), at, point, tangents);
    return;
  }
  double corners[8][3] = {{0}};
  for (int k = 0; k < 1 << mesh->dim; k++) memcpy(corners[k], tree_node(mesh, tree, k), sizeof corners[k]);
  interpolate_on_cube(mesh->dim, 1, (double *)corners, at, point, tangents);
}

static void map_simplex(const CoarseMesh *mesh, int32_t tree, const double at[3], double point[3],
                        double tangents[3][3]) {
  double corners[4][3];
  if (is_curved(mesh, tree)) {
    simplex_interpolate(mesh->dim, mesh->curved_degree, tree_node(mesh, tree, 0), at, point, tangents);
  } else {
    for (int k = 0; k <= mesh->dim; k++) memcpy(corners[k], tree_node(mesh, tree, k), sizeof corners[k]);
    simplex_interpolate(mesh->dim, 1, (double *)corners, at, point, tangents);
  }
  if (mesh->dim == 2) tangents[2][2] = 1;
}

void tree_point(const CoarseMesh *mesh, int32_t tree, const double at[3], double point[3]) {
  if (mesh->is_simplex || is_curved(mesh, tree)) {
    (mesh->is_simplex ? map_simplex : map_cube)(mesh, tree, at, point, (double[3][3]){{0}});
    return;
  }
  const int32_t *corners = vertices_of(mesh, tree);
  for (int c = 0; c < 3; c++) {
    double values[8] = {0};
    for (int k = 0; k < 1 << mesh->dim; k++) values[k] = mesh->vertices[3 * (size_t)corners[k] + c];
    point[c] = multilinear(mesh->dim, values, at);
  }
}

void tree_tangents(const CoarseMesh *mesh, int32_t tree, const double at[3], double tangents[3][3]) {
  (mesh->is_simplex ? map_simplex : map_cube)(mesh, tree, at, (double[3]){0}, tangents);
}

bool is_boundary_part(const CoarseMesh *mesh, TreePart part) {
  for (int face = 0; face < face_count(tree_type(mesh)); face++)
    if (part == face_part(tree_type(mesh), part_tree(part), face)) return is_boundary(mesh, part_tree(part), face);
  return false;
}

/* Matches the corners of two faces. Both trees are right-handed, so the match of the first corner decides all the
 * others. */
static void match_corners(int dim, int face, int other_face, int first, int across[4]) {
  const CellType cube = cell_type(dim, false);
  const bool swapped =
      dim == 3 && (turns_outward(cube, face) == turns_outward(cube, other_face)) != __builtin_parity((unsigned)first);
  for (int k = 0; k < 4; k++) across[k] = first ^ (swapped ? k >> 1 | (k & 1) << 1 : k);
}

/* For cubes, p4est's orientation says which corner of the higher-numbered face meets the first corner of the
 * lower-numbered one. */
int corners_across(const CoarseMesh *mesh, int32_t tree, int face, int across[4]) {
  const int faces = 2 * mesh->dim, code = (uint8_t)mesh->neighbor_faces[side_of(mesh, tree, face)],
            other = code % faces;
  if (mesh->is_simplex) {
    across[0] = code >> 2 & 3;
    across[1] = code >> 4;
    across[2] = 3 - across[0] - across[1];
    return code & 3;
  }
  int upward[4];
  match_corners(mesh->dim, face, other, code / faces, upward);
  for (int k = 0; k < 4; k++) across[face <= other ? k : upward[k]] = face <= other ? upward[k] : k;
  return other;
}

int compare_parts(const void *a, const void *b) { return *(const TreePart *)a - *(const TreePart *)b; }

const TreePart *group_parts_in(const CoarseMesh *mesh, int32_t group, int32_t tree, const TreePart **end) {
  *end = mesh->members;
  if (mesh->groups[group].count == 0) return *end;
  const TreePart *first = &mesh->members[mesh->groups[group].first], *last = first + mesh->groups[group].count;
  for (const TreePart *above = last; first < above;) {
    const TreePart *middle = first + (above - first) / 2;
    if (part_tree(*middle) < tree)
      first = middle + 1;
    else
      above = middle;
  }
  for (*end = first; *end < last && part_tree(**end) == tree;) ++*end;
  return first;
}

bool group_has(const CoarseMesh *mesh, int32_t group, TreePart part) {
  const TreePart *end, *member = group_parts_in(mesh, group, part_tree(part), &end);
  while (member != end && *member != part) member++;
  return member != end;
}

/* A round figure for all the arrays that coarse_mesh_array lists. */
double coarse_mesh_estimate_bytes(CellType type, double trees) { return (type.is_simplex ? 170 : 280) * trees; }
