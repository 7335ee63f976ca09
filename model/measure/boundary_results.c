#include "model/measure/boundary_results.h"
#include "model/measure/inner_results.h"
#include "model/measure/reactions/moments.h"
#include "model/measure/reactions/slide_forces.h"
#include "operator/deformation/pressure.h"

static void find_peaks(const Solution *solution, const BoundaryIntegrals *integrals, Peak *peaks) {
  const Model *model = solution->model;
  const Basis at_nodes = basis_at_nodes(&model->regions[FACES].elements);
  for (int b = 0; b < model->problem->boundaries.count; b++)
    for (size_t k = integrals->start[b]; k < integrals->start[b + 1]; k++)
      raise_peak(&model->regions[FACES].elements, &at_nodes, integrals->members[k], solution->values.values, 1,
                 &peaks[b]);
}

/* So far the sums have the reactions by the faces' areas. */
static PetscErrorCode complete_inflows(const Solution *solution, BoundaryIntegrals *integrals, FaceSums *sums) {
  PetscFunctionBeginUser;
  const Model *model = solution->model;
  const size_t components = (size_t)model->problem->components, width = dofs_per_face(&model->regions[FACES].elements);
  ReactionShares *shares = &integrals->shares;
  PetscCall(reaction_shares_update(shares, solution->values.values));
  for (int b = 0; b < model->problem->boundaries.count && shares->border_count > 0; b++)
    for (size_t m = integrals->start[b]; m < integrals->start[b + 1]; m++) {
      const double *corrections = corrections_of_face(shares, integrals->members[m]);
      for (size_t k = 0; corrections && k < width; k++) sums[b].inflow[k % components] += corrections[k];
    }
  const Basis basis = boundary_basis(model, operator_rule(model->problem));
  for (int b = 0; b < model->problem->boundaries.count && deforms_much(model); b++)
    for (size_t m = integrals->start[b]; m < integrals->start[b + 1]; m++)
      add_follower_load(&model->regions[FACES], &basis, integrals->members[m], solution->values.values, (double[3]){0},
                        sums[b].inflow, (double[3]){0});
  for (int32_t k = 0; k < shares->lone_count; k++) {
    const int32_t dof = shares->lone[k];
    if (model->fixed_by[dof] != FIXED_BY_AXIS)
      sums[model->fixed_by[dof]].inflow[dof % components] += lone_reaction(shares, solution->reactions.values, dof);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A moment is unknown where its force is. In 2D it turns about z. */
static PetscErrorCode add_moments(const Solution *solution, const BoundaryIntegrals *integrals, const FaceSums *sums,
                                  json_t *boundaries) {
  PetscFunctionBeginUser;
  const Model *model = solution->model;
  const Entries *list = &model->problem->boundaries;
  double(*moments)[3];
  PetscCall(PetscCalloc1(list->count, &moments));
  if (integrals->slide_moments) PetscCall(PetscArraycpy(moments, integrals->slide_moments, list->count));
  for (int b = 0; b < list->count; b++) {
    const size_t count = integrals->start[b + 1] - integrals->start[b];
    if (count > 0)
      PetscCall(add_moment_of_faces(&integrals->shares, solution, &list->entries[b], count,
                                    &integrals->members[integrals->start[b]], moments[b]));
  }
  PetscCall(add_moments_of_inner_parts(&integrals->shares, solution, moments));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, moments, 3 * list->count, MPI_DOUBLE, MPI_SUM, model->mesh->comm));
  for (int b = 0; b < list->count; b++) {
    json_t *entry = json_object_get(boundaries, list->entries[b].name);
    if (model->regions[CELLS].elements.is_axisymmetric) moments[b][2] = 0; /* it cancels around the ring */
    for (int c = 0; c < 3 && isnan(sums[b].inflow[0]); c++) moments[b][c] = NAN;
    if (entry)
      json_object_set_new(entry, solution->quantities->moment_key,
                          model->mesh->dim == 2 ? json_number(moments[b][2]) : json_point(3, moments[b]));
  }
  PetscCall(PetscFree(moments));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static json_t *describe_entry(const Solution *solution, const Entry *entry, FaceSums *sums, InnerSums *inner,
                              const Peak *peak) {
  const Problem *problem = solution->model->problem;
  const int face_dim = problem->mesh.dim - 1;
  double *sizes = inner->sizes, mean[3];
  const bool inflow_is_known = entry->role == ROLE_FIXED || sizes[0] + sizes[1] + sizes[2] == 0;
  sizes[face_dim] += sums->area;
  int dim = face_dim; /* the mean is over the faces, else the lines, else the points */
  while (dim > 0 && sizes[dim] == 0) dim--;
  for (int c = 0; c < 3; c++) {
    mean[c] = (inner->integrals[dim][c] + (dim == face_dim ? sums->integral[c] : 0)) / sizes[dim];
    if (!inflow_is_known) sums->inflow[c] = NAN;
  }
  return json_pack("{so so so* so}", "area", json_number(sizes[face_dim]), "mean", json_components(problem, mean),
                   "max", peak ? json_peak(problem->mesh.dim, peak, 1) : NULL, solution->quantities->inflow_key,
                   json_components(problem, sums->inflow));
}

PetscErrorCode add_integrated_boundary_results(const Solution *solution, BoundaryIntegrals *integrals, FaceSums *sums,
                                               bool with_peaks, json_t *summary) {
  PetscFunctionBeginUser;
  const Model *model = solution->model;
  const Problem *problem = model->problem;
  const int count = problem->boundaries.count;
  Peak *peaks;
  InnerSums *inner;
  int *is_used;
  PetscCall(PetscCalloc3(count, &peaks, count, &inner, count, &is_used));
  for (int b = 0; b < count; b++) {
    peaks[b].value = -INFINITY;
    is_used[b] = !problem->boundaries.entries[b].is_default || integrals->start[b + 1] > integrals->start[b];
  }
  if (with_peaks) find_peaks(solution, integrals, peaks);
  PetscCall(measure_inner_parts(solution, inner, peaks));
  PetscCall(complete_inflows(solution, integrals, sums));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, count * (int)(sizeof *sums / sizeof(double)), MPI_DOUBLE, MPI_SUM,
                             model->mesh->comm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, is_used, count, MPI_INT, MPI_LOR, model->mesh->comm));
  if (with_peaks) PetscCall(reduce_peaks(model->mesh->comm, count, peaks));

  json_t *boundaries = json_object();
  json_object_set_new(summary, "boundaries", boundaries);
  for (int b = 0; b < count; b++) {
    const Entry *entry = &problem->boundaries.entries[b];
    if (is_used[b])
      json_object_set_new(boundaries, entry->name,
                          describe_entry(solution, entry, &sums[b], &inner[b], with_peaks ? &peaks[b] : NULL));
  }
  if (solution->quantities->moment_key) PetscCall(add_moments(solution, integrals, sums, boundaries));
  PetscCall(PetscFree3(peaks, inner, is_used));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode add_slides(const SlideForces *forces, BoundaryIntegrals *integrals, FaceSums *sums) {
  PetscFunctionBeginUser;
  const Model *model = integrals->model;
  const Entries *list = &model->problem->boundaries;
  const Basis at_nodes = basis_at_nodes(&model->regions[FACES].elements);
  PetscCall(PetscCalloc1(list->count, &integrals->slide_moments));
  for (int b = 0; b < list->count; b++)
    for (size_t k = integrals->start[b]; k < integrals->start[b + 1]; k++)
      if (is_sliding(model, integrals->members[k]))
        add_slide_force(model, forces, &at_nodes, integrals->members[k], list->entries[b].pivot, sums[b].inflow,
                        integrals->slide_moments[b]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode add_boundary_results(const Solution *solution, json_t *summary) {
  PetscFunctionBeginUser;
  BoundaryIntegrals integrals;
  SlideForces forces = {0};
  Solution without_slides = *solution;
  FaceSums *sums;
  PetscCall(PetscCalloc1(solution->model->problem->boundaries.count, &sums));
  PetscCall(boundary_integrals_create(solution->model, ON_HOST, &integrals));
  if (solution->model->slides.has_any) {
    PetscCall(slide_forces_create(solution, &forces));
    PetscCall(add_slides(&forces, &integrals, sums));
    without_slides.reactions = forces.reactions;
  }
  PetscCall(boundary_integrals_evaluate(&integrals, solution->values.values, without_slides.reactions.values, sums));
  PetscCall(add_integrated_boundary_results(&without_slides, &integrals, sums, true, summary));
  PetscCall(slide_forces_destroy(&forces));
  PetscCall(boundary_integrals_destroy(&integrals));
  PetscCall(PetscFree(sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}
