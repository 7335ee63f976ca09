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
  if (problem->mesh.type.is_simplex) *shares = (ShapeShares){1 - shares->curved, 0, shares->curved};
  if (problem->mesh.transform.is_axisymmetric) *shares = (ShapeShares){.curved = 1}; /* it stores as much */
  if (problem->mesh.file_origin || !problem->mesh.transform.has_map || problem->mesh.transform.is_axisymmetric)
    PetscFunctionReturn(PETSC_SUCCESS);
  *shares = (ShapeShares){0};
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

/* `parts` has the numbers of the vertices, edges, faces and cells. */
static double nodes_in_parts(const Problem *problem, bool is_simplex, const double parts[4]) {
  const double steps = ldexp(problem->degree, problem->mesh.refinements);
  double nodes = 0, inside = 1;
  for (int d = 0; d <= problem->mesh.dim; d++) {
    nodes += parts[d] * inside;
    inside *= is_simplex ? (steps - 1 - d) / (d + 1) : steps - 1;
  }
  return nodes;
}

/* Splitting puts a vertex into each part, halves each edge, and makes three quadrilaterals of each triangle. */
double estimate_unsplit_dof_count(const Problem *problem) {
  const MeshFacts *facts = &problem->mesh.file.facts;
  const double *split = facts->part_counts, cells = (double)facts->cell_count;
  const double tetrahedra = problem->mesh.dim == 3 ? cells : 0, triangles = (split[2] - 6 * tetrahedra) / 3;
  const double edges = (split[1] - 3 * triangles - 4 * tetrahedra) / 2;
  return problem->components *
         nodes_in_parts(problem, true,
                        (double[]){split[0] - edges - triangles - tetrahedra, edges, triangles, tetrahedra});
}

/* The nodes before any local refinement. The count is exact for a file, and for a box without removed cells. */
static double uniform_node_count(const Problem *problem) {
  const Box *box = &problem->mesh.box;
  const double steps = ldexp(problem->degree, problem->mesh.refinements);
  if (problem->mesh.file_origin)
    return nodes_in_parts(problem, problem->mesh.type.is_simplex, problem->mesh.file.facts.part_counts);
  double in_box = cells_per_cube(problem->mesh.type), dofs = 1;
  for (int d = 0; d < box->dim; d++) {
    in_box *= ldexp(box->cells[d], problem->mesh.refinements);
    dofs *= box->cells[d] * steps + !box->periodic[d];
  }
  return uniform_cell_count(&problem->mesh) / in_box * dofs;
}

double estimate_dof_count(const Problem *problem, double cells) {
  return problem->components * (uniform_node_count(problem) + (cells - uniform_cell_count(&problem->mesh)) *
                                                                  pow(problem->degree, problem->mesh.dim) /
                                                                  cells_per_cube(problem->mesh.type));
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
  const double ghost_share =
      ranks > 1 ? dim / (pow(cells / cells_per_cube(problem->mesh.type), 1.0 / dim) * problem->degree) : 0;
  Material *materials;
  PetscCall(PetscMalloc1(problem->materials.count, &materials));
  for (int m = 0; m < problem->materials.count; m++) materials[m] = problem->materials.entries[m].material;
  *size = (DiscretizationSize){.device = device,
                               .type = problem->mesh.type,
                               .degree = problem->degree,
                               .components = problem->components,
                               .settings = problem->operator_settings,
                               .material_count = problem->materials.count,
                               .materials = materials,
                               .cells = cells,
                               .dofs = estimate_dof_count(problem, all_cells) / ranks * (1 + ghost_share),
                               .cells_per_tree = all_cells / estimate_tree_count(problem),
                               .is_split = problem->mesh.file.coarse.is_split};
  PetscCall(sample_shapes(problem, &size->shapes));
  size->curved_degree = size->shapes.curved > 0 ? problem->mesh.transform.degree : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode size_estimate_destroy(DiscretizationSize *size) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(size->materials));
  PetscFunctionReturn(PETSC_SUCCESS);
}
