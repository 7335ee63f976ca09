#include "model/mesh/size_estimate.h"

enum { SAMPLE_CELLS = 8 };

/* A box's transform is tried on a few large cells, which are curved wherever small ones would be. */
static PetscErrorCode sample_shapes(const Problem *problem, ShapeShares *shares) {
  PetscFunctionBeginUser;
  *shares = (ShapeShares){0};
  if (problem->mesh.file_origin) {
    const double bent = problem->mesh.transform.has_map
                            ? 1
                            : (double)problem->mesh.file.coarse.curved_count / problem->mesh.file.coarse.tree_count;
    *shares = problem->mesh.transform.degree > 1 ? (ShapeShares){0, 1 - bent, bent} : (ShapeShares){0, 1, 0};
  }
  if (problem->mesh.file_origin || !problem->mesh.transform.has_map) PetscFunctionReturn(PETSC_SUCCESS);
  Box box = problem->mesh.box;
  box.removed = NULL;
  for (int d = 0; d < box.dim; d++) box.cells[d] = SAMPLE_CELLS;
  CoarseMesh coarse;
  Mesh mesh;
  Elements cells = {.degree = problem->degree};
  double lost[3];
  PetscCall(coarse_mesh_from_box(&box, 0, &coarse));
  PetscCall(mesh_create(PETSC_COMM_SELF, &coarse, 0, &mesh));
  PetscCall(cell_geometry_create(&mesh, &problem->mesh.transform, &cells, lost));
  for (int32_t cell = 0; cell < cells.count; cell++) {
    shares->affine += (cells.shapes[cell] == SHAPE_AFFINE) / (double)cells.count;
    shares->trilinear += (cells.shapes[cell] == SHAPE_TRILINEAR) / (double)cells.count;
    shares->curved += (cells.shapes[cell] == SHAPE_CURVED) / (double)cells.count;
  }
  PetscCall(geometry_destroy(&cells));
  PetscCall(mesh_destroy(&mesh));
  PetscCall(coarse_mesh_destroy(&coarse));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The nodes before any local refinement. The count is exact for a file, and for a box without removed cells. */
static double uniform_node_count(const Problem *problem) {
  const Box *box = &problem->mesh.box;
  const double steps = ldexp(problem->degree, problem->mesh.refinements);
  if (problem->mesh.file_origin) {
    double dofs = 0;
    for (int d = 0; d <= problem->mesh.dim; d++) dofs += problem->mesh.file.facts.part_counts[d] * pow(steps - 1, d);
    return dofs;
  }
  double in_box = 1, dofs = 1;
  for (int d = 0; d < box->dim; d++) {
    in_box *= ldexp(box->cells[d], problem->mesh.refinements);
    dofs *= box->cells[d] * steps + !box->periodic[d];
  }
  return uniform_cell_count(&problem->mesh) / in_box * dofs;
}

double estimate_dof_count(const Problem *problem, double cells) {
  return problem->components * (uniform_node_count(problem) +
                                (cells - uniform_cell_count(&problem->mesh)) * pow(problem->degree, problem->mesh.dim));
}

double estimate_tree_count(const Problem *problem) {
  if (problem->mesh.file_origin) return problem->mesh.file.coarse.tree_count;
  return box_estimate_tree_count(&problem->mesh.box, deepest_possible_level(problem));
}

PetscErrorCode size_estimate_create(const Problem *problem, double all_cells, int ranks, Device device,
                                    DiscretizationSize *size) {
  PetscFunctionBeginUser;
  const int dim = problem->mesh.dim;
  const double cells = ceil(all_cells / ranks);
  /* If a rank's cells form a cube, it has a layer of ghosts on one side in each direction. */
  const double ghost_share = ranks > 1 ? dim / (pow(cells, 1.0 / dim) * problem->degree) : 0;
  Material *materials;
  PetscCall(PetscMalloc1(problem->materials.count, &materials));
  for (int m = 0; m < problem->materials.count; m++) materials[m] = problem->materials.entries[m].material;
  *size = (DiscretizationSize){.device = device,
                               .dim = dim,
                               .degree = problem->degree,
                               .components = problem->components,
                               .settings = problem->operator_settings,
                               .material_count = problem->materials.count,
                               .materials = materials,
                               .cells = cells,
                               .dofs = estimate_dof_count(problem, all_cells) / ranks * (1 + ghost_share),
                               .cells_per_tree = all_cells / estimate_tree_count(problem)};
  PetscCall(sample_shapes(problem, &size->shapes));
  size->curved_degree = size->shapes.curved > 0 ? problem->mesh.transform.degree : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode size_estimate_destroy(DiscretizationSize *size) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(size->materials));
  PetscFunctionReturn(PETSC_SUCCESS);
}
