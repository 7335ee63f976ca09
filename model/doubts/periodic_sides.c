/* A rigid motion keeps the distances between points. Points that stand off the sides along their normals tell a side
 * from its mirror image. */
#include "model/doubts/periodic_sides.h"
#include "model/doubts/preimages.h"
#include "problem/warnings.h"

enum { SAMPLES = 64, FILE_FACES = 64 };
/* The share of a side's diameter by which distances may differ. */
static const double TOLERANCE = 0.01;
/* How far the points stand off, as a share of the diameter. */
static const double STAND_OFF = 0.25;

/* Points that are joined. The first index is the side. */
typedef struct {
  int count;
  double points[2][SAMPLES][3], normals[2][SAMPLES][3];
  double sizes[2];
} Sides;

/* `edges` span the side at the point, before the transform. The second is z in 2D. */
static void add_sample(const Domain *domain, const double point[3], double edges[2][3], int side, Sides *sides) {
  const Linearized local = linearize(domain, point);
  double tangents[2][3] = {{0}}, *normal = sides->normals[side][sides->count];
  for (int k = 0; k < 2; k++)
    for (int d = 0; d < 3; d++)
      for (int c = 0; c < 3; c++) tangents[k][c] += edges[k][d] * local.tangents[d][c];
  cross_product(tangents[0], tangents[1], normal);
  const double size = sqrt(dot_product(normal, normal));
  for (int c = 0; c < 3; c++) normal[c] = size > 0 ? normal[c] / size : 0;
  memcpy(sides->points[side][sides->count], local.image.x, sizeof local.image.x);
  sides->sizes[side] += size / SAMPLES;
}

/* From point a to point b, which stands off by `height`. */
static double distance_on(const Sides *sides, int side, int a, int b, double height) {
  double gap[3];
  for (int c = 0; c < 3; c++)
    gap[c] = sides->points[side][b][c] + height * sides->normals[side][b][c] - sides->points[side][a][c];
  return sqrt(dot_product(gap, gap));
}

/* The largest difference of distances, as a share of the diameter. *worst is a sample at which it is found. */
static double mismatch_of(const Sides *sides, int *worst) {
  double diameter = 0, largest = 0;
  for (int a = 0; a < sides->count; a++)
    for (int b = 0; b < a; b++)
      for (int side = 0; side < 2; side++) diameter = fmax(diameter, distance_on(sides, side, a, b, 0));
  for (int a = 0; a < sides->count; a++)
    for (int b = 0; b < sides->count; b++)
      for (int stands_off = 0; stands_off < 2; stands_off++) {
        const double height = stands_off * STAND_OFF * diameter;
        const double difference = fabs(distance_on(sides, 0, a, b, height) - distance_on(sides, 1, a, b, height));
        if (difference > largest) *worst = a;
        largest = fmax(largest, difference);
      }
  return largest > 0 ? largest / diameter : 0;
}

/* Returns whether it has warned. */
static bool judge(const Domain *domain, const Sides *sides, const char *what) {
  const MeshSettings *mesh = &domain->problem->mesh;
  int worst = 0;
  const double mismatch = mismatch_of(sides, &worst);
  if (!(mismatch > TOLERANCE)) return false;
  warn(WARNING_PERIODIC_MISMATCH,
       "%s joins %s that differ after the transform: their %s are %.3g and %.3g, and distances on them differ by up to "
       "%.0f%%, as where %s is joined to %s. Make the transform move one rigidly onto the other, or give them boundary "
       "conditions instead",
       value_label(periodic_origin(mesh)).text, what, mesh->dim == 2 ? "lengths" : "areas", sides->sizes[0],
       sides->sizes[1], 100 * mismatch, point_phrase(mesh->dim, sides->points[0][worst]).text,
       point_phrase(mesh->dim, sides->points[1][worst]).text);
  return true;
}

/* The centers of equal parts of the unit interval or square. */
static void lattice_point(int dim, int sample, double at[2]) {
  const int row = dim == 2 ? SAMPLES : 8, line = sample / row;
  at[0] = (sample % row + 0.5) / row;
  at[1] = (line + 0.5) / row;
}

static void judge_box(const Domain *domain, int across) {
  const Box *box = &domain->problem->mesh.box;
  const int along[2] = {across == 0, across == 2 ? 1 : 2};
  double edges[2][3] = {{0}};
  for (int k = 0; k < 2; k++)
    edges[k][along[k]] = along[k] < box->dim ? box->upper[along[k]] - box->lower[along[k]] : 1;
  Sides sides = {0};
  for (int sample = 0; sample < SAMPLES; sample++) {
    double at[2], shares[2][3] = {{0}}, point[3] = {0};
    lattice_point(box->dim, sample, at);
    for (int k = 0; k < 2; k++) shares[0][along[k]] = shares[1][along[k]] = at[k];
    shares[1][across] = 1;
    if (!box_keeps(box, shares[0]) || !box_keeps(box, shares[1])) continue;
    for (int side = 0; side < 2; side++) {
      for (int d = 0; d < box->dim; d++) point[d] = between(box->lower[d], box->upper[d], shares[side][d]);
      add_sample(domain, point, edges, side, &sides);
    }
    sides.count++;
  }
  char what[32];
  snprintf(what, sizeof what, "sides %cmin and %cmax", "xyz"[across], "xyz"[across]);
  judge(domain, &sides, what);
}

/* The corners of a face and of its neighbor's, in matching order. Returns whether they lie apart. */
static bool joined_corners(const CoarseMesh *coarse, int32_t tree, int face, int corners[2][4], int32_t trees[2]) {
  int across[4];
  trees[0] = tree;
  trees[1] = coarse->face_neighbors[side_of(coarse, tree, face)];
  if (trees[1] < tree || is_boundary(coarse, tree, face)) return false;
  const int other_face = corners_across(coarse, tree, face, across);
  bool is_apart = false;
  for (int k = 0; k < corner_count(face_type(tree_type(coarse))); k++) {
    corners[0][k] = face_corner(tree_type(coarse), face, k);
    corners[1][k] = face_corner(tree_type(coarse), other_face, across[k]);
    is_apart |= vertices_of(coarse, trees[0])[corners[0][k]] != vertices_of(coarse, trees[1])[corners[1][k]];
  }
  return is_apart;
}

static void add_face_sample(const Domain *domain, int32_t tree, const int corners[4], const double at[2], int side,
                            Sides *sides) {
  const int dim = domain->coarse->dim;
  const CellType type = tree_type(domain->coarse);
  double on_face[3], reference[3], steps[2][3] = {{0}}, point[3], tangents[3][3], edges[2][3] = {{0}, {0, 0, dim == 2}};
  point_from_cube(face_type(type), (double[3]){at[0], at[1]}, on_face);
  point_between_corners(type, face_type(type), corners, on_face, reference);
  for (int d = 0; d < 3; d++)
    for (int k = 0; k < dim - 1; k++)
      steps[k][d] = corner_coordinate(type, corners[k + 1], d) - corner_coordinate(type, corners[0], d);
  for (int d = 0; d < 3; d++) steps[0][d] /= cells_per_cube(face_type(type)); /* a triangle has half the area */
  tree_point(domain->coarse, tree, reference, point);
  tree_tangents(domain->coarse, tree, reference, tangents);
  for (int k = 0; k < dim - 1; k++)
    for (int d = 0; d < dim; d++)
      for (int c = 0; c < 3; c++) edges[k][c] += steps[k][d] * tangents[d][c];
  add_sample(domain, point, edges, side, sides);
}

/* A file does not say which of its joins a face belongs to, so some of the faces are judged, each on its own. */
static void judge_file(const Domain *domain) {
  const CoarseMesh *coarse = domain->coarse;
  const MeshFacts *facts = &domain->problem->mesh.file.facts;
  int64_t pairs = 0, passed = 0;
  for (int j = 0; j < facts->join_count; j++) pairs += facts->joins[j].pairs;
  for (int32_t tree = 0; tree < coarse->tree_count; tree++)
    for (int face = 0; face < face_count(tree_type(coarse)); face++) {
      int corners[2][4] = {{0}};
      int32_t trees[2];
      if (!joined_corners(coarse, tree, face, corners, trees) || passed++ % (1 + pairs / FILE_FACES)) continue;
      Sides sides = {0};
      for (; sides.count < SAMPLES; sides.count++) {
        double at[2];
        lattice_point(coarse->dim, sides.count, at);
        for (int side = 0; side < 2; side++) add_face_sample(domain, trees[side], corners[side], at, side, &sides);
      }
      if (judge(domain, &sides, "two faces")) return;
    }
}

void warn_of_periodic_mismatch(const Domain *domain) {
  const MeshSettings *mesh = &domain->problem->mesh;
  if (!mesh->transform.has_map || !periodic_origin(mesh) || !is_first_rank()) return;
  if (mesh->file_origin) judge_file(domain);
  for (int d = 0; d < mesh->dim && !mesh->file_origin; d++)
    if (mesh->box.periodic[d]) judge_box(domain, d);
}
