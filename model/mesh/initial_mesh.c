#include "model/mesh/initial_mesh.h"
#include "model/model.h"
#include "study/memory_limits.h"

static const double SMALL_MESH_CELLS = 2e6;

/* The user's cell in `tree` that lies nearest to the center of `other`. */
static Label touching_cell(const Problem *problem, int32_t tree, int32_t other) {
  const CoarseMesh *coarse = &problem->coarse;
  const Mesh mesh = {.coarse = coarse, .dim = coarse->dim};
  const double middle[3] = {0.5, 0.5, 0.5};
  double own[3], others[3], center[3];
  mesh_cell_point(&mesh, &(Cell){.tree = tree}, middle, own);
  mesh_cell_point(&mesh, &(Cell){.tree = other}, middle, others);
  Cell cell = {.tree = tree, .level = (int16_t)coarse->base_level};
  for (int d = 0; d < coarse->dim; d++) cell.at[d] = others[d] > own[d] ? (1 << cell.level) - 1 : 0;
  transformed_point(&mesh, &problem->transform, &cell, middle, center);
  return cell_label(coarse, tree, center);
}

PetscErrorCode prepare_coarse_mesh(Problem *problem) {
  PetscFunctionBeginUser;
  CoarseMesh *coarse = &problem->coarse;
  const int deepest = deepest_possible_level(problem);
  if (!problem->file_origin) PetscCall(coarse_mesh_from_box(&problem->box, deepest, coarse));
  PetscCall(find_groups(problem));
  if (coarse->is_pinched && deepest > problem->refinements)
    RefuseValue(problem->adapt.cycles > 1 ? problem->adapt.origin : value_find(problem->mesh_origin, "refine_where"),
                ": this mesh cannot be refined locally, as %s and %s touch only %s; join them by another "
                "cell, part them, or use mesh.refine",
                touching_cell(problem, coarse->pinched[0], coarse->pinched[1]).text,
                touching_cell(problem, coarse->pinched[1], coarse->pinched[0]).text,
                coarse->dim == 2 ? "at a corner" : "along an edge or at a corner");
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* At the center and the corners. NaN if the condition is not a number at one of them, which is then left in `point`. */
static double holds_in_cell(const Problem *problem, const LocalRefinement *local, const Mesh *mesh, int32_t cell,
                            double point[3]) {
  const int corners = 1 << mesh->dim;
  bool holds = false;
  for (int k = 0; k <= corners; k++) {
    double reference[3] = {0};
    for (int d = 0; d < mesh->dim; d++) reference[d] = k == corners ? 0.5 : k >> d & 1;
    transformed_point(mesh, &problem->transform, &mesh->cells[cell], reference, point);
    const double truth = expression_value(&local->condition, point);
    if (isnan(truth)) return NAN;
    holds |= truth != 0;
  }
  return holds;
}

static PetscErrorCode mark_where(const Problem *problem, const LocalRefinement *local, const Mesh *mesh,
                                 uint8_t **created, int64_t *count) {
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(mesh->cell_count, created));
  uint8_t *marks = *created;
  int32_t first_bad = INT32_MAX;
  int64_t marked = 0;
#pragma omp parallel for reduction(min : first_bad) reduction(+ : marked)
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) {
    double point[3];
    const double truth = holds_in_cell(problem, local, mesh, cell, point);
    marks[cell] = truth == 1 ? MARK_REFINE : MARK_KEEP;
    marked += truth == 1;
    if (isnan(truth) || (truth == 1 && refinement_level(mesh, cell) >= problem->deepest_level))
      first_bad = PetscMin(first_bad, cell);
  }
  char message[MESSAGE_BYTES] = "";
  double point[3];
  if (first_bad < INT32_MAX && isnan(holds_in_cell(problem, local, mesh, first_bad, point)))
    snprintf(message, sizeof message, "%s is not a number at %s", value_label(local->where).text,
             point_phrase(mesh->dim, point).text);
  else if (first_bad < INT32_MAX)
    snprintf(message, sizeof message, "%s takes the cell at %s past the limit of %d refinement levels%s",
             value_label(local->where).text, point_phrase(mesh->dim, point).text, problem->deepest_level,
             problem->deepest_level < MAX_REFINEMENT_LEVEL ? ", which rounding sets this far from the origin" : "");
  PetscCall(fail_together(PETSC_ERR_USER_INPUT, message));
  PetscCallMPI(MPI_Allreduce(&marked, count, 1, MPI_INT64_T, MPI_SUM, mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode refine_marked(Mesh *mesh, const uint8_t *marks) {
  PetscFunctionBeginUser;
  Mesh refined;
  int32_t *origins;
  PetscCall(mesh_adapt(mesh, marks, &refined, &origins));
  PetscCall(PetscFree(origins));
  PetscCall(mesh_destroy(mesh));
  *mesh = refined;
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) mesh->cells[cell].initial_level = mesh->cells[cell].level;
  PetscCall(mesh_repartition(mesh, 0, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Stops before the mesh would pass `most_cells`. Then *unbuilt is a guess at the cells still to come, as if the marked
 * ones went on growing at their last rate. */
static PetscErrorCode refine_locally(const Problem *problem, double most_cells, Mesh *mesh, double *unbuilt) {
  PetscFunctionBeginUser;
  const int family = 1 << mesh->dim;
  *unbuilt = 0;
  for (int k = 0; k < problem->local_count; k++) {
    const LocalRefinement *local = &problem->local_refinements[k];
    int64_t marked = 0;
    for (int pass = 0; pass < local->levels; pass++) {
      const double before = (double)marked;
      uint8_t *marks;
      PetscCall(mark_where(problem, local, mesh, &marks, &marked));
      const double added = (family - 1) * (double)marked, growth = pass ? (double)marked / before : family;
      const bool fits = (double)mesh->global_cell_count + added <= most_cells;
      if (fits && marked) PetscCall(refine_marked(mesh, marks));
      PetscCall(PetscFree(marks));
      for (int left = 0; !fits && left < local->levels - pass; left++) *unbuilt += added * pow(growth, left);
      if (!fits || !marked) break;
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode warn_of_idle_conditions(const Problem *problem, const Mesh *mesh) {
  PetscFunctionBeginUser;
  for (int k = 0; k < problem->local_count; k++) {
    bool holds = false;
    double point[3];
    for (int32_t cell = 0; cell < mesh->cell_count && !holds; cell++)
      holds = holds_in_cell(problem, &problem->local_refinements[k], mesh, cell, point) != 0;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &holds, 1, MPI_C_BOOL, MPI_LOR, mesh->comm));
    if (!holds)
      warn("%s refines no cell: it is judged at the cells' centers and corners",
           value_label(problem->local_refinements[k].where).text);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* To within a few percent. */
static PetscErrorCode most_cells_with_room(const Problem *problem, Device device, double *cells) {
  PetscFunctionBeginUser;
  *cells = uniform_cell_count(problem);
  for (int halvings = 0; halvings < 10; halvings++) {
    const double larger = *cells * exp2(ldexp(32, -halvings));
    bool fits;
    PetscCall(fits_memory(problem, larger, device, &fits));
    if (fits) *cells = larger;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode initial_mesh_create(const Problem *problem, Device device, Mesh *mesh) {
  PetscFunctionBeginUser;
  PetscCall(mesh_create(PETSC_COMM_WORLD, &problem->coarse, problem->refinements, mesh));
  if (problem->local_count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  double most_cells, unbuilt;
  PetscCall(most_cells_with_room(problem, device, &most_cells));
  PetscCall(refine_locally(problem, 1.1 * most_cells, mesh, &unbuilt));
  PetscCall(require_memory(problem, (double)mesh->global_cell_count + unbuilt, device));
  PetscCall(warn_of_idle_conditions(problem, mesh));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode count_initial_cells(const Problem *problem, double *cells, bool *is_exact) {
  PetscFunctionBeginUser;
  *cells = uniform_cell_count(problem);
  *is_exact = problem->local_count == 0;
  if (*is_exact) PetscFunctionReturn(PETSC_SUCCESS);
  int left_out = 0;
  while (left_out <= problem->refinements && ldexp(*cells, -problem->dim * left_out) > SMALL_MESH_CELLS) left_out++;
  *cells = NAN;
  if (left_out > problem->refinements) PetscFunctionReturn(PETSC_SUCCESS);
  Mesh mesh;
  double unbuilt;
  PetscCall(mesh_create(PETSC_COMM_WORLD, &problem->coarse, problem->refinements - left_out, &mesh));
  PetscCall(refine_locally(problem, SMALL_MESH_CELLS, &mesh, &unbuilt));
  *cells = ldexp((double)mesh.global_cell_count + unbuilt, problem->dim * left_out);
  *is_exact = left_out == 0 && unbuilt == 0;
  PetscCall(mesh_destroy(&mesh));
  PetscFunctionReturn(PETSC_SUCCESS);
}
