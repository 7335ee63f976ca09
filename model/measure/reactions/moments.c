#include "model/measure/reactions/moments.h"
#include "ghost/exchange.h"
#include "model/fixed_values.h"
#include "operator/deformation/pressure.h"
#include "operator/laws/nonlinear.h"
#include "operator/sampling.h"

/* After a large deformation, the force acts where the point has moved to. */
static void add_moment(const Model *model, const Entry *entry, const double x[3], const double *displacement,
                       const double force[3], double moment[3]) {
  double arm[3], product[3];
  for (int c = 0; c < 3; c++)
    arm[c] = x[c] - entry->pivot[c] + (deforms_much(model) && c < model->mesh->dim ? displacement[c] : 0);
  cross_product(arm, force, product);
  for (int c = 0; c < 3; c++) moment[c] += product[c];
}

/* The loads take the operator's rule, so that their moments balance those of the reactions. */
static void add_loads(const Solution *solution, const Basis *basis, const Entry *entry, int32_t face,
                      double moment[3]) {
  const Region *region = &solution->model->regions[FACES];
  const Elements *faces = &region->elements;
  const Material *material = &region->materials[faces->materials[face]];
  Sample samples[MAX_POINTS * MAX_POINTS];
  sample_element(faces, basis, face, solution->values.values, samples);
  for (int line = 0; line < basis->lines; line++) {
    MappedLine mapped;
    map_line(faces, basis, face, line, &mapped);
    for (int q = 0; q < basis->per_line; q++) {
      MappedPoint point = map_point(&mapped, q);
      double force[3] = {0};
      move_off_border(faces, face, material, &basis->rule, point.x);
      for (int c = 0; c < faces->space_dim; c++)
        force[c] = point.volume * inflow_at(material, c, &point, samples[line * basis->per_line + q].value);
      add_moment(solution->model, entry, point.x, samples[line * basis->per_line + q].value, force, moment);
    }
  }
  add_follower_load(region, basis, face, solution->values.values, entry->pivot, (double[3]){0}, moment);
}

static void add_reactions(const ReactionShares *shares, const Solution *solution, const Basis *at_nodes,
                          const Entry *entry, int32_t face, double moment[3]) {
  const Elements *faces = &shares->model->regions[FACES].elements;
  const double *by_area = &shares->by_area[face * dofs_per_face(faces)];
  const double *corrections = corrections_of_face(shares, face);
  for (int node = 0, k = 0; node < dofs_per_element(faces); node++) {
    double x[3], force[3] = {0};
    for (int c = 0; c < faces->space_dim; c++, k++)
      force[c] =
          by_area[k] * solution->reactions.values[dof_on_face(faces, face, k)] + (corrections ? corrections[k] : 0);
    locate_face_dof(shares->model, at_nodes, face, node, x);
    add_moment(shares->model, entry, x,
               &solution->values.values[dof_on_face(faces, face, (size_t)node * faces->space_dim)], force, moment);
  }
}

PetscErrorCode add_moment_of_faces(const ReactionShares *shares, const Solution *solution, const Entry *entry,
                                   size_t count, const int32_t *faces, double moment[3]) {
  PetscFunctionBeginUser;
  const Model *model = shares->model;
  const Entries *entries = &model->problem->boundaries;
  const Basis basis = boundary_basis(model, operator_rule(model->problem)),
              at_nodes = basis_at_nodes(&model->regions[FACES].elements);
  double(*of_faces)[3]; /* added up afterward, so that the sum does not depend on the threads */
  PetscCall(PetscCalloc1(count, &of_faces));
#pragma omp parallel for schedule(static)
  for (size_t k = 0; k < count; k++) {
    const int32_t acting = model->regions[FACES].elements.materials[faces[k]];
    if (acting < entries->count && entries->entries[acting].is_loaded)
      add_loads(solution, &basis, entry, faces[k], of_faces[k]);
    if (fixing_entry(model, faces[k])) add_reactions(shares, solution, &at_nodes, entry, faces[k], of_faces[k]);
  }
  for (size_t k = 0; k < count; k++)
    for (int c = 0; c < 3; c++) moment[c] += of_faces[k][c];
  PetscCall(PetscFree(of_faces));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The DoF at a component of a cell's node, if the part wins it; otherwise -1. */
static int32_t dof_won_by(const Model *model, const InnerPart *inner, int node, int component) {
  const int32_t fixed = fixed_node(model, inner, node), dof = fixed * model->problem->components + component;
  return fixed >= 0 && model->constrained[dof] && model->fixed_by[dof] == inner->entry ? dof : -1;
}

/* The owner of a DoF may have none of its parts, and so cannot place it. Each part takes an equal piece instead. */
static PetscErrorCode divide_among_parts(const ReactionShares *shares, const double *reactions, GhostedVector *pieces) {
  PetscFunctionBeginUser;
  const Model *model = shares->model;
  const int components = model->problem->components;
  GhostedVector counts;
  PetscCall(vector_create(&model->host_layout, &counts));
  for (size_t p = 0; p < model->inner_count; p++)
    for (int k = 0; k < model->dofs.per_cell * components; k++) {
      const int32_t dof = dof_won_by(model, &model->inner_parts[p], k / components, k % components);
      if (dof >= 0) counts.values[dof]++;
    }
  PetscCall(compress_sums(&counts));
  for (int32_t k = 0; k < shares->lone_count; k++) {
    const int32_t dof = shares->lone[k];
    pieces->values[dof] = lone_reaction(shares, reactions, dof) / counts.values[dof];
  }
  PetscCall(update_ghosts(pieces));
  PetscCall(vector_destroy(&counts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void add_moment_of_part(const Solution *solution, const Basis *at_nodes, const InnerPart *inner,
                               const double *pieces, double moment[3]) {
  const Model *model = solution->model;
  const Elements *cells = &model->regions[CELLS].elements;
  for (int node = 0; node < model->dofs.per_cell; node++) {
    if (fixed_node(model, inner, node) < 0) continue;
    double x[3], force[3] = {0};
    for (int c = 0; c < cells->dim; c++) {
      const int32_t dof = dof_won_by(model, inner, node, c);
      if (dof >= 0) force[c] = pieces[dof];
    }
    if (hanging_directions(mask_of(cells, inner->cell), cells->dim, cells->degree + 1, node))
      dof_point(model->mesh, &model->problem->mesh.transform, cells, &at_nodes->rule, inner->cell, node, x);
    else
      memcpy(x, map_element_point(cells, at_nodes, inner->cell, node).x, sizeof x);
    add_moment(model, &model->problem->boundaries.entries[inner->entry], x,
               &solution->values.values[(size_t)fixed_node(model, inner, node) * cells->dim], force, moment);
  }
}

PetscErrorCode add_moments_of_inner_parts(const ReactionShares *shares, const Solution *solution,
                                          double (*moments)[3]) {
  PetscFunctionBeginUser;
  const Model *model = shares->model;
  bool has_lone = shares->lone_count > 0;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &has_lone, 1, MPI_C_BOOL, MPI_LOR, model->mesh->comm));
  if (!has_lone) PetscFunctionReturn(PETSC_SUCCESS);
  const Basis at_nodes = model_basis(model, lobatto_rule(model->problem->degree + 1));
  GhostedVector pieces;
  PetscCall(vector_create(&model->host_layout, &pieces));
  PetscCall(divide_among_parts(shares, solution->reactions.values, &pieces));
  for (size_t p = 0; p < model->inner_count; p++)
    add_moment_of_part(solution, &at_nodes, &model->inner_parts[p], pieces.values,
                       moments[model->inner_parts[p].entry]);
  PetscCall(vector_destroy(&pieces));
  PetscFunctionReturn(PETSC_SUCCESS);
}
