#include "study/steady/reuse.h"

static bool are_same_boxes(const Box *a, const Box *b) {
  for (int d = 0; d < 3; d++)
    if (a->cells[d] != b->cells[d] || a->lower[d] != b->lower[d] || a->upper[d] != b->upper[d] ||
        a->periodic[d] != b->periodic[d])
      return false;
  if (!a->removed || !b->removed) return a->removed == b->removed;
  return memcmp(a->removed, b->removed, (size_t)a->cells[0] * a->cells[1] * a->cells[2]) == 0;
}

static bool are_same_transforms(const MeshTransform *a, const MeshTransform *b) {
  for (int d = 0; d < 3; d++)
    if (!expressions_match(&a->map[d], &b->map[d])) return false;
  return a->scale == b->scale && a->has_map == b->has_map && a->degree == b->degree &&
         a->is_axisymmetric == b->is_axisymmetric;
}

/* A file's mesh is the same if the later problem has taken it over. */
static bool are_same_meshes(const MeshSettings *a, const MeshSettings *b) {
  if (a->dim != b->dim || a->type.is_simplex != b->type.is_simplex || a->refinements != b->refinements ||
      a->local_count != b->local_count || a->file.coarse.vertices != b->file.coarse.vertices)
    return false;
  for (int k = 0; k < a->local_count; k++)
    if (a->local_refinements[k].levels != b->local_refinements[k].levels ||
        !expressions_match(&a->local_refinements[k].condition, &b->local_refinements[k].condition))
      return false;
  return are_same_boxes(&a->box, &b->box) && are_same_transforms(&a->transform, &b->transform);
}

static bool are_solved_alike(const Problem *a, const Problem *b) {
  const OperatorSettings *one = &a->operator_settings, *other = &b->operator_settings;
  return one->quadrature == other->quadrature && one->atomic == other->atomic && one->structure == other->structure &&
         a->solver.preconditioner == b->solver.preconditioner && a->solver.tolerance == b->solver.tolerance &&
         a->solver.max_iterations == b->solver.max_iterations;
}

bool has_same_discretization(const Model *model, const Domain *domain, Hardware hardware) {
  const Problem *a = model->problem, *b = domain->problem;
  return !model->contacts.exists && b->joints.count == 0 && !b->is_nonlinear && !b->follower &&
         a->equation == b->equation && a->degree == b->degree && are_same_meshes(&a->mesh, &b->mesh) &&
         model->domain->coarse->base_level == domain->coarse->base_level && are_solved_alike(a, b) &&
         model->hardware.device == hardware.device && model->hardware.route == hardware.route;
}
