#include "app/report/view/geometry_view.h"
#include "app/report/view/view.h"
#include "model/field/face_labels.h"
#include "model/selection.h"
#include "model/setup.h"
#include "study/memory_limits.h"
#include "study/meshed_problem.h"

enum { CURVED_DEGREE = 4 };
static const double SMALL_MESH_CELLS = 1e5;

typedef struct {
  Model model;
  FaceLabel *labels;
  int degree;
} Geometry;

static LabelRow read_row(const void *context, size_t row) {
  const Geometry *geometry = context;
  const CellFace face = geometry->model.faces[geometry->labels[row].face];
  return (LabelRow){face.cell, face.face, geometry->labels[row].label};
}

static int material_of(const void *context, int64_t cell) {
  return ((const Geometry *)context)->model.regions[CELLS].elements.materials[cell];
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the SurfaceSource sets the signature. */
static void read_node(const void *context, int64_t cell, int node, double x[3], float values[MAX_FIELD_VALUES]) {
  (void)values;
  const Geometry *geometry = context;
  const Model *model = &geometry->model;
  int steps[3];
  double at[3];
  steps_of_node(mesh_type(model->mesh), geometry->degree, node, steps);
  for (int d = 0; d < 3; d++) at[d] = (double)steps[d] / geometry->degree;
  domain_point(model->domain, &model->mesh->cells[cell], at, x);
}

/* Only what `where` selects depends on the refinement. */
static PetscErrorCode create_mesh(const Domain *domain, Mesh *mesh) {
  PetscFunctionBeginUser;
  const Problem *problem = domain->problem;
  double cells = uniform_cell_count(&problem->mesh);
  if (any_where(&problem->materials) || any_where(&problem->boundaries)) {
    PetscCall(require_memory(problem, cells, ON_HOST));
    PetscFunctionReturn(initial_mesh_create(domain, ON_HOST, mesh));
  }
  int refinements = problem->mesh.refinements;
  for (; refinements > 0 && cells > SMALL_MESH_CELLS; refinements--) cells = ldexp(cells, -problem->mesh.dim);
  PetscCall(mesh_create(PETSC_COMM_WORLD, domain->coarse, refinements, mesh));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode view_geometry(const Problem *problem, double most_bytes, json_t **view) {
  PetscFunctionBeginUser;
  const MeshTransform *transform = &problem->mesh.transform;
  Geometry geometry = {.degree = transform->has_map ? CURVED_DEGREE : transform->bends ? 2 : 1};
  Domain domain;
  Mesh mesh;
  PetscCall(domain_create(problem, ANY_BASE_LEVEL, &domain));
  PetscCall(create_mesh(&domain, &mesh));
  PetscCall(model_number(&domain, &mesh, HOST_HARDWARE, &geometry.model));
  PetscCall(model_build_geometry(&geometry.model));
  PetscCall(model_select(&geometry.model));
  SurfaceSource source = {mesh_type(&mesh),      geometry.degree,      .cell_count = mesh.cell_count,
                          .context = &geometry,  .read_row = read_row, .material_of = material_of,
                          .read_node = read_node};
  PetscCall(list_face_labels(&geometry.model, &source.row_count, &geometry.labels));
  PetscCall(describe_view(&source, NULL, name_labels(&geometry.model), most_bytes, view));
  PetscCall(PetscFree(geometry.labels));
  PetscCall(model_destroy(&geometry.model));
  PetscCall(mesh_destroy(&mesh));
  PetscCall(domain_destroy(&domain));
  PetscFunctionReturn(PETSC_SUCCESS);
}
