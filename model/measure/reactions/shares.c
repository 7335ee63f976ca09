#include "model/measure/reactions/shares.h"
#include "ghost/exchange.h"
#include "model/fixed_values.h"
#include "model/measure/reactions/own_flux.h"

/* A face's mark on a DoF is its label, plus this if its entry wins the DoF. */
static const double WINNER = 2.0 * (double)((uint64_t)1 << LABEL_BITS);

static const Elements *faces_of(const ReactionShares *shares) { return &shares->model->regions[FACES].elements; }

/* Positive if the face fixes the DoF, and otherwise 0. */
static double mark_of_face(const Model *model, const uint64_t *labels, int32_t face, size_t k) {
  const Elements *faces = &model->regions[FACES].elements;
  const Entry *entry = fixing_entry(model, face);
  if (!entry || !entry->value_origins[k % components_of(faces)]) return 0;
  return 1 + (double)labels[face] + (model->fixed_by[dof_on_face(faces, face, k)] == faces->materials[face]) * WINNER;
}

/* `highest` gets each DoF's highest mark. `is_shared` gets 1 where a face has another, or where no face wins. */
static PetscErrorCode compare_marks(const Model *model, const uint64_t *labels, GhostedVector *highest,
                                    GhostedVector *is_shared) {
  PetscFunctionBeginUser;
  const Elements *faces = &model->regions[FACES].elements;
  const size_t width = dofs_per_face(faces);
  for (int32_t face = 0; face < faces->count; face++)
    for (size_t k = 0, end = fixing_entry(model, face) ? width : 0; k < end; k++) {
      double *mark = &highest->values[dof_on_face(faces, face, k)];
      *mark = PetscMax(*mark, mark_of_face(model, labels, face, k));
    }
  PetscCall(share_maximum(highest));
  for (int32_t face = 0; face < faces->count; face++)
    for (size_t k = 0, end = fixing_entry(model, face) ? width : 0; k < end; k++) {
      const int32_t dof = dof_on_face(faces, face, k);
      const double mark = mark_of_face(model, labels, face, k);
      if (mark > 0 && (mark != highest->values[dof] || mark < WINNER)) is_shared->values[dof] = 1;
    }
  PetscCall(share_maximum(is_shared));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode list_owned_dofs(ReactionShares *shares, const double *highest, const double *is_shared) {
  PetscFunctionBeginUser;
  const bool *constrained = shares->model->constrained;
  const int32_t owned = shares->model->host_layout.pattern.owned_count;
  int32_t lone_count = 0, shared_count = 0;
#pragma omp parallel for reduction(+ : lone_count, shared_count)
  for (int32_t i = 0; i < owned; i++) {
    lone_count += constrained[i] && highest[i] < WINNER;
    shared_count += constrained[i] && is_shared[i] > 0;
  }
  shares->lone_count = lone_count;
  shares->shared_count = shared_count;
  PetscCall(PetscMalloc1(shares->lone_count, &shares->lone));
  PetscCall(PetscMalloc1(shares->shared_count, &shares->shared));
  for (int32_t i = 0, lone = 0, shared = 0; lone < shares->lone_count || shared < shares->shared_count; i++) {
    if (constrained[i] && highest[i] < WINNER) shares->lone[lone++] = i;
    if (constrained[i] && is_shared[i] > 0) shares->shared[shared++] = i;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool shares_dof(const Model *model, const double *is_shared, int32_t face, size_t k) {
  const Elements *faces = &model->regions[FACES].elements;
  const Entry *entry = fixing_entry(model, face);
  return entry && entry->value_origins[k % components_of(faces)] && is_shared[dof_on_face(faces, face, k)] > 0;
}

static PetscErrorCode list_border_faces(ReactionShares *shares, const double *is_shared) {
  PetscFunctionBeginUser;
  const Elements *faces = faces_of(shares);
  const size_t width = dofs_per_face(faces);
  PetscCall(PetscMalloc1(faces->count, &shares->border_index));
  for (int32_t face = 0; face < faces->count; face++) {
    bool is_border = false;
    for (size_t k = 0; k < width && !is_border; k++) is_border = shares_dof(shares->model, is_shared, face, k);
    shares->border_index[face] = is_border ? shares->border_count++ : -1;
  }
  PetscCall(PetscMalloc1(shares->border_count, &shares->border_faces));
  PetscCall(PetscMalloc1(shares->border_count * width, &shares->is_shared));
  PetscCall(PetscCalloc1(shares->border_count * width, &shares->corrections));
  for (int32_t face = 0; face < faces->count; face++) {
    const int32_t index = shares->border_index[face];
    if (index < 0) continue;
    shares->border_faces[index] = face;
    for (size_t k = 0; k < width; k++)
      shares->is_shared[index * width + k] = shares_dof(shares->model, is_shared, face, k);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* In proportion to the part of a face's area that belongs to one node. It is positive even where the face shrinks to
 * nothing. */
static double area_at_node(const Elements *faces, const Rule *nodes, double area, int node) {
  if (faces->is_simplex) return fmax(area, 1e-300);
  return fmax(area, 1e-300) * nodes->weights[node % nodes->count] *
         (faces->dim == 2 ? nodes->weights[node / nodes->count] : 1);
}

/* `totals` comes in as the highest marks, and is then overwritten. */
static PetscErrorCode divide_by_area(ReactionShares *shares, const double *areas, GhostedVector *totals) {
  PetscFunctionBeginUser;
  const Elements *faces = faces_of(shares);
  const Rule nodes = lobatto_rule(faces->degree + 1);
  const size_t width = dofs_per_face(faces), components = (size_t)components_of(faces);
  PetscCall(PetscCalloc1(faces->count * width, &shares->by_area));
  double *share = shares->by_area;
  for (int32_t face = 0; face < faces->count; face++) {
    const Entry *entry = fixing_entry(shares->model, face);
    for (size_t k = 0; entry && k < width; k++)
      if (entry->value_origins[k % components] && totals->values[dof_on_face(faces, face, k)] >= WINNER)
        share[face * width + k] = area_at_node(faces, &nodes, areas[face], (int)(k / components));
  }
  PetscCall(vector_destroy(totals)); /* a new one is zeroed on all threads */
  PetscCall(vector_create(&shares->model->host_layout, totals));
  for (int32_t face = 0; face < faces->count; face++)
    for (size_t k = 0; k < width; k++)
      if (share[face * width + k] > 0) totals->values[dof_on_face(faces, face, k)] += share[face * width + k];
  PetscCall(compress_sums(totals));
  PetscCall(update_ghosts(totals));
  for (int32_t face = 0; face < faces->count; face++)
    for (size_t k = 0; k < width; k++)
      if (share[face * width + k] > 0) share[face * width + k] /= totals->values[dof_on_face(faces, face, k)];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode reaction_shares_create(const Model *model, const uint64_t *labels, const double *areas,
                                      ReactionShares *shares) {
  PetscFunctionBeginUser;
  *shares = (ReactionShares){.model = model};
  GhostedVector highest, *is_shared = &shares->own_sums;
  PetscCall(vector_create(&model->host_layout, &highest));
  PetscCall(vector_create(&model->host_layout, is_shared));
  PetscCall(compare_marks(model, labels, &highest, is_shared));
  PetscCall(list_owned_dofs(shares, highest.values, is_shared->values));
  PetscCall(list_border_faces(shares, is_shared->values));
  PetscCall(divide_by_area(shares, areas, &highest));
  PetscCall(vector_destroy(&highest));
  shares->has_shared = shares->shared_count > 0;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &shares->has_shared, 1, MPI_C_BOOL, MPI_LOR, model->mesh->comm));
  if (!shares->has_shared) PetscCall(vector_destroy(&shares->own_sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode reaction_shares_destroy(ReactionShares *shares) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(shares->by_area));
  PetscCall(PetscFree(shares->lone));
  PetscCall(PetscFree(shares->border_faces));
  PetscCall(PetscFree(shares->border_index));
  PetscCall(PetscFree(shares->is_shared));
  PetscCall(PetscFree(shares->corrections));
  PetscCall(PetscFree(shares->shared));
  PetscCall(vector_destroy(&shares->own_sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode reaction_shares_update(ReactionShares *shares, const double *values) {
  PetscFunctionBeginUser;
  if (!shares->has_shared) PetscFunctionReturn(PETSC_SUCCESS);
  const Elements *faces = faces_of(shares);
  const size_t width = dofs_per_face(faces), count = shares->border_count * width;
  double *sums = shares->own_sums.values, *own = shares->corrections;
  integrate_own_fluxes(shares->model, values, shares->border_count, shares->border_faces, own);
  for (int32_t k = 0; k < shares->shared_count; k++) sums[shares->shared[k]] = 0;
  PetscCall(zero_out_ghosts(&shares->own_sums));
  for (size_t i = 0; i < count; i++)
    if (shares->is_shared[i]) sums[dof_on_face(faces, shares->border_faces[i / width], i % width)] += own[i];
  PetscCall(compress_sums(&shares->own_sums));
  PetscCall(update_ghosts(&shares->own_sums));
  for (size_t i = 0; i < count; i++) {
    const int32_t face = shares->border_faces[i / width];
    const double by_area = shares->by_area[face * width + i % width];
    own[i] = shares->is_shared[i] ? own[i] - by_area * sums[dof_on_face(faces, face, i % width)] : 0;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

const double *corrections_of_face(const ReactionShares *shares, int32_t face) {
  const int32_t index = shares->border_index[face];
  return index < 0 ? NULL : &shares->corrections[index * dofs_per_face(faces_of(shares))];
}

double lone_reaction(const ReactionShares *shares, const double *reactions, int32_t dof) {
  return reactions[dof] - (shares->has_shared ? shares->own_sums.values[dof] : 0);
}
