#include "model/joints/periodic_maps.h"

/* As shares of a face's size. Files hold periodic sides to a few digits only. */
static const double SAME_PLACE = 1e-4, FITS = 1e-3;
/* A map that is known from one face may miss a far one by this share of their distance. */
static const double ROUGHLY = 1e-2;

JoinedCorners find_joined_corners(const Domain *domain, int32_t tree, int face) {
  const CoarseMesh *coarse = domain->uncut;
  const CellType type = tree_type(coarse);
  JoinedCorners corners = {.count = corner_count(face_type(type))};
  int across[4];
  const int other_face = corners_across(coarse, tree, face, across);
  for (int k = 0; k < corners.count; k++) {
    tree_corner(domain, tree, face_corner(type, face, k), corners.own[k]);
    tree_corner(domain, coarse->face_neighbors[side_of(coarse, tree, face)], face_corner(type, other_face, across[k]),
                corners.across[k]);
    corners.size = fmax(corners.size, distance_between(corners.own[k], corners.own[0]));
  }
  return corners;
}

static double largest_miss(const RigidMap *map, const JoinedCorners *corners) {
  double largest = 0, image[3];
  for (int k = 0; k < corners->count; k++) {
    map_forth(map, corners->own[k], image);
    largest = fmax(largest, distance_between(image, corners->across[k]));
  }
  return largest;
}

bool lie_apart(const JoinedCorners *corners) {
  return largest_miss(&IDENTITY_MAP, corners) > SAME_PLACE * corners->size;
}

static bool is_twisted(const JoinedCorners *corners) {
  RigidMap shift = IDENTITY_MAP;
  for (int c = 0; c < 3; c++) shift.shift[c] = corners->across[0][c] - corners->own[0][c];
  return largest_miss(&shift, corners) > SAME_PLACE * corners->size;
}

bool has_twisted_sides(const Domain *domain) {
  const CoarseMesh *coarse = domain->uncut;
  bool has_any = false;
#pragma omp parallel for reduction(|| : has_any)
  for (int32_t tree = 0; tree < coarse->tree_count; tree++)
    for (int face = 0; face < face_count(tree_type(coarse)) && !has_any; face++) {
      if (is_boundary(coarse, tree, face) || coarse->face_neighbors[side_of(coarse, tree, face)] < tree) continue;
      const JoinedCorners corners = find_joined_corners(domain, tree, face);
      has_any = is_twisted(&corners);
    }
  return has_any;
}

/* Three points of a side, as far apart as can be, and their images. In 2D the third is unused. */
typedef struct {
  int dim;
  double points[2][3][3], spans[3];
} Tripod;

/* Makes one of the corners point `k` if it is farther from the earlier points than the present one. */
static void widen(Tripod *tripod, int k, const JoinedCorners *corners) {
  const double(*points)[3] = (const double(*)[3])tripod->points[0];
  for (int corner = 0; corner < corners->count; corner++) {
    double base[3], arm[3], area[3];
    for (int c = 0; c < 3; c++) base[c] = points[1][c] - points[0][c], arm[c] = corners->own[corner][c] - points[0][c];
    cross_product(base, arm, area);
    const double span = k == 1 ? dot_product(arm, arm) : dot_product(area, area);
    if (span <= tripod->spans[k]) continue;
    tripod->spans[k] = span;
    memcpy(tripod->points[0][k], corners->own[corner], sizeof arm);
    memcpy(tripod->points[1][k], corners->across[corner], sizeof arm);
  }
}

static RigidMap map_of_tripod(const Tripod *tripod) {
  double axes[2][3][3];
  for (int side = 0; side < 2; side++) {
    const double(*points)[3] = tripod->points[side];
    double second[3];
    for (int c = 0; c < 3; c++) {
      axes[side][0][c] = points[1][c] - points[0][c];
      second[c] = tripod->dim == 2 ? c == 2 : points[2][c] - points[0][c];
    }
    cross_product(axes[side][0], second, axes[side][1]);
    cross_product(axes[side][0], axes[side][1], axes[side][2]);
    for (int a = 0; a < 3; a++) {
      const double length = sqrt(dot_product(axes[side][a], axes[side][a]));
      for (int c = 0; c < 3; c++) axes[side][a][c] /= length;
    }
  }
  RigidMap map = {0};
  for (int k = 0; k < 27; k++) map.turn[k / 9][k / 3 % 3] += axes[1][k % 3][k / 9] * axes[0][k % 3][k / 3 % 3];
  for (int c = 0; c < 3; c++) map.shift[c] = tripod->points[1][0][c] - dot_product(map.turn[c], tripod->points[0][0]);
  return map;
}

typedef struct {
  size_t side;
  JoinedCorners corners;
} PeriodicFace;

/* The map of the first face, made exact with the help of all the faces that it roughly fits. */
static RigidMap fit_map(int dim, const PeriodicFace *faces, size_t count) {
  const JoinedCorners *first = &faces->corners;
  Tripod tripod = {.dim = dim};
  memcpy(tripod.points[0][0], first->own[0], sizeof(double[3]));
  memcpy(tripod.points[1][0], first->across[0], sizeof(double[3]));
  for (int k = 1; k < dim; k++) widen(&tripod, k, first);
  const RigidMap rough = map_of_tripod(&tripod);
  tripod.spans[2] = 0;
  for (int k = 1; k < dim; k++)
    for (const PeriodicFace *face = faces; face < faces + count; face++)
      if (largest_miss(&rough, &face->corners) <=
          FITS * face->corners.size + ROUGHLY * distance_between(first->own[0], face->corners.own[0]))
        widen(&tripod, k, &face->corners);
  const RigidMap exact = map_of_tripod(&tripod);
  return largest_miss(&exact, first) <= FITS * first->size ? exact : rough;
}

static PetscErrorCode require_whole_sectors(const Value *origin, const RigidMap *map) {
  PetscFunctionBeginUser;
  const double(*turn)[3] = map->turn,
        axis[3] = {turn[2][1] - turn[1][2], turn[0][2] - turn[2][0], turn[1][0] - turn[0][1]};
  const double degrees = atan2(sqrt(dot_product(axis, axis)), turn[0][0] + turn[1][1] + turn[2][2] - 1) * 180 / M_PI;
  if (degrees > 0.01 && fabs(round(360 / degrees) * degrees - 360) > 0.5)
    RefuseValue(origin,
                ": the sides are joined by a rotation of %.5g degrees, but %.4g such sectors make no whole body",
                degrees, 360 / degrees);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode find_periodic_maps(const Domain *domain, bool has_solid, Seams *seams) {
  PetscFunctionBeginUser;
  const CoarseMesh *coarse = domain->uncut;
  const Value *origin = periodic_origin(&domain->problem->mesh);
  PeriodicFace *faces = NULL;
  size_t count = 0, capacity = 0;
  for (int32_t tree = 0; tree < coarse->tree_count; tree++)
    for (int face = 0; face < face_count(tree_type(coarse)); face++) {
      if (is_boundary(coarse, tree, face)) continue;
      const PeriodicFace found = {side_of(coarse, tree, face), find_joined_corners(domain, tree, face)};
      if (!lie_apart(&found.corners)) continue;
      if (count == capacity) PetscCall(PetscRealloc((capacity = 2 * capacity + 16) * sizeof found, &faces));
      faces[count++] = found;
    }
  for (size_t left = 0; count > 0; count = left, left = 0) {
    const RigidMap map = fit_map(coarse->dim, faces, count);
    if (seams->map_count == MOST_MAPS || !(largest_miss(&map, &faces->corners) <= FITS * faces->corners.size))
      RefuseValue(origin,
                  ": a solid, or a mesh with joints, takes periodicity by a shift or a rotation, but at %s the sides "
                  "differ in shape",
                  point_phrase(coarse->dim, faces->corners.own[0]).text);
    if (has_solid) PetscCall(require_whole_sectors(origin, &map));
    for (const PeriodicFace *face = faces; face < faces + count; face++)
      if (largest_miss(&map, &face->corners) <= FITS * face->corners.size)
        seams->map_of_side[face->side] = (int8_t)seams->map_count;
      else
        faces[left++] = *face;
    seams->maps[seams->map_count++] = map;
  }
  PetscCall(PetscFree(faces));
  PetscFunctionReturn(PETSC_SUCCESS);
}
