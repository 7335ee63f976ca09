/* Areas, means and fluxes of the boundary entries. Fluxes are those of the discrete equations, so they balance. */
#include "app/inner_results.h"
#include "app/results.h"
#include "ghost/exchange.h"
#include "operator/sampling.h"

enum { AREA, INTEGRAL, FLUX, SUM_COUNT, MAX_FACE_SAMPLES = MAX_POINTS * MAX_POINTS };

typedef struct {
  const Steady *steady;
  const Elements *faces;
  Basis accurate, of_operator, at_nodes;
  /* A fixed DoF's reaction is split among the faces of the entry that won it, in proportion to node_share. */
  GhostedVector total_shares;
} Survey;

static bool wins_node(const Survey *survey, int32_t face, int32_t dof) {
  const Model *model = survey->steady->model;
  return model->constrained[dof] && model->fixed_by[dof] == survey->faces->materials[face];
}

/* Positive even where the face shrinks to nothing. */
static double node_share(const Survey *survey, double face_area, int node) {
  const Rule *rule = &survey->at_nodes.rule;
  return fmax(face_area, 1e-300) * rule->weights[node % rule->count] *
         (survey->faces->dim == 2 ? rule->weights[node / rule->count] : 1);
}

static void measure_face(const Survey *survey, int32_t face, double sums[SUM_COUNT]) {
  Sample samples[MAX_FACE_SAMPLES];
  const int count = sample_element(survey->faces, &survey->accurate, face, survey->steady->solution.values, samples);
  for (const Sample *s = samples; s < samples + count; s++) {
    sums[AREA] += s->volume;
    sums[INTEGRAL] += s->volume * s->value;
  }
}

static double face_flux(const Survey *survey, int32_t face, double area) {
  const Steady *steady = survey->steady;
  const Elements *faces = survey->faces;
  const Material *material = &steady->model->regions[FACES].materials[faces->materials[face]];
  Sample samples[MAX_FACE_SAMPLES];
  const int count = sample_element(faces, &survey->of_operator, face, steady->solution.values, samples),
            nodes = dofs_per_element(faces);
  double flux = 0;
  for (Sample *s = samples; s < samples + count; s++) {
    move_off_border(faces, face, material, &survey->of_operator.rule, s->x);
    flux += s->volume * (load_at(material, s->x) - property_at(material, REACTION, s->x) * s->value);
  }
  for (int node = 0; node < nodes; node++) {
    const int32_t dof = faces->dofs[(size_t)face * nodes + node];
    if (wins_node(survey, face, dof))
      flux += steady->reactions.values[dof] * (node_share(survey, area, node) / survey->total_shares.values[dof]);
  }
  return flux;
}

static PetscErrorCode survey_faces(Survey *survey, double (*of_faces)[SUM_COUNT]) {
  PetscFunctionBeginUser;
  const Elements *faces = survey->faces;
  const int nodes = dofs_per_element(faces);
  PetscCall(vector_create(&survey->steady->model->host_layout, &survey->total_shares));
#pragma omp parallel for
  for (int32_t face = 0; face < faces->count; face++) measure_face(survey, face, of_faces[face]);
  for (int32_t face = 0; face < faces->count; face++)
    for (int node = 0; node < nodes; node++) {
      const int32_t dof = faces->dofs[(size_t)face * nodes + node];
      if (wins_node(survey, face, dof))
        survey->total_shares.values[dof] += node_share(survey, of_faces[face][AREA], node);
    }
  PetscCall(compress(&survey->total_shares));
  PetscCall(update_ghosts(&survey->total_shares));
#pragma omp parallel for
  for (int32_t face = 0; face < faces->count; face++)
    of_faces[face][FLUX] = face_flux(survey, face, of_faces[face][AREA]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode add_boundary_results(const Steady *steady, json_t *summary) {
  PetscFunctionBeginUser;
  const Model *model = steady->model;
  const Problem *problem = model->problem;
  const Elements *faces = &model->regions[FACES].elements;
  const int count = problem->boundaries.count;
  Survey survey = {steady,
                   faces,
                   model_basis(model, gauss_rule(problem->degree + 2)),
                   model_basis(model, operator_rule(problem)),
                   model_basis(model, lobatto_rule(problem->degree + 1)),
                   {0}};
  double(*of_faces)[SUM_COUNT], (*sums)[SUM_COUNT];
  Peak *peaks;
  PetscCall(PetscCalloc3(faces->count, &of_faces, count, &sums, count, &peaks));
  PetscCall(survey_faces(&survey, of_faces));
  for (int b = 0; b < count; b++) {
    peaks[b].value = -INFINITY;
    for (int32_t face = 0; face < faces->count; face++) {
      if (!boundary_selects(model, b, face)) continue;
      for (int k = 0; k < SUM_COUNT; k++) sums[b][k] += of_faces[face][k];
      raise_peak(faces, &survey.at_nodes, face, steady->solution.values, 1, &peaks[b]);
    }
  }
  InnerSums *inner;
  PetscCall(PetscCalloc1(count, &inner));
  PetscCall(measure_inner_parts(steady, inner, peaks));
  for (int32_t dof = 0; dof < model->dofs.owned_count; dof++) /* those that only inner parts fix */
    if (model->constrained[dof] && survey.total_shares.values[dof] == 0)
      sums[model->fixed_by[dof]][FLUX] += steady->reactions.values[dof];
  PetscCall(vector_destroy(&survey.total_shares));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, count * SUM_COUNT, MPI_DOUBLE, MPI_SUM, model->mesh->comm));
  PetscCall(reduce_peaks(model->mesh->comm, count, peaks));

  json_t *boundaries = json_object();
  json_object_set_new(summary, "boundaries", boundaries);
  for (int b = 0; b < count; b++) {
    if (isinf(peaks[b].value)) continue; /* a default that is left with nothing */
    const Entry *entry = &problem->boundaries.entries[b];
    double *sizes = inner[b].sizes, *integrals = inner[b].integrals;
    const bool flux_is_known = entry->role == ROLE_FIXED || sizes[0] + sizes[1] + sizes[2] == 0;
    sizes[faces->dim] += sums[b][AREA];
    integrals[faces->dim] += sums[b][INTEGRAL];
    int dim = faces->dim; /* the mean is over the faces, else the lines, else the points */
    while (dim > 0 && sizes[dim] == 0) dim--;
    json_object_set_new(boundaries, entry->name,
                        json_pack("{so so so so}", "area", json_number(sizes[faces->dim]), "mean",
                                  json_number(integrals[dim] / sizes[dim]), "max",
                                  json_peak(problem->dim, &peaks[b], 1), "flux",
                                  json_number(flux_is_known ? sums[b][FLUX] : NAN)));
  }
  PetscCall(PetscFree(inner));
  PetscCall(PetscFree3(of_faces, sums, peaks));
  PetscFunctionReturn(PETSC_SUCCESS);
}
