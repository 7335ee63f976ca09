#include "app/forecast.h"
#include "device/gpu.h"
#include "device/node.h"
#include "partition/dofs.h"

/* The program with MPI and PETSc; and what the CUDA runtime adds. */
static const double PROCESS_BYTES = 60e6, CUDA_BYTES = 170e6;
static const double COARSE_CELL_BYTES = 280, FOREST_TREE_BYTES = 250, IMPORT_TREE_BYTES = 700, NUMBERING_BYTES = 400;
enum { SAMPLE_CELLS = 8, SOLVER_VECTORS = 11, CHEBYSHEV_VECTORS = 2 };

/* The shares of the cells that need more than a few constants. */
typedef struct {
  double trilinear, curved;
} Shapes;

/* On a few large cells, which are curved wherever small ones are. */
static PetscErrorCode sample_shapes(const Problem *problem, Shapes *shares) {
  PetscFunctionBeginUser;
  *shares = (Shapes){0};
  if (problem->file_origin) {
    const double bent =
        problem->placement.has_transform ? 1 : (double)problem->coarse.curved_count / problem->coarse.tree_count;
    *shares = problem->placement.degree > 1 ? (Shapes){1 - bent, bent} : (Shapes){1, 0};
  }
  if (problem->file_origin || !problem->placement.has_transform) PetscFunctionReturn(PETSC_SUCCESS);
  Box box = problem->box;
  box.removed = NULL;
  for (int d = 0; d < box.dim; d++) box.cells[d] = SAMPLE_CELLS;
  CoarseMesh coarse;
  Mesh mesh;
  Elements cells = {.degree = problem->degree};
  double lost[3];
  PetscCall(coarse_mesh_from_box(&box, 0, &coarse));
  PetscCall(mesh_create(PETSC_COMM_SELF, &coarse, 0, &mesh));
  PetscCall(cell_geometry_create(&mesh, &problem->placement, &cells, lost));
  for (int32_t cell = 0; cell < cells.count; cell++) {
    shares->trilinear += (cells.shapes[cell] == SHAPE_TRILINEAR) / (double)cells.count;
    shares->curved += (cells.shapes[cell] == SHAPE_CURVED) / (double)cells.count;
  }
  PetscCall(geometry_destroy(&cells));
  PetscCall(mesh_destroy(&mesh));
  PetscCall(coarse_mesh_destroy(&coarse));
  PetscFunctionReturn(PETSC_SUCCESS);
}

double uniform_cell_count(const Problem *problem) {
  if (problem->file_origin) return ldexp(problem->coarse.tree_count, problem->dim * problem->refinements);
  const Box *box = &problem->box;
  const int count = box->cells[0] * box->cells[1] * box->cells[2];
  int kept = count;
  for (int cell = 0; box->removed && cell < count; cell++) kept -= box->removed[cell];
  return ldexp(kept, box->dim * problem->refinements);
}

/* Exact for a file and for a whole box. */
static double uniform_dof_count(const Problem *problem) {
  const Box *box = &problem->box;
  const double steps = ldexp(problem->degree, problem->refinements);
  if (problem->file_origin) {
    double dofs = 0;
    for (int d = 0; d <= problem->dim; d++) dofs += problem->file.part_counts[d] * pow(steps - 1, d);
    return dofs;
  }
  double in_box = 1, dofs = 1;
  for (int d = 0; d < box->dim; d++) {
    in_box *= ldexp(box->cells[d], problem->refinements);
    dofs *= box->cells[d] * steps + !box->periodic[d];
  }
  return uniform_cell_count(problem) / in_box * dofs;
}

static double count_dofs(const Problem *problem, double cells) {
  return uniform_dof_count(problem) + (cells - uniform_cell_count(problem)) * pow(problem->degree, problem->dim);
}

/* As if every cell had the costliest material. */
static double operator_bytes_per_cell(const Problem *problem, Shapes shapes) {
  const int dim = problem->dim;
  const double points = pow(quadrature_rule(problem->operator_settings.quadrature, problem->degree).count, dim);
  double per_point = 0;
  for (int m = 0; m < problem->materials.count; m++) {
    const Material *material = &problem->materials.entries[m].material;
    const Expression *reaction = &material->properties[REACTION];
    const double stored =
        conductivity_varies(material) && material->conduction == CONDUCTS_BY_TENSOR ? 1 : shapes.curved;
    per_point = fmax(per_point, stored * (symmetric_entries(dim) + !expression_is_zero(reaction)) +
                                    (1 - stored) * (conductivity_varies(material) + expression_varies(reaction)));
  }
  const double constants = 1 + symmetric_entries(dim) + shapes.trilinear * (dim << dim);
  return sizeof(double) * (points * per_point + constants) + sizeof(uint32_t) * (pow(problem->degree + 1, dim) + 2);
}

static double tree_count(const Problem *problem) {
  if (problem->file_origin) return problem->coarse.tree_count;
  const Box *box = &problem->box;
  const int common = box->cells[0] | box->cells[1] | (box->dim == 3 ? box->cells[2] : 0) |
                     1 << (MAX_REFINEMENT_LEVEL - deepest_possible_level(problem));
  const double merged = box->removed ? 1 : pow(common & -common, box->dim);
  return (double)box->cells[0] * box->cells[1] * box->cells[2] / merged;
}

/* The estimate's arrays on the faces, then the next mesh, which stands beside the solved one for a moment. */
static double adaptation_bytes_per_cell(const Problem *problem) {
  const double nodes = pow(problem->degree + 1, problem->dim),
               face_points = 2 * problem->dim * nodes / (problem->degree + 1);
  return problem->adapt.origin ? NUMBERING_BYTES + 20 * face_points + 16 * nodes : 0;
}

PetscErrorCode forecast_run(const Problem *problem, double all_cells, int ranks, Place place, Forecast *forecast) {
  PetscFunctionBeginUser;
  const int dim = problem->dim;
  *forecast = (Forecast){.cells = all_cells, .dofs = count_dofs(problem, all_cells)};
  Shapes shapes;
  PetscCall(sample_shapes(problem, &shapes));
  const double cells = ceil(forecast->cells / ranks);
  const double dofs = forecast->dofs / ranks * (ranks > 1 ? 1 + dim / (pow(cells, 1.0 / dim) * problem->degree) : 1);
  const double nodes = pow(problem->degree + 1, dim),
               shape_nodes = shapes.curved > 0 ? pow(problem->placement.degree + 1, dim) : 0;
  const double geometry = cells * (sizeof(double[3]) * ((1 << dim) + shape_nodes) + 5);
  const int vectors =
      SOLVER_VECTORS + (problem->solver.preconditioner == PRECONDITIONER_CHEBYSHEV ? CHEBYSHEV_VECTORS : 0);
  const double solving = cells * operator_bytes_per_cell(problem, shapes) + dofs * vectors * sizeof(double);
  const double trees = tree_count(problem) * (COARSE_CELL_BYTES + (problem->adapt.origin ? FOREST_TREE_BYTES : 0));
  const double always = PROCESS_BYTES + trees + geometry +
                        cells * (sizeof(Cell) + 32 + adaptation_bytes_per_cell(problem) + nodes * sizeof(int32_t)) +
                        dofs * (sizeof(double) + 5);
  forecast->host_bytes = always + (place == ON_HOST ? solving : CUDA_BYTES + 3 * dofs * sizeof(double));
  if (problem->file_origin) forecast->import_bytes = PROCESS_BYTES + tree_count(problem) * IMPORT_TREE_BYTES;
  forecast->device_bytes = place == ON_GPU ? solving + fmax(0, geometry - 2 * dofs * sizeof(double)) : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void describe_index_limit(const Problem *problem, const Forecast *forecast, char message[MESSAGE_BYTES]) {
  if (forecast->dofs > (double)PETSC_MAX_INT)
    snprintf(message, MESSAGE_BYTES, "%s has %s DoFs, more than the limit of %s that this PETSc's PetscInt holds",
             value_label(problem->mesh_origin).text, count_phrase(forecast->dofs).text,
             count_phrase((double)PETSC_MAX_INT).text);
}

PetscErrorCode require_indices(const Problem *problem, const Forecast *forecast) {
  char message[MESSAGE_BYTES] = "";
  describe_index_limit(problem, forecast, message);
  return fail_together(PETSC_ERR_USER_INPUT, message);
}

/* Leaves the message empty if this rank's node has room. */
static PetscErrorCode describe_lack(const Problem *problem, double cells, Place place, char message[MESSAGE_BYTES]) {
  PetscFunctionBeginUser;
  int ranks;
  Node node;
  Forecast forecast;
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  PetscCall(node_query(PETSC_COMM_WORLD, &node));
  PetscCall(forecast_run(problem, cells, ranks, place, &forecast));
  const GpuInfo *gpu = gpu_info();
  const double on_node = forecast.host_bytes * node.ranks, node_has = node_memory_bytes();
  const double on_gpu =
      place == ON_GPU ? forecast.device_bytes * ceil((double)gpu->ranks_on_node / gpu->gpus_on_node) : 0;
  const Label label = value_label(problem->mesh_origin);
  const Phrase dofs = count_phrase(forecast.dofs);
  if (on_node > node_has)
    snprintf(message, MESSAGE_BYTES,
             "%s: %s DoFs need about %s of memory on a node that has %s; use more nodes or a coarser mesh", label.text,
             dofs.text, bytes_phrase(on_node).text, bytes_phrase(node_has).text);
  else if (on_gpu > (double)gpu->free_bytes)
    snprintf(message, MESSAGE_BYTES,
             "%s: %s DoFs need about %s of memory on a GPU that has %s free; use more GPUs or a coarser mesh",
             label.text, dofs.text, bytes_phrase(on_gpu).text, bytes_phrase((double)gpu->free_bytes).text);
  else if (forecast.cells / ranks > dofs_max_cells(problem->dim, problem->degree) || forecast.dofs / ranks > 1e9)
    snprintf(message, MESSAGE_BYTES, "%s: %s DoFs are past the limit of what %d rank(s) can number; use more ranks",
             label.text, dofs.text, ranks);
  describe_index_limit(problem, &forecast, message);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode has_room(const Problem *problem, double cells, Place place, bool *fits) {
  PetscFunctionBeginUser;
  char message[MESSAGE_BYTES] = "";
  PetscCall(describe_lack(problem, cells, place, message));
  *fits = !*message;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, fits, 1, MPI_C_BOOL, MPI_LAND, PETSC_COMM_WORLD));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode require_room(const Problem *problem, double cells, Place place) {
  PetscFunctionBeginUser;
  char message[MESSAGE_BYTES] = "";
  PetscCall(describe_lack(problem, cells, place, message));
  PetscCall(fail_together(PETSC_ERR_USER_INPUT, message));
  PetscFunctionReturn(PETSC_SUCCESS);
}
