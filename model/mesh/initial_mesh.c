#include "model/mesh/initial_mesh.h"
#include "device/profile.h"
#include "problem/warnings.h"

static const double SMALL_MESH_CELLS = 2e6;

/* Whether the condition holds at the center or at a corner. NaN if the condition is not a number at one of them, which
 * is then left in `point`. */
static double holds_in_cell(const Domain *domain, const LocalRefinement *local, const Mesh *mesh, int32_t cell,
                            double point[3]) {
  const int corners = corner_count(mesh_type(mesh));
  bool holds = false;
  for (int k = 0; k <= corners; k++) {
    double reference[3];
    center_point(mesh_type(mesh), reference);
    if (k < corners) corner_point(mesh_type(mesh), k, reference);
    domain_point(domain, &mesh->cells[cell], reference, point);
    const double truth = expression_value(&local->condition, point);
    if (isnan(truth)) return NAN;
    holds |= truth != 0;
  }
  return holds;
}

static PetscErrorCode mark_where(const Domain *domain, const LocalRefinement *local, const Mesh *mesh,
                                 uint8_t **created, int64_t *count) {
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(mesh->cell_count, created));
  uint8_t *marks = *created;
  int32_t first_bad = INT32_MAX;
  int64_t marked = 0;
#pragma omp parallel for reduction(min : first_bad) reduction(+ : marked)
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) {
    double point[3];
    const double truth = holds_in_cell(domain, local, mesh, cell, point);
    marks[cell] = truth == 1 ? MARK_REFINE : MARK_KEEP;
    marked += truth == 1;
    if (isnan(truth) || (truth == 1 && refinement_level(mesh, cell) >= domain->deepest_level))
      first_bad = PetscMin(first_bad, cell);
  }
  char message[MESSAGE_BYTES] = "";
  double point[3];
  if (first_bad < INT32_MAX && isnan(holds_in_cell(domain, local, mesh, first_bad, point)))
    snprintf(message, sizeof message, "%s is not a number at %s", value_label(local->where).text,
             point_phrase(mesh->dim, point).text);
  else if (first_bad < INT32_MAX)
    snprintf(message, sizeof message, "%s takes the cell at %s past the limit of %d refinement levels%s",
             value_label(local->where).text, point_phrase(mesh->dim, point).text, domain->deepest_level,
             domain->deepest_level < MAX_REFINEMENT_LEVEL ? ", which rounding sets this far from the origin" : "");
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
  ProfileCall(EVENT_PARTITION, mesh_repartition(mesh, 0, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The guess assumes that the number of marked cells goes on growing at its last rate. */
PetscErrorCode refine_locally(const Domain *domain, double most_cells, Mesh *mesh, double *unbuilt) {
  PetscFunctionBeginUser;
  const MeshSettings *settings = &domain->problem->mesh;
  const int family = 1 << mesh->dim;
  *unbuilt = 0;
  for (int k = 0; k < settings->local_count; k++) {
    const LocalRefinement *local = &settings->local_refinements[k];
    int64_t marked = 0;
    for (int pass = 0; pass < local->levels; pass++) {
      const double before = (double)marked;
      uint8_t *marks;
      PetscCall(mark_where(domain, local, mesh, &marks, &marked));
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

PetscErrorCode warn_of_idle_conditions(const Domain *domain, const Mesh *mesh) {
  PetscFunctionBeginUser;
  const MeshSettings *settings = &domain->problem->mesh;
  for (int k = 0; k < settings->local_count; k++) {
    bool holds = false;
    double point[3];
    for (int32_t cell = 0; cell < mesh->cell_count && !holds; cell++)
      holds = holds_in_cell(domain, &settings->local_refinements[k], mesh, cell, point) != 0;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &holds, 1, MPI_C_BOOL, MPI_LOR, mesh->comm));
    if (!holds)
      warn(WARNING_IDLE_SETTING, "%s refines no cell: it is judged at the cells' centers and corners",
           value_label(settings->local_refinements[k].where).text);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode count_initial_cells(const Domain *domain, double *cells, bool *is_exact) {
  PetscFunctionBeginUser;
  const MeshSettings *settings = &domain->problem->mesh;
  *cells = uniform_cell_count(settings);
  *is_exact = settings->local_count == 0;
  if (*is_exact) PetscFunctionReturn(PETSC_SUCCESS);
  int left_out = 0;
  while (left_out <= settings->refinements && ldexp(*cells, -settings->dim * left_out) > SMALL_MESH_CELLS) left_out++;
  *cells = NAN;
  if (left_out > settings->refinements) PetscFunctionReturn(PETSC_SUCCESS);
  Mesh mesh;
  double unbuilt;
  PetscCall(mesh_create(PETSC_COMM_WORLD, domain->coarse, settings->refinements - left_out, &mesh));
  PetscCall(refine_locally(domain, SMALL_MESH_CELLS, &mesh, &unbuilt));
  *cells = ldexp((double)mesh.global_cell_count + unbuilt, settings->dim * left_out);
  *is_exact = left_out == 0 && unbuilt == 0;
  PetscCall(mesh_destroy(&mesh));
  PetscFunctionReturn(PETSC_SUCCESS);
}
