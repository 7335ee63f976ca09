/* A problem on a mesh: shapes, materials, DoFs, fixed values and the operator. All of it is collective. */
#pragma once
#include "partition/dofs.h"
#include "problem/problem.h"

/* A face inside the mesh, or a line or a point, that an entry of `boundaries` selects: that part of one cell. */
typedef struct {
  int32_t entry, cell;
  TreePart part;
} InnerPart;

/* Where a fixed value that depends on time is evaluated. */
typedef struct {
  int32_t dof;
  double x[3];
} FixedPoint;

/* It points into itself, so it must stay where it is. */
typedef struct {
  const Problem *problem;
  const Mesh *mesh;
  Device device;

  /* FACES has all boundary faces. A face's material is the boundary entry that acts on it, or one past the last entry.
   */
  Region regions[REGION_COUNT];
  CellFace *faces;
  size_t inner_count;
  InnerPart *inner_parts;

  Dofs dofs;
  GhostLayout layout, host_layout;
  /* For owned entries and ghosts. */
  bool *constrained;
  int32_t *fixed_by; /* the boundary entry that won a constrained DoF */
  GhostedVector fixed_values;
  size_t timed_count;
  FixedPoint *timed_points;

  Operator *op;
} Model;

/* The steps of model_create, in order. Each refuses the bad input that it can see. */
PetscErrorCode model_number(const Problem *problem, const Mesh *mesh, Device device, Model *model);
PetscErrorCode model_shape(Model *model);
PetscErrorCode model_select(Model *model);
PetscErrorCode model_lay_out(Model *model);
PetscErrorCode model_fix_values(Model *model);
PetscErrorCode model_build_operator(Model *model);

/* Refuses tangled cells, and data that make no sense at the points. The regions are placed. */
PetscErrorCode model_require_sound(const Model *model);

/* The steps after the first. */
PetscErrorCode model_complete(Model *model);
PetscErrorCode model_create(const Problem *problem, const Mesh *mesh, Device device, Model *model);
/* Frees the device's copy of the shapes and materials, once no more integrals are needed. */
PetscErrorCode model_finish_setup(Model *model);
PetscErrorCode model_destroy(Model *model);

/* Over all ranks. */
typedef struct {
  int64_t hanging, structured, ghosts /* DoFs */;
} CellCounts;

PetscErrorCode model_count_cells(const Model *model, CellCounts *counts);

/* "cell 12 at (1, 2)", by its number in the file, or "the cell at (1, 2)". */
Label cell_label(const CoarseMesh *coarse, int32_t tree, const double point[3]);

/* Whether an entry selects a face; for the entries that only report, too. */
bool boundary_selects(const Model *model, int entry, int32_t face);

PetscErrorCode list_inner_parts(Model *model);
/* Whether a node of the part's cell, of `nodes` along each direction, lies on the part. */
bool is_on_part(int dim, int nodes, TreePart part, int node);

/* Of a constrained DoF. Fills in an empty message if that is not finite. */
double fixed_value_at(const Model *model, int32_t dof, const double point[3], char message[MESSAGE_BYTES]);
/* The entry that fixes any component on a face, or NULL. */
const Entry *fixing_entry(const Model *model, int32_t face);

/* Over all ranks and components. */
static inline int64_t model_dof_count(const Model *model) {
  return model->dofs.global_count * component_count(model->problem);
}

static inline Discretization model_discretization(const Model *model) {
  return (Discretization){model->mesh,
                          &model->problem->transform,
                          &model->dofs,
                          model->regions,
                          model->faces,
                          model->constrained,
                          model->problem->operator_settings.structure};
}
static inline Rule operator_rule(const Problem *problem) {
  return quadrature_rule(problem->operator_settings.quadrature, problem->degree);
}
static inline Basis model_basis(const Model *model, Rule rule) {
  return basis_at(rule, model->problem->degree, model->regions[CELLS].elements.curved_degree);
}
