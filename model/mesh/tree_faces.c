#include "model/mesh/tree_faces.h"
#include "host/equals.h"
#include "partition/disjoint_sets.h"
#include "partition/vectors.h"

/* A curved face is measured as so many flat pieces along each side. Its ball comes from fewer points. */
enum { FINE_STEPS = 16, ROUGH_STEPS = 2 };
static const double BULGE = 1.5;
/* In degrees. Straight cells turn at every edge of a round face, so their creases must be sharper. */
static const double CURVED_CREASE = 20, FACETED_CREASE = 40;

static CellType shape_of(const TreeFaces *faces) { return face_type(tree_type(faces->coarse)); }

static bool bends(const TreeFaces *faces, int32_t index) {
  return faces->transform->has_map || is_curved(faces->coarse, faces->list[index].tree);
}

static void face_point(const TreeFaces *faces, int32_t index, const double own[3], double point[3]) {
  const Mesh mesh = {.coarse = faces->coarse, .dim = faces->coarse->dim};
  double at[3];
  point_on_part(tree_type(faces->coarse), part_of_tree_face(faces, index), own, at);
  transformed_point(&mesh, faces->transform, &(Cell){.tree = faces->list[index].tree}, at, point);
}

/* A square lattice, which collapses on a triangle or a line. Returns its number of points. */
static int sample_face(const TreeFaces *faces, int32_t index, int steps, double (*points)[3]) {
  for (int j = 0; j <= steps; j++)
    for (int i = 0; i <= steps; i++) {
      double own[3];
      point_from_cube(shape_of(faces), (double[3]){(double)i / steps, (double)j / steps}, own);
      face_point(faces, index, own, *points++);
    }
  return (steps + 1) * (steps + 1);
}

static void find_ball(const TreeFaces *faces, int32_t index) {
  TreeFace *face = &faces->list[index];
  double own[3], points[(ROUGH_STEPS + 1) * (ROUGH_STEPS + 1)][3];
  center_point(shape_of(faces), own);
  face_point(faces, index, own, face->center);
  for (int k = sample_face(faces, index, faces->transform->has_map ? ROUGH_STEPS : 1, points); k-- > 0;)
    face->radius = fmax(face->radius, (bends(faces, index) ? BULGE : 1) * distance_between(face->center, points[k]));
}

PetscErrorCode tree_faces_create(const CoarseMesh *coarse, const MeshTransform *transform, TreeFaces *faces) {
  PetscFunctionBeginUser;
  *faces = (TreeFaces){.coarse = coarse, .transform = transform};
  for (int32_t tree = 0, capacity = 0; tree < coarse->tree_count; tree++)
    for (int face = 0; face < face_count(tree_type(coarse)); face++) {
      if (!is_boundary(coarse, tree, face)) continue;
      if (faces->count == capacity)
        PetscCall(PetscRealloc((size_t)(capacity = 2 * capacity + 64) * sizeof(TreeFace), &faces->list));
      faces->list[faces->count++] = (TreeFace){.tree = tree, .face = face};
    }
#pragma omp parallel for
  for (int32_t index = 0; index < faces->count; index++) find_ball(faces, index);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode tree_faces_destroy(TreeFaces *faces) { return PetscFree(faces->list); }

static void difference(const double to[3], const double from[3], double gap[3]) {
  for (int d = 0; d < 3; d++) gap[d] = to[d] - from[d];
}

static double distance_to_triangle(const double point[3], const double *const corners[3]) {
  double sides[3][3], normal[3], gap[3], nearest = INFINITY;
  for (int k = 0; k < 3; k++) difference(corners[(k + 1) % 3], corners[k], sides[k]);
  cross_product(sides[0], sides[1], normal);
  bool lies_over_it = true;
  for (int k = 0; k < 3; k++) {
    difference(point, corners[k], gap);
    lies_over_it &= triple_product(normal, sides[k], gap) > 0;
    const double share = fmin(1, fmax(0, dot_product(gap, sides[k]) / dot_product(sides[k], sides[k])));
    nearest = fmin(nearest,
                   distance_between(gap, (double[3]){share * sides[k][0], share * sides[k][1], share * sides[k][2]}));
  }
  return lies_over_it ? fabs(dot_product(gap, normal)) / sqrt(dot_product(normal, normal)) : nearest;
}

double distance_to_face(const TreeFaces *faces, int32_t index, const double point[3]) {
  const int steps = bends(faces, index) ? FINE_STEPS : 1;
  double lattice[(FINE_STEPS + 1) * (FINE_STEPS + 1)][3], nearest = INFINITY;
  sample_face(faces, index, steps, lattice);
  for (int j = 0; j < steps; j++)
    for (int i = 0, k = j * (steps + 1); i < steps; i++, k++)
      for (int half = 0; half < 2; half++) {
        const double *corners[] = {lattice[k + 1], lattice[k + steps + 1], lattice[k + half * (steps + 2)]};
        nearest = fmin(nearest, distance_to_triangle(point, corners));
      }
  return nearest;
}

void enclose_face(const TreeFaces *faces, int32_t index, Interval box[3]) {
  double points[(ROUGH_STEPS + 1) * (ROUGH_STEPS + 1)][3];
  for (int k = sample_face(faces, index, ROUGH_STEPS, points); k-- > 0;)
    for (int d = 0; d < 3; d++) box[d] = interval_hull(box[d], interval_at(points[k][d]));
}

/* An item is a side of a face: an edge, or in 2D an end. */
static void side_corners(const TreeFaces *faces, int32_t item, int corners[2]) {
  const CellType shape = shape_of(faces);
  for (int k = 0; k < 2; k++) corners[k] = face_corner(shape, item % face_count(shape), shape.dim == 2 ? k : 0);
}

static bool key_of_side(const void *context, int32_t item, ItemKey *key) {
  const TreeFaces *faces = context;
  const TreeFace *face = &faces->list[item / face_count(shape_of(faces))];
  int ends[2];
  side_corners(faces, item, ends);
  for (int k = 0; k < 2; k++)
    ends[k] = vertices_of(faces->coarse, face->tree)[face_corner(tree_type(faces->coarse), face->face, ends[k])];
  *key = (ItemKey){{PetscMin(ends[0], ends[1]), PetscMax(ends[0], ends[1])}};
  return true;
}

/* The unit vector that leads from the middle of the side into its face, at a right angle. */
static void direction_into_face(const TreeFaces *faces, int32_t item, double inward[3]) {
  static const double STEP = 1e-3;
  const CellType shape = shape_of(faces);
  int corners[2];
  double ends[2][3], center[3], own[3][3], points[3][3], along[3];
  side_corners(faces, item, corners);
  for (int k = 0; k < 2; k++) corner_point(shape, corners[k], ends[k]);
  center_point(shape, center);
  for (int d = 0; d < 3; d++) {
    own[0][d] = (ends[0][d] + ends[1][d]) / 2;
    own[1][d] = between(own[0][d], center[d], STEP);
    own[2][d] = between(own[0][d], ends[1][d], STEP);
  }
  for (int k = 0; k < 3; k++) face_point(faces, item / face_count(shape), own[k], points[k]);
  difference(points[1], points[0], inward);
  difference(points[2], points[0], along);
  const double share = shape.dim == 2 ? dot_product(inward, along) / dot_product(along, along) : 0;
  for (int d = 0; d < 3; d++) inward[d] -= share * along[d];
  const double length = sqrt(dot_product(inward, inward));
  for (int d = 0; d < 3; d++) inward[d] /= length;
}

PetscErrorCode number_smooth_regions(const TreeFaces *faces, int32_t *regions) {
  PetscFunctionBeginUser;
  const int sides = face_count(shape_of(faces));
  const int32_t count = faces->count * sides;
  const bool is_faceted = faces->coarse->is_from_file && faces->coarse->curved_degree == 1;
  const double least_cosine = cos((is_faceted ? FACETED_CREASE : CURVED_CREASE) * M_PI / 180);
  uint64_t *slots;
  int32_t *firsts;
  PetscCall(PetscCalloc2(equals_table_length((size_t)count), &slots, count, &firsts));
  find_equals((size_t)count, key_of_side, faces, slots, firsts);
  for (int32_t index = 0; index < faces->count; index++) regions[index] = -1;
#pragma omp parallel for
  for (int32_t item = 0; item < count; item++) {
    double one[3], other[3];
    if (firsts[item] == item) continue;
    direction_into_face(faces, item, one);
    direction_into_face(faces, firsts[item], other);
    if (-dot_product(one, other) > least_cosine) unite_concurrently(regions, item / sides, firsts[item] / sides);
  }
  /* An entry leads to a lower face, whose own entry is final by now. */
  for (int32_t index = 0; index < faces->count; index++)
    regions[index] = regions[index] < 0 ? index : regions[regions[index]];
  PetscCall(PetscFree2(slots, firsts));
  PetscFunctionReturn(PETSC_SUCCESS);
}
