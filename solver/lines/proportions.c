#include "solver/lines/proportions.h"
#include "operator/geometry/geometry.h"
#include "operator/geometry/mapping.h"
#include "solver/lines/line_graph.h"

enum { SAMPLED_ELEMENTS = 4096 };
/* From this ratio of its strongest direction to the next, a cell slows a smoother that has no lines. */
static const double STRONG_RATIO = 6;
/* Lines are worth their cost if this share of the cells is like that, and if they divide the anisotropy of the worst
 * cells by this factor. In a sheared mesh some cells have two strong directions, and those set the pace. */
static const double WORTHWHILE_SHARE = 0.1, WORTHWHILE_GAIN = 8;

/* A few degenerate cells must not outweigh all others. */
static const double WORST_ANISOTROPY = 1e4;

/* Each element of the sample stands for those up to the next. */
typedef struct {
  double cells, strong_cells;
  double anisotropy[2], squares[2]; /* without lines, and with them */
  double edges, volume, area;
} Sums;

/* An odd stride meets every child of a family. */
static int64_t stride_for(int64_t count) { return count / SAMPLED_ELEMENTS | 1; }

static double measure_of(const Elements *elements, const Center *center, int32_t element) {
  return fabs(map_element_point(elements, &center->basis, element, center->point).determinant) /
         cells_per_cube(type_of(elements));
}

static void sample_cells(const Mesh *mesh, const Region *region, Sums *sums) {
  const Elements *cells = &region->elements;
  const Center center = center_of(cells);
  const int64_t stride = stride_for(mesh->global_cell_count);
  const double weight = (double)stride;
  for (int64_t cell = (stride - mesh->first_cell % stride) % stride; cell < cells->count; cell += stride) {
    const StrongDirection strong = strong_direction_of(region, &center, (int32_t)cell);
    const double anisotropy[2] = {fmin(strong.ratio * strong.ratio_left, WORST_ANISOTROPY),
                                  fmin(strong.ratio_left, WORST_ANISOTROPY)};
    sums->cells += weight;
    sums->strong_cells += weight * (strong.ratio >= STRONG_RATIO);
    for (int k = 0; k < 2; k++) {
      sums->anisotropy[k] += weight * anisotropy[k];
      sums->squares[k] += weight * anisotropy[k] * anisotropy[k];
    }
    sums->edges += weight * longest_first_edge(cells, (int32_t)cell);
    sums->volume += weight * measure_of(cells, &center, (int32_t)cell);
  }
}

/* A regular sample could meet only one side of the cells of a sheet, so all faces count. */
static double area_of(const Elements *faces) {
  const Center center = center_of(faces);
  double area = 0;
  for (int32_t face = 0; face < faces->count; face++) area += measure_of(faces, &center, face);
  return area;
}

PetscErrorCode proportions_measure(const Mesh *mesh, const Region *regions, Proportions *proportions) {
  PetscFunctionBeginUser;
  Sums sums = {.area = regions[CELLS].elements.is_vector ? area_of(&regions[FACES].elements) : 0};
  sample_cells(mesh, &regions[CELLS], &sums);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &sums, sizeof sums / sizeof(double), MPI_DOUBLE, MPI_SUM, mesh->comm));
  const bool wants_lines = sums.strong_cells >= WORTHWHILE_SHARE * sums.cells &&
                           sqrt(sums.squares[0]) >= WORTHWHILE_GAIN * sqrt(sums.squares[1]);
  const double edge = sums.edges / sums.cells, thickness = sums.area > 0 ? 2 * sums.volume / sums.area : INFINITY;
  *proportions = (Proportions){wants_lines, fmax(sqrt(sums.anisotropy[wants_lines] / sums.cells), edge / thickness),
                               edge, thickness};
  PetscFunctionReturn(PETSC_SUCCESS);
}
