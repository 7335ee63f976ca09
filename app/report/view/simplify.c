#include "app/report/view/simplify.h"
#include "app/report/view/welding.h"
#include "partition/disjoint_sets.h"
#include "partition/vectors.h"

static const double GRID_GROWTH = 1.25;
enum { MOST_ROUNDS = 60 };

/* A place is a position, which the vertices of several patches or cells may share. */
typedef struct {
  const Surface *fine;
  int32_t place_count, *place_of_vertex, *vertex_of_place;
  double *sharpness; /* [place]: 0 where the surface is flat */
  int32_t *clusters; /* [place]: disjoint sets */
  int32_t *leaders;  /* [cluster]: its sharpest place, so that edges and corners stay where they are */
} Merging;

static bool key_of_vertex(const void *surface, int32_t vertex, ItemKey *key) {
  *key = key_of_point(((const Surface *)surface)->vertices[vertex].x);
  return true;
}

static int corners_of_shape_at(const Surface *surface, int32_t corner) {
  return corner < 3 * surface->triangle_count ? 3 : 2;
}

/* Also finds the typical length of an edge. */
static PetscErrorCode measure_sharpness(Merging *merging, double *length) {
  PetscFunctionBeginUser;
  const Surface *fine = merging->fine;
  double(*sums)[4]; /* of the unit normals, and their count */
  double logarithms = 0, count = 0;
  PetscCall(PetscCalloc1(merging->place_count, &sums));
  for (int32_t first = 0, n; first < corner_total(fine); first += n) {
    const int32_t *corners = &fine->corners[first];
    double sides[2][3] = {{0}, {0, 0, 1}}, normal[3];
    n = corners_of_shape_at(fine, first);
    for (int k = 0; k < 3 * (n - 1); k++)
      sides[k / 3][k % 3] = fine->vertices[corners[1 + k / 3]].x[k % 3] - fine->vertices[corners[0]].x[k % 3];
    cross_product(sides[0], sides[1], normal);
    const double size = sqrt(dot_product(normal, normal));
    if (!(size > 0 && isfinite(size))) continue;
    logarithms += log(size) / (n - 1), count++;
    for (int k = 0; k < 4 * n; k++)
      sums[merging->place_of_vertex[corners[k / 4]]][k % 4] += k % 4 < 3 ? normal[k % 4] / size : 1;
  }
  for (int32_t p = 0; p < merging->place_count; p++)
    merging->sharpness[p] = 1 - sqrt(dot_product(sums[p], sums[p])) / fmax(1, sums[p][3]);
  *length = count > 0 ? exp(logarithms / count) : 1;
  PetscCall(PetscFree(sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool share_grid_cell(const SurfaceVertex *a, const SurfaceVertex *b, double spacing) {
  for (int d = 0; d < 3; d++)
    if (floor(a->x[d] / spacing + 0.5) != floor(b->x[d] / spacing + 0.5)) return false;
  return true;
}

static bool is_sharper(const Merging *merging, int32_t place, int32_t other) {
  const double gap = merging->sharpness[place] - merging->sharpness[other];
  return gap > 0 || (gap == 0 && place < other);
}

/* Leaves each place's entry at its cluster. */
static void form_clusters(const Merging *merging, double spacing) {
  const Surface *fine = merging->fine;
  int32_t *clusters = merging->clusters;
  for (int32_t p = 0; p < merging->place_count; p++) clusters[p] = -1;
  for (int32_t first = 0, n; first < corner_total(fine); first += n) {
    n = corners_of_shape_at(fine, first);
    for (int k = 0; k < n; k++) {
      const int32_t a = fine->corners[first + k], b = fine->corners[first + (k + 1) % n];
      if (share_grid_cell(&fine->vertices[a], &fine->vertices[b], spacing))
        unite(clusters, merging->place_of_vertex[a], merging->place_of_vertex[b]);
    }
  }
  for (int32_t p = 0; p < merging->place_count; p++) {
    const int32_t cluster = clusters[p] = clusters[p] < 0 ? p : clusters[clusters[p]];
    if (cluster == p || is_sharper(merging, p, merging->leaders[cluster])) merging->leaders[cluster] = p;
  }
}

static int32_t cluster_of(const Merging *merging, int32_t vertex) {
  return merging->clusters[merging->place_of_vertex[vertex]];
}

static bool key_of_merged(const void *context, int32_t vertex, ItemKey *key) {
  const Merging *merging = context;
  *key = (ItemKey){{cluster_of(merging, vertex), merging->fine->vertices[vertex].patch}};
  return true;
}

/* A merged vertex lies at its cluster's leader, and has the values of its own patch's sharpest vertex. */
static PetscErrorCode merge_vertices(const Merging *merging, int32_t *numbers, Surface *coarse) {
  PetscFunctionBeginUser;
  const Surface *fine = merging->fine;
  int32_t *givers;
  PetscCall(weld(fine->vertex_count, key_of_merged, merging, numbers, &coarse->vertex_count, &givers));
  for (int32_t v = 0; v < fine->vertex_count; v++)
    if (is_sharper(merging, merging->place_of_vertex[v], merging->place_of_vertex[givers[numbers[v]]]))
      givers[numbers[v]] = v;
  for (int32_t v = 0; v < coarse->vertex_count; v++) {
    const int32_t leader = merging->vertex_of_place[merging->leaders[cluster_of(merging, givers[v])]];
    coarse->vertices[v] = fine->vertices[givers[v]];
    memcpy(coarse->vertices[v].x, fine->vertices[leader].x, sizeof coarse->vertices[v].x);
  }
  PetscCall(PetscFree(givers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void keep_whole_shapes(const Surface *fine, const int32_t *numbers, Surface *coarse) {
  coarse->triangle_count = coarse->segment_count = 0;
  for (int32_t first = 0, n; first < corner_total(fine); first += n) {
    int32_t *corners = &coarse->corners[corner_total(coarse)];
    n = corners_of_shape_at(fine, first);
    for (int k = 0; k < n; k++) corners[k] = numbers[fine->corners[first + k]];
    if (corners[0] != corners[1] && (n == 2 || (corners[1] != corners[2] && corners[2] != corners[0])))
      ++*(n == 3 ? &coarse->triangle_count : &coarse->segment_count);
  }
}

PetscErrorCode simplify_surface(double most_bytes, Surface *surface) {
  PetscFunctionBeginUser;
  if (surface_bytes(surface) <= most_bytes) PetscFunctionReturn(PETSC_SUCCESS);
  Merging merging = {.fine = surface};
  Surface coarse = *surface;
  int32_t *numbers;
  double spacing = 1;
  PetscCall(PetscMalloc2(surface->vertex_count, &merging.place_of_vertex, surface->vertex_count, &numbers));
  PetscCall(weld(surface->vertex_count, key_of_vertex, surface, merging.place_of_vertex, &merging.place_count,
                 &merging.vertex_of_place));
  PetscCall(PetscMalloc3(merging.place_count, &merging.sharpness, merging.place_count, &merging.clusters,
                         merging.place_count, &merging.leaders));
  PetscCall(PetscMalloc1(surface->vertex_count, &coarse.vertices));
  PetscCall(PetscMalloc1(corner_total(surface), &coarse.corners));
  PetscCall(measure_sharpness(&merging, &spacing));
  spacing *= sqrt(surface_bytes(surface) / most_bytes) / 3;
  for (int round = 0; round < MOST_ROUNDS && surface_bytes(&coarse) > most_bytes; round++) {
    form_clusters(&merging, spacing *= GRID_GROWTH);
    PetscCall(merge_vertices(&merging, numbers, &coarse));
    keep_whole_shapes(surface, numbers, &coarse);
  }
  PetscCall(PetscFree2(merging.place_of_vertex, numbers));
  PetscCall(PetscFree3(merging.sharpness, merging.clusters, merging.leaders));
  PetscCall(PetscFree(merging.vertex_of_place));
  PetscCall(PetscFree(surface->vertices));
  PetscCall(PetscFree(surface->corners));
  *surface = coarse;
  surface->is_simplified = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}
