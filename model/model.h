/* A problem on a mesh: its DoFs, geometry, materials, fixed values and operator. model/setup.h builds one. */
#pragma once
#include "ghost/route.h"
#include "model/joints/contacts.h"
#include "model/mesh/domain.h"
#include "model/supports/slides.h"
#include "model/timed_code.h"
#include "partition/dofs.h"

/* A face inside the mesh, a line or a point that an entry of `boundaries` selects. It is given as a part of one cell.
 */
typedef struct {
  int32_t entry, cell;
  TreePart part;
} InnerPart;

/* A point at which a fixed value that depends on time is evaluated. */
typedef struct {
  int32_t dof;
  double x[3];
} FixedPoint;

enum { FIXED_BY_AXIS = -1 };

/* It points into itself, so it must stay where it is. */
typedef struct {
  const Problem *problem;
  const Domain *domain;
  const Mesh *mesh;
  Hardware hardware;

  /* FACES has all boundary faces. A face's material is the boundary entry that acts on it. A face without one has the
   * number of entries. */
  Region regions[REGION_COUNT];
  CellFace *faces;
  size_t inner_count;
  InnerPart *inner_parts;
  Contacts contacts;

  /* These expressions and those of the regions' materials are at the model's time, which timed_code_set changes. */
  Expression (*boundary_values)[3]; /* [boundary entry][component] */
  Expression exact[3];
  TimedCode code;

  Dofs dofs;
  GhostLayout layout, host_layout;
  /* For owned entries and ghosts. */
  bool *constrained;
  int32_t *fixed_by; /* the boundary entry that decides a constrained DoF's value, or FIXED_BY_AXIS */
  GhostedVector fixed_values;
  size_t timed_count;
  FixedPoint *timed_points;
  Slides slides;
  struct RemoteLoad *remote_loads; /* [boundary entry]; NULL if none is remote */

  Operator *op;
} Model;

/* The entries that a region's materials come from. */
static inline const Entries *region_entries(const Model *model, int region) {
  return region == CELLS ? &model->problem->materials : &model->problem->boundaries;
}

static inline bool is_sliding(const Model *model, int32_t face) {
  const Region *faces = &model->regions[FACES];
  return faces->materials[faces->elements.materials[face]].slides;
}

static inline double joined_share(const Model *model, int32_t face) {
  return model->contacts.covered ? model->contacts.covered[face] : 0;
}

/* Whether enough of the face is joined that its flux is not the boundary's. */
static inline bool is_joined(const Model *model, int32_t face) { return joined_share(model, face) > 0.01; }

/* Whether a uniform displacement would strain the body at its periodic sides. */
static inline bool has_turned_sides(const Model *model) {
  return model->problem->components > 1 && model->domain->seams.map_count > 1;
}

static inline bool deforms_much(const Model *model) { return model->regions[CELLS].materials->is_large; }

static inline bool has_springs(const Model *model) {
  for (int m = 0; m < model->regions[FACES].material_count; m++)
    if (model->regions[FACES].materials[m].has_springs) return true;
  return false;
}

/* Over all ranks and components. */
static inline int64_t model_dof_count(const Model *model) {
  return model->dofs.global_count * model->problem->components;
}

static inline Discretization model_discretization(const Model *model) {
  return (Discretization){model->mesh,
                          &model->problem->mesh.transform,
                          &model->dofs,
                          model->regions,
                          model->faces,
                          model->constrained,
                          .structure = model->problem->operator_settings.structure};
}
static inline Rule operator_rule(const Problem *problem) {
  return quadrature_rule(problem->operator_settings.quadrature, problem->degree);
}
static inline Basis model_basis(const Model *model, Rule rule) {
  return basis_of(&model->regions[CELLS].elements, rule);
}
static inline Basis boundary_basis(const Model *model, Rule rule) {
  return basis_of(&model->regions[FACES].elements, rule);
}
