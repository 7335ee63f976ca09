#include "problem/mesh/settings.h"
#include "partition/cad/cad_file.h"
#include "problem/schema/keys.h"
#include "problem/values.h"
#include "problem/warnings.h"

/* A cell must stay far from the rounding of its coordinates. */
static const double FINEST_SHARE = 1e-11;

static PetscErrorCode read_cell_counts(const ProblemReader *reader, MeshSettings *mesh, const Value *cells) {
  PetscFunctionBeginUser;
  if (cells->kind != VALUE_LIST || cells->count < 2 || cells->count > 3)
    RefuseValue(cells, " %s", "must be a list of 2 or 3 numbers, such as [4, 4, 4]");
  Box *box = &mesh->box;
  mesh->dim = box->dim = cells->count;
  box->cells[2] = 1;
  int *count = box->cells;
  FOR_EACH_ITEM (item, cells) PetscCall(read_integer(reader->compiler, item, 1, MAX_COARSE_CELLS, count++));
  const double total = (double)box->cells[0] * box->cells[1] * box->cells[2];
  if (total > MAX_COARSE_CELLS)
    RefuseValue(cells, " makes %s coarse cells, over the limit of 10 million; use fewer, with mesh.refine",
                count_phrase(total).text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* `shortest` is the least length of a cell along each direction. */
static PetscErrorCode check_extent(MeshSettings *mesh, const Value *origin, const double lower[3],
                                   const double upper[3], const double shortest[3]) {
  PetscFunctionBeginUser;
  mesh->deepest_level = MAX_REFINEMENT_LEVEL;
  for (int d = 0; d < mesh->dim; d++) {
    const double scaled = (upper[d] - lower[d]) * mesh->transform.scale;
    if (scaled < SHORTEST_LENGTH || scaled > LONGEST_LENGTH)
      RefuseValue(origin, " is %g long in %c, beyond the limits of %g and %g; choose other units", scaled, "xyz"[d],
                  SHORTEST_LENGTH, LONGEST_LENGTH);
    const double finest = FINEST_SHARE * fmax(fabs(lower[d]), fabs(upper[d]));
    mesh->deepest_level = PetscMin(mesh->deepest_level, ilogb(shortest[d] / finest));
    if (mesh->deepest_level < mesh->refinements)
      RefuseValue(origin, " has cells that are lost in the rounding of their %c; move it to the origin", "xyz"[d]);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_extent(const ProblemReader *reader, MeshSettings *mesh, Value *section) {
  PetscFunctionBeginUser;
  Box *box = &mesh->box;
  Value *lower, *upper;
  double sizes[3];
  PetscCall(key_or_default(reader->document, section, "lower", box->dim == 2 ? "[0, 0]" : "[0, 0, 0]", &lower));
  PetscCall(key_or_default(reader->document, section, "upper", box->dim == 2 ? "[1, 1]" : "[1, 1, 1]", &upper));
  PetscCall(read_point(reader->compiler, lower, box->dim, box->lower));
  PetscCall(read_point(reader->compiler, upper, box->dim, box->upper));
  for (int d = 0; d < box->dim; d++) {
    const double from = box->lower[d], to = box->upper[d];
    if (!(to > from)) RefuseValue(upper, " must be above lower, but its %c is %g and lower's %g", "xyz"[d], to, from);
    sizes[d] = (to - from) / box->cells[d];
  }
  PetscCall(check_extent(mesh, section, box->lower, box->upper, sizes));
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

static PetscErrorCode read_removal(const ProblemReader *reader, MeshSettings *mesh, const Value *remove) {
  PetscFunctionBeginUser;
  Box *box = &mesh->box;
  bool *removed;
  const int count = box->cells[0] * box->cells[1] * box->cells[2];
  PetscCall(read_expression(reader->compiler, remove, &mesh->removal));
  PetscCall(document_allocate(reader->document, (size_t)count, &removed));
  int kept = 0;
  for (int cell = 0; cell < count; cell++) {
    double center[3] = {0};
    for (int d = 0, rest = cell; d < box->dim; rest /= box->cells[d++])
      center[d] = between(box->lower[d], box->upper[d], (rest % box->cells[d] + 0.5) / box->cells[d]);
    const double truth = expression_value(&mesh->removal, center);
    if (isnan(truth)) RefuseValue(remove, " is not a number at %s", point_phrase(box->dim, center).text);
    removed[cell] = truth != 0;
    kept += truth == 0;
  }
  if (kept == 0) RefuseValue(remove, " %s", "removes every cell");
  if (kept == count)
    warn(WARNING_IDLE_SETTING, "%s removes no cell: it is judged at the centers of the box's own cells",
         value_label(remove).text);
  box->removed = removed;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_transform(const ProblemReader *reader, MeshSettings *mesh, Value *section) {
  PetscFunctionBeginUser;
  MeshTransform *transform = &mesh->transform;
  const Value *map = mesh->transform_origin = value_find(section, "transform");
  const Value *degree = value_find(section, "geometry_degree");
  const int of_file = mesh->file.coarse.curved_degree;
  transform->degree = map ? PetscMax(reader->degree, of_file) : PetscMax(1, of_file);
  transform->bends = map || of_file > 1;
  if (degree) PetscCall(read_integer(reader->compiler, degree, 1, MAX_DEGREE, &transform->degree));
  mesh->asked_shape_degree = transform->degree;
  /* A rotation is linear in the coordinates, so a vector unknown can only represent it if it can represent them. */
  if (reader->is_vector) transform->degree = PetscMin(transform->degree, reader->degree);
  if (!map) PetscFunctionReturn(PETSC_SUCCESS);
  transform->has_map = true;
  PetscCall(require_list(map, mesh->dim, "expressions"));
  Expression *coordinate = transform->map;
  FOR_EACH_ITEM (item, map) PetscCall(read_expression(reader->compiler, item, coordinate++));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_local_refinements(const ProblemReader *reader, MeshSettings *mesh, const Value *list) {
  PetscFunctionBeginUser;
  PetscCall(document_allocate(reader->document, (size_t)(list->count + 1) * sizeof(LocalRefinement),
                              &mesh->local_refinements));
  FOR_EACH_LISTED (item, list) {
    LocalRefinement *local = &mesh->local_refinements[mesh->local_count++];
    Value *where;
    const Value *levels = value_find(item, "levels");
    PetscCall(require_key(item, "where", &where));
    local->where = where;
    PetscCall(read_expression(reader->compiler, where, &local->condition));
    PetscCall(read_integer(reader->compiler, levels, 0, MAX_REFINEMENT_LEVEL, &local->levels));
    if (mesh->refinements + local->levels > MAX_REFINEMENT_LEVEL)
      RefuseValue(levels, " and mesh.refine come to %d refinement levels, over the limit of %d",
                  mesh->refinements + local->levels, MAX_REFINEMENT_LEVEL);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_box(const ProblemReader *reader, MeshSettings *mesh, const Value *section) {
  PetscFunctionBeginUser;
  Value *box = value_find(section, "box"), *cells;
  if (value_find(section, "periodic"))
    RefuseValue(value_find(section, "periodic"), " %s", "is for a file; a box has mesh.box.periodic, such as [x, y]");
  PetscCall(require_key(box, "cells", &cells));
  PetscCall(read_cell_counts(reader, mesh, cells));
  PetscCall(read_extent(reader, mesh, box));
  const Value *periodic = value_find(box, "periodic"), *remove = value_find(box, "remove");
  if (periodic) PetscCall(read_periodic(periodic, &mesh->box));
  if (remove) PetscCall(read_removal(reader, mesh, remove));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const char *cell_type_name(CellType type) { return element_choices[2 * (type.dim - 2) + type.is_simplex]; }

static PetscErrorCode require_simplex_settings(const ProblemReader *reader, const MeshSettings *mesh) {
  PetscFunctionBeginUser;
  const Value *root = reader->document->root,
              *degrees[] = {value_find(root, "degree"), value_find(mesh->origin, "geometry_degree")};
  const char *name = cell_type_name(mesh->type);
  const int values[] = {reader->degree, mesh->asked_shape_degree};
  for (int k = 0; k < 2; k++)
    if (values[k] > MAX_SIMPLEX_DEGREE)
      RefuseValue(degrees[k], " is %d, but %s have degrees 1 to %d; lower it, or set mesh.elements to %s", values[k],
                  name, MAX_SIMPLEX_DEGREE, cell_type_name(cell_type(mesh->dim, false)));
  int quadrature;
  PetscCall(read_choice(value_find(root, "quadrature"), quadrature_choices, &quadrature));
  if (quadrature != QUADRATURE_GAUSS)
    RefuseValue(value_find(root, "quadrature"), " is %s, but %s have only gauss", quadrature_choices[quadrature], name);
  const double cells = ldexp(uniform_cell_count(mesh), -mesh->dim * mesh->refinements);
  if (cells > MAX_COARSE_SIMPLICES)
    RefuseValue(mesh->origin, " makes %s coarse %s, over the limit of 30 million; use fewer, with mesh.refine",
                count_phrase(cells).text, name);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_cells(const ProblemReader *reader, MeshSettings *mesh, Value *section) {
  PetscFunctionBeginUser;
  const Value *elements = value_find(section, "elements");
  int chosen = 0;
  if (elements) PetscCall(read_choice(elements, element_choices, &chosen));
  const CellType asked = cell_type(2 + chosen / 2, chosen % 2);
  const ElementChoice choice = !elements ? CHOICE_OPEN : asked.is_simplex ? CHOICE_SIMPLICES : CHOICE_CUBES;
  PetscCall(mesh->file_origin ? read_mesh_file(reader, section, choice, &mesh->file) : read_box(reader, mesh, section));
  mesh->box.is_simplex = asked.is_simplex;
  mesh->type = mesh->file_origin ? tree_type(&mesh->file.coarse) : cell_type(mesh->dim, asked.is_simplex);
  mesh->dim = mesh->type.dim;
  if (elements && asked.dim != mesh->dim)
    RefuseValue(elements, " is %s, but the mesh is %dD; write %s", cell_type_name(asked), mesh->dim,
                cell_type_name(mesh->type));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode choose_source(const Value *section, MeshSettings *mesh) {
  PetscFunctionBeginUser;
  const Value *file = value_find(section, "file"), *cad = value_find(section, "cad");
  const Value *size = value_find(section, value_find(section, "size") ? "size" : "size_at");
  mesh->file_origin = cad ? cad : file;
  if (cad && (file || value_find(section, "box")))
    RefuseValue(section, " cannot have both cad and %s", file ? "file" : "box");
  if (!mesh->file_origin == !value_find(section, "box"))
    RefuseValue(section, " needs either \"box\" or \"file\"%s", file ? ", not both" : ", or else \"cad\"");
  if (size && !cad) RefuseValue(size, " %s", "is for mesh.cad; refine any other mesh with mesh.refine or refine_where");
  if (file && file->text && cad_format(file->text))
    RefuseValue(file, " %s", "names a CAD file; write mesh.cad to have it meshed");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_mesh(const ProblemReader *reader, MeshSettings *mesh) {
  PetscFunctionBeginUser;
  Value *section;
  PetscCall(require_key(reader->document->root, "mesh", &section));
  mesh->origin = section;
  PetscCall(choose_source(section, mesh));
  PetscCall(read_positive(reader->compiler, value_find(section, "scale"), &mesh->transform.scale));
  PetscCall(read_integer(reader->compiler, value_find(section, "refine"), 0, MAX_REFINEMENT_LEVEL, &mesh->refinements));
  PetscCall(read_cells(reader, mesh, section));
  const double edge = mesh->file.facts.shortest_edge;
  if (mesh->file_origin)
    PetscCall(check_extent(mesh, mesh->file_origin, mesh->file.facts.lower, mesh->file.facts.upper,
                           (double[3]){edge, edge, edge}));
  PetscCall(read_transform(reader, mesh, section));
  if (mesh->type.is_simplex) PetscCall(require_simplex_settings(reader, mesh));
  if (value_find(section, "refine_where"))
    PetscCall(read_local_refinements(reader, mesh, value_find(section, "refine_where")));
  PetscFunctionReturn(PETSC_SUCCESS);
}

double uniform_cell_count(const MeshSettings *mesh) {
  if (mesh->file_origin) return ldexp(mesh->file.coarse.tree_count, mesh->dim * mesh->refinements);
  const Box *box = &mesh->box;
  const int count = box->cells[0] * box->cells[1] * box->cells[2];
  int kept = count;
  for (int cell = 0; box->removed && cell < count; cell++) kept -= box->removed[cell];
  return ldexp(kept * cells_per_cube(mesh->type), box->dim * mesh->refinements);
}

const Value *periodic_origin(const MeshSettings *mesh) {
  if (mesh->file_origin) return mesh->file.is_periodic ? value_find(mesh->origin, "periodic") : NULL;
  return value_find(value_find(mesh->origin, "box"), "periodic");
}
