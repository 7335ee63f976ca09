/* The `mesh` section of the problem file. */
#include "problem/problem.h"
#include "problem/values.h"

/* A cell must stay far from the rounding of its coordinates. */
static const double FINEST_SHARE = 1e-11;

static PetscErrorCode read_cell_counts(Problem *problem, const Value *cells) {
  PetscFunctionBeginUser;
  if (cells->kind != VALUE_LIST || cells->count < 2 || cells->count > 3)
    RefuseValue(cells, " %s", "must be a list of 2 or 3 numbers, such as [4, 4, 4]");
  Box *box = &problem->box;
  problem->dim = box->dim = cells->count;
  box->cells[2] = 1;
  int *count = box->cells;
  FOR_EACH_ITEM (item, cells) PetscCall(read_integer(problem->compiler, item, 1, MAX_COARSE_CELLS, count++));
  const double total = (double)box->cells[0] * box->cells[1] * box->cells[2];
  if (total > MAX_COARSE_CELLS)
    RefuseValue(cells, " makes %s coarse cells, over the limit of 10 million; use fewer, with mesh.refine",
                count_phrase(total).text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* `shortest` is the least length of a cell along each direction. */
static PetscErrorCode check_extent(Problem *problem, const Value *origin, const double lower[3], const double upper[3],
                                   const double shortest[3]) {
  PetscFunctionBeginUser;
  problem->deepest_level = MAX_REFINEMENT_LEVEL;
  for (int d = 0; d < problem->dim; d++) {
    const double scaled = (upper[d] - lower[d]) * problem->transform.scale;
    if (scaled < SHORTEST_LENGTH || scaled > LONGEST_LENGTH)
      RefuseValue(origin, " is %g long in %c, beyond the limits of %g and %g; choose other units", scaled, "xyz"[d],
                  SHORTEST_LENGTH, LONGEST_LENGTH);
    const double finest = FINEST_SHARE * fmax(fabs(lower[d]), fabs(upper[d]));
    problem->deepest_level = PetscMin(problem->deepest_level, ilogb(shortest[d] / finest));
    if (problem->deepest_level < problem->refinements)
      RefuseValue(origin, " has cells that are lost in the rounding of their %c; move it to the origin", "xyz"[d]);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_extent(Problem *problem, Value *section) {
  PetscFunctionBeginUser;
  Box *box = &problem->box;
  Value *lower, *upper;
  double sizes[3];
  PetscCall(key_or_default(&problem->document, section, "lower", box->dim == 2 ? "[0, 0]" : "[0, 0, 0]", &lower));
  PetscCall(key_or_default(&problem->document, section, "upper", box->dim == 2 ? "[1, 1]" : "[1, 1, 1]", &upper));
  PetscCall(read_point(problem->compiler, lower, box->dim, box->lower));
  PetscCall(read_point(problem->compiler, upper, box->dim, box->upper));
  for (int d = 0; d < box->dim; d++) {
    const double from = box->lower[d], to = box->upper[d];
    if (!(to > from)) RefuseValue(upper, " must be above lower, but its %c is %g and lower's %g", "xyz"[d], to, from);
    sizes[d] = (to - from) / box->cells[d];
  }
  PetscCall(check_extent(problem, section, box->lower, box->upper, sizes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_periodic(const Value *periodic, Box *box) {
  PetscFunctionBeginUser;
  const char *const directions[] = {"x", "y", box->dim == 3 ? "z" : NULL, NULL};
  FOR_EACH_LISTED (item, periodic) {
    int direction = 0;
    PetscCall(read_choice(item, directions, &direction));
    box->periodic[direction] = true;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_removal(Problem *problem, const Value *remove) {
  PetscFunctionBeginUser;
  Box *box = &problem->box;
  Expression condition;
  bool *removed;
  const int count = box->cells[0] * box->cells[1] * box->cells[2];
  PetscCall(read_expression(problem->compiler, remove, &condition));
  PetscCall(document_allocate(&problem->document, (size_t)count, &removed));
  int kept = 0;
  for (int cell = 0; cell < count; cell++) {
    double center[3] = {0};
    for (int d = 0, rest = cell; d < box->dim; rest /= box->cells[d++])
      center[d] = between(box->lower[d], box->upper[d], (rest % box->cells[d] + 0.5) / box->cells[d]);
    const double truth = expression_value(&condition, center);
    if (isnan(truth)) RefuseValue(remove, " is not a number at %s", point_phrase(box->dim, center).text);
    removed[cell] = truth != 0;
    kept += truth == 0;
  }
  if (kept == 0) RefuseValue(remove, " %s", "removes every cell");
  if (kept == count)
    warn("%s removes no cell: it is judged at the centers of the box's own cells", value_label(remove).text);
  box->removed = removed;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_transform(Problem *problem, Value *mesh) {
  PetscFunctionBeginUser;
  MeshTransform *transform = &problem->transform;
  const Value *map = problem->transform_origin = value_find(mesh, "transform");
  const Value *degree = value_find(mesh, "geometry_degree");
  const int of_file = problem->coarse.curved_degree;
  transform->degree = map ? PetscMax(problem->degree, of_file) : PetscMax(1, of_file);
  transform->bends = map || of_file > 1;
  if (degree) PetscCall(read_integer(problem->compiler, degree, 1, MAX_DEGREE, &transform->degree));
  if (!map) PetscFunctionReturn(PETSC_SUCCESS);
  transform->has_map = true;
  PetscCall(require_list(map, problem->dim, "expressions"));
  Expression *coordinate = transform->map;
  FOR_EACH_ITEM (item, map) PetscCall(read_expression(problem->compiler, item, coordinate++));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_local_refinements(Problem *problem, const Value *list) {
  PetscFunctionBeginUser;
  PetscCall(document_allocate(&problem->document, (size_t)(list->count + 1) * sizeof(LocalRefinement),
                              &problem->local_refinements));
  FOR_EACH_LISTED (item, list) {
    LocalRefinement *local = &problem->local_refinements[problem->local_count++];
    Value *where;
    const Value *levels = value_find(item, "levels");
    PetscCall(require_key(item, "where", &where));
    local->where = where;
    PetscCall(read_expression(problem->compiler, where, &local->condition));
    PetscCall(read_integer(problem->compiler, levels, 0, MAX_REFINEMENT_LEVEL, &local->levels));
    if (problem->refinements + local->levels > MAX_REFINEMENT_LEVEL)
      RefuseValue(levels, " and mesh.refine come to %d refinement levels, over the limit of %d",
                  problem->refinements + local->levels, MAX_REFINEMENT_LEVEL);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_box(Problem *problem, const Value *mesh) {
  PetscFunctionBeginUser;
  Value *box = value_find(mesh, "box"), *cells;
  if (value_find(mesh, "periodic"))
    RefuseValue(value_find(mesh, "periodic"), " %s", "is for a file; a box has mesh.box.periodic, such as [x, y]");
  PetscCall(require_key(box, "cells", &cells));
  PetscCall(read_cell_counts(problem, cells));
  PetscCall(read_extent(problem, box));
  const Value *periodic = value_find(box, "periodic"), *remove = value_find(box, "remove");
  if (periodic) PetscCall(read_periodic(periodic, &problem->box));
  if (remove) PetscCall(read_removal(problem, remove));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_mesh(Problem *problem) {
  PetscFunctionBeginUser;
  Value *mesh;
  PetscCall(require_key(problem->document.root, "mesh", &mesh));
  problem->mesh_origin = mesh;
  problem->file_origin = value_find(mesh, "file");
  if (!problem->file_origin == !value_find(mesh, "box"))
    RefuseValue(mesh, " needs either \"box\" or \"file\"%s", problem->file_origin ? ", not both" : "");
  PetscCall(read_positive(problem->compiler, value_find(mesh, "scale"), &problem->transform.scale));
  PetscCall(
      read_integer(problem->compiler, value_find(mesh, "refine"), 0, MAX_REFINEMENT_LEVEL, &problem->refinements));
  PetscCall(problem->file_origin ? read_mesh_file(problem, mesh) : read_box(problem, mesh));
  const double edge = problem->file.shortest_edge;
  if (problem->file_origin)
    PetscCall(check_extent(problem, problem->file_origin, problem->file.lower, problem->file.upper,
                           (double[3]){edge, edge, edge}));
  PetscCall(read_transform(problem, mesh));
  if (value_find(mesh, "refine_where")) PetscCall(read_local_refinements(problem, value_find(mesh, "refine_where")));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int deepest_possible_level(const Problem *problem) {
  int level = problem->refinements + problem->adapt.cycles - 1;
  for (int k = 0; k < problem->local_count; k++) level += problem->local_refinements[k].levels;
  return PetscMin(level, problem->deepest_level);
}
