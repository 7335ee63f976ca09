#include "partition/cad/mesher/sizes.h"
#include "partition/cad/mesher/description.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* The usual size is a share of the part's diagonal. */
enum { CELLS_PER_DIAGONAL = 25 };
/* Around a full circle at the usual size. A smaller size refines fillets and holes too, so that a sweep over the size
 * tests their stresses. It does so by its square root, because small fillets would otherwise take nearly all cells. */
enum { CELLS_PER_CIRCLE = 16, FEWEST_PER_CIRCLE = 12 };
/* The tip of a cone has no least radius. */
static const double SMALLEST_SHARE = 0.01;
/* Gmsh's tetrahedra for each cube of their size, and the further ones that each square of a face adds. */
static const double CELLS_PER_CUBE = 4.5, CELLS_PER_SQUARE = 5;
static const double NO_SIZE = 1e22; /* as Gmsh has it */

/* [dimension][entity]: what size_at asks for, or 0. */
static double *local_sizes[4];

static double local_size(int dim, int entity) {
  return local_sizes[dim][entity] > 0 ? local_sizes[dim][entity] : NO_SIZE;
}

#if GMSH_AT_LEAST(9)
static double size_on_entity(int dim, int entity, double x, double y, double z, double usual, void *context) {
#else
static double size_on_entity(int dim, int entity, double x, double y, double z, void *context) {
  const double usual = NO_SIZE;
#endif
  (void)x, (void)y, (void)z, (void)context;
  return dim < 0 || entity < 0 ? usual : fmin(usual, local_size(dim, entity));
}

/* With all that bounds the entity. */
static void limit_size(int dim, int entity, double size) {
  if (local_size(dim, entity) <= size) return;
  local_sizes[dim][entity] = size;
  Entities bounds = {0};
  if (dim > 0)
    GmshCall(gmshModelGetBoundary, ((int[]){dim, entity}), 2, &bounds.pairs, &bounds.length, false, false, false);
  for (size_t b = 0; b < bounds.length; b += 2) limit_size(dim - 1, abs(bounds.pairs[b + 1]), size);
  gmshFree(bounds.pairs);
}

static void limit_group(const Part *part, const char *name, double size) {
  bool is_found = false;
  for (const PartGroup *group = part->groups; group < part->groups + part->group_count; group++) {
    char number[16];
    snprintf(number, sizeof number, "%d", group->number);
    if (strcasecmp(name, *group->name ? group->name : number) != 0) continue;
    is_found = true;
    for (size_t m = 0; m < json_array_size(group->members); m++) limit_size(group->dim, member_at(group, m), size);
  }
  if (!is_found)
    refuse("size_at", "names the group \"%.80s\", which the part lacks; tessera init lists its groups", name);
}

/* The mean of 1 / size^2 over a few points of the face. */
static double cell_density(int face, double largest, double smallest) {
  enum { SAMPLES = 9 };
  double *lower, *upper, *curvatures = NULL, at[SAMPLES][2], density = 0;
  size_t count = 0;
  int failed = 0;
  GmshCall(gmshModelGetParametrizationBounds, 2, face, &lower, &(size_t){0}, &upper, &(size_t){0});
  for (int k = 0; k < SAMPLES; k++)
    for (int d = 0; d < 2; d++)
      at[k][d] = lower[d] + (upper[d] - lower[d]) * ((d ? k % 3 : (k - k % 3) / 3.0) + 0.5) / 3;
  gmshModelGetCurvature(2, face, (double *)at, 2 * SAMPLES, &curvatures, &count, &failed);
  const double per_radian = option("Mesh.MeshSizeFromCurvature") / (2 * M_PI);
  for (size_t k = 0; k < SAMPLES; k++) {
    const double curvature = !failed && k < count ? fabs(curvatures[k]) : 0;
    density +=
        pow(fmax(1 / fmin(largest, local_size(2, face)), fmin(1 / smallest, per_radian * curvature)), 2) / SAMPLES;
  }
  return density;
}

static double forecast_cells(double largest, double smallest) {
  const Entities solids = entities_of_dimension(3), faces = entities_of_dimension(2);
  double cells = 0;
  for (const int *solid = solids.pairs + 1; solid < solids.pairs + solids.length; solid += 2)
    cells += CELLS_PER_CUBE * measure_entity(3, *solid).size / pow(fmin(largest, local_size(3, *solid)), 3);
  for (const int *face = faces.pairs + 1; face < faces.pairs + faces.length; face += 2)
    cells += CELLS_PER_SQUARE * measure_entity(2, *face).size * cell_density(*face, largest, smallest);
  return cells;
}

static double number_in(const json_t *object, const char *key) {
  return json_number_value(json_object_get(object, key));
}

/* Returns the least of the sizes. */
static double limit_groups(const Part *part, const json_t *list, double millimeters) {
  double least = NO_SIZE;
  for (int dim = 0; dim <= 3; dim++) {
    const Entities all = entities_of_dimension(dim);
    int highest = 0;
    for (size_t e = 1; e < all.length; e += 2) highest = all.pairs[e] > highest ? all.pairs[e] : highest;
    local_sizes[dim] = allocate_items((size_t)highest, sizeof(double));
  }
  for (size_t k = 0; k < json_array_size(list); k++) {
    const json_t *entry = json_array_get(list, k);
    least = fmin(least, millimeters * number_in(entry, "size"));
    limit_group(part, json_string_value(json_object_get(entry, "group")), millimeters * number_in(entry, "size"));
  }
  if (least < NO_SIZE) GmshCall(gmshModelMeshSetSizeCallback, size_on_entity, NULL);
  return least;
}

double usual_size(void) {
  double lower[3], upper[3];
  const double of_file = option("Mesh.MeshSizeMax");
  return of_file < NO_SIZE ? of_file : measure_bounds(lower, upper) / CELLS_PER_DIAGONAL;
}

/* What a .geo file has set stays, unless the request has a size. */
double choose_sizes(const Part *part, const json_t *request) {
  const double millimeters = number_in(request, "millimeters"), asked = millimeters * number_in(request, "size");
  const double usual = usual_size();
  const double largest = asked > 0 ? asked : usual;
  const double own_per_circle = option("Mesh.MeshSizeFromCurvature");
  const double per_circle = own_per_circle > 1 ? own_per_circle : CELLS_PER_CIRCLE;
  const double least_local = limit_groups(part, json_object_get(request, "size_at"), millimeters);
  const double own_smallest = option("Mesh.MeshSizeMin");
  const double smallest =
      fmin(fmin(largest, least_local), own_smallest > 0 ? own_smallest : SMALLEST_SHARE * fmin(usual, largest));
  set_option("Mesh.MeshSizeMax", largest);
  set_option("Mesh.MeshSizeMin", smallest);
  set_option("Mesh.MeshSizeFromCurvature",
             round(fmin(1e4, fmax(fmin(FEWEST_PER_CIRCLE, per_circle), per_circle * sqrt(usual / largest)))));
  const double factor = option("Mesh.MeshSizeFactor"), cells = forecast_cells(factor * largest, factor * smallest);
  if (cells > number_in(request, "most_cells"))
    refuse(least_local < largest ? "size_at"
           : asked > 0           ? "size"
                                 : "cad",
           "would make about %.2g tetrahedra at a largest size of %g in the file's units, over the limit of %.2g for a "
           "mesh made on this "
           "machine; use larger sizes, and mesh.refine",
           cells, largest / millimeters, number_in(request, "most_cells"));
  return largest / millimeters;
}
