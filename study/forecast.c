#include "study/forecast.h"
#include "operator/kernels/args.h"
#include "operator/structured/bricks.h"

/* The program with MPI and PETSc; and what the CUDA runtime adds. */
static const double PROCESS_BYTES = 60e6, CUDA_BYTES = 170e6;
static const double COARSE_CELL_BYTES = 280, FOREST_TREE_BYTES = 250, IMPORT_TREE_BYTES = 700, NUMBERING_BYTES = 400;
/* For each row of the first assembled level, in 3D; 2D takes a third. All of AMG's levels; what PETSc needs to build
 * them; and what joining the ranks' parts adds to that. */
static const double AMG_BYTES = 400, AMG_SETUP_BYTES = 650, JOINING_BYTES = 800;
/* The rigid motions make the coarser levels denser. */
static const double RIGID_MOTION_FACTOR = 1.6;
enum { SAMPLE_CELLS = 8, SOLVER_VECTORS = 8, SETUP_VECTORS = 3, STEPPING_VECTORS = 6, LEVEL_VECTORS = 5 };
static const int preconditioner_vectors[PRECONDITIONER_NONE + 1] = {
    [PRECONDITIONER_CHEBYSHEV] = 3, [PRECONDITIONER_JACOBI] = 1};

/* The shares of the cells that need more than a few constants. */
typedef struct {
  double affine, trilinear, curved;
} Shapes;

/* On a few large cells, which are curved wherever small ones are. */
static PetscErrorCode sample_shapes(const Problem *problem, Shapes *shares) {
  PetscFunctionBeginUser;
  *shares = (Shapes){0};
  if (problem->mesh.file_origin) {
    const double bent = problem->mesh.transform.has_map
                            ? 1
                            : (double)problem->mesh.file.coarse.curved_count / problem->mesh.file.coarse.tree_count;
    *shares = problem->mesh.transform.degree > 1 ? (Shapes){0, 1 - bent, bent} : (Shapes){0, 1, 0};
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

/* Exact for a file and for a whole box. */
static double uniform_dof_count(const Problem *problem) {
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

static double count_dofs(const Problem *problem, double cells) {
  return problem->components * (uniform_dof_count(problem) +
                                (cells - uniform_cell_count(&problem->mesh)) * pow(problem->degree, problem->mesh.dim));
}

static double tree_count(const Problem *problem) {
  if (problem->mesh.file_origin) return problem->mesh.file.coarse.tree_count;
  const Box *box = &problem->mesh.box;
  const int common = box->cells[0] | box->cells[1] | (box->dim == 3 ? box->cells[2] : 0) |
                     1 << (MAX_REFINEMENT_LEVEL - deepest_possible_level(problem));
  const double merged = box->removed ? 1 : pow(common & -common, box->dim);
  return (double)box->cells[0] * box->cells[1] * box->cells[2] / merged;
}

/* One rank's share of a level. */
typedef struct {
  const Problem *problem;
  Device device;
  Shapes shapes;
  int degree;
  double cells, dofs;
  double per_tree; /* cells */
} Load;

static double nodes_per_cell(const Load *load) { return pow(load->degree + 1, load->problem->mesh.dim); }
static double components_in(const Load *load) { return load->problem->components; }

static bool is_structured(const Load *load) {
  const Problem *problem = load->problem;
  bool varies = false;
  for (int m = 0; m < problem->materials.count; m++) {
    const Material *material = &problem->materials.entries[m].material;
    varies |= stiffness_varies(material) || reaction_varies(material);
  }
  return !varies && !problem->equation->is_vector && problem->operator_settings.structure != STRUCTURE_NONE &&
         load->shapes.affine + load->shapes.trilinear + load->shapes.curved == 0;
}

static bool has_tiles(const Load *load) {
  return is_structured(load) && looks_for_patches(STRUCTURE_LARGE, load->device, load->degree);
}

/* Or tiles. */
static bool has_bricks(const Load *load) {
  const int side = brick_side(load->degree);
  return has_tiles(load) || (is_structured(load) && side > 1 && load->per_tree >= pow(side, load->problem->mesh.dim));
}

static double index_bytes(const Load *load) {
  if (has_tiles(load)) return 0;
  const int side = has_bricks(load) ? brick_side(load->degree) : 1;
  return sizeof(uint32_t) * components_in(load) * load->cells * pow(load->degree + 1.0 / side, load->problem->mesh.dim);
}

static double coupled_numbers(const Load *load, double points) {
  const Problem *problem = load->problem;
  const int dim = problem->mesh.dim;
  const Shapes shapes = load->shapes;
  bool varies = false;
  for (int m = 0; m < problem->materials.count; m++)
    varies |= stiffness_varies(&problem->materials.entries[m].material);
  return PARAMETER_COUNT * (1 + varies * points) + dim * dim * (1 + shapes.curved * points) +
         shapes.trilinear * (CONSTANTS_PER_CELL(FORM_COUPLED, dim) - PARAMETER_COUNT - dim * dim);
}

static double scalar_numbers(const Load *load, double points) {
  const Problem *problem = load->problem;
  const int dim = problem->mesh.dim;
  const Shapes shapes = load->shapes;
  double per_point = 0;
  for (int m = 0; m < problem->materials.count; m++) {
    const Material *material = &problem->materials.entries[m].material;
    const double stored = stiffness_varies(material) && material->law == LAW_FOURIER_TENSOR ? 1 : shapes.curved;
    per_point = fmax(per_point, stored * (symmetric_entries(dim) + has_reaction(material)) +
                                    (1 - stored) * (stiffness_varies(material) + reaction_varies(material)));
  }
  const Form plainest = per_point > 0 || shapes.affine > 0 ? FORM_AFFINE : FORM_KRONECKER;
  const int constants[] = {CONSTANTS_PER_CELL(plainest, dim), CONSTANTS_PER_CELL(FORM_TRILINEAR, dim)};
  return points * per_point + (1 - shapes.trilinear - shapes.curved) * constants[0] + shapes.trilinear * constants[1];
}

/* As if every cell had the costliest material. */
static double operator_bytes_of(const Load *load, Precision precision) {
  const Problem *problem = load->problem;
  if (has_bricks(load)) return index_bytes(load);
  const Quadrature quadrature = precision == FP64 ? problem->operator_settings.quadrature : QUADRATURE_GAUSS;
  const double points = pow(quadrature_rule(quadrature, load->degree).count, problem->mesh.dim);
  const double numbers = problem->equation->is_vector ? coupled_numbers(load, points) : scalar_numbers(load, points);
  return index_bytes(load) + load->cells * ((double)entry_bytes(precision) * numbers + 2 * sizeof(int32_t));
}

/* What lasts at the operator's place, and what set-up needs on the host for a while. */
typedef struct {
  double lasting, passing;
} Bytes;

/* As if no family of cells had to stay apart. */
static Bytes multigrid_bytes(Load load, int ranks) {
  const int dim = load.problem->mesh.dim, family = 1 << dim;
  Bytes bytes = {0};
  while (load.degree > 1 || load.per_tree >= family) {
    Load coarse = load;
    if (load.degree > 1) {
      coarse.degree = next_lower_degree(load.degree);
      coarse.dofs = load.dofs * pow((double)coarse.degree / load.degree, dim);
    } else {
      coarse = (Load){load.problem,
                      load.device,
                      {load.shapes.affine, load.shapes.trilinear + load.shapes.curved, 0},
                      1,
                      load.cells / family,
                      load.dofs / family,
                      load.per_tree / family};
    }
    const double fine_nodes = load.degree > 1 ? nodes_per_cell(&load) : pow(3, dim);
    const double transfer =
        sizeof(int32_t) *
        (components_in(&load) * coarse.cells * (fine_nodes + 3 * nodes_per_cell(&coarse)) + coarse.dofs);
    bytes.lasting += LEVEL_VECTORS * sizeof(float) * load.dofs + operator_bytes_of(&load, FP32) + transfer;
    /* The coarser space stands beside this one. */
    const double merged =
        load.degree > 1 ? 0 : coarse.cells * ((double)sizeof(double[3]) * family + 150) + load.cells * 30;
    bytes.passing = fmax(bytes.passing, sizeof(int32_t) * coarse.cells * nodes_per_cell(&coarse) + merged);
    load = coarse;
  }
  const double rows =
      load.dofs * (load.problem->equation->is_vector ? dim * RIGID_MOTION_FACTOR : 1) * (dim == 3 ? 1 : 1.0 / 3);
  bytes.lasting +=
      rows * AMG_BYTES + components_in(&load) * load.cells * 4 * sizeof(int32_t) * family * (load.problem->degree == 1);
  bytes.passing += rows * (AMG_SETUP_BYTES + (ranks > 1 ? JOINING_BYTES : 0));
  return bytes;
}

/* The estimate's arrays on the faces, then the next mesh, which stands beside the solved one for a moment. */
static double adaptation_bytes_per_cell(const Problem *problem) {
  const double nodes = pow(problem->degree + 1, problem->mesh.dim),
               face_points = 2 * problem->mesh.dim * nodes / (problem->degree + 1);
  return problem->adapt.origin ? NUMBERING_BYTES + 20 * face_points + 16 * nodes * problem->components : 0;
}

/* The states, the capacity's operator, and what the integrals keep. */
static double stepping_bytes(const Load *load) {
  const double nodes = load->cells * nodes_per_cell(load);
  const bool is_box = load->shapes.affine + load->shapes.trilinear + load->shapes.curved == 0;
  const size_t node_bytes = has_bricks(load) ? sizeof(int32_t) : is_box ? 0 : sizeof(double);
  return STEPPING_VECTORS * sizeof(double) * load->dofs + index_bytes(load) + nodes * (double)node_bytes;
}

PetscErrorCode forecast_run(const Problem *problem, double all_cells, int ranks, Device device, Forecast *forecast) {
  PetscFunctionBeginUser;
  const int dim = problem->mesh.dim;
  *forecast = (Forecast){.cells = all_cells, .dofs = count_dofs(problem, all_cells)};
  const double cells = ceil(forecast->cells / ranks), trees = tree_count(problem);
  const double dofs = forecast->dofs / ranks * (ranks > 1 ? 1 + dim / (pow(cells, 1.0 / dim) * problem->degree) : 1);
  Load load = {.problem = problem,
               .device = device,
               .degree = problem->degree,
               .cells = cells,
               .dofs = dofs,
               .per_tree = all_cells / trees};
  PetscCall(sample_shapes(problem, &load.shapes));
  const PreconditionerType preconditioner = problem->solver.preconditioner;
  const Bytes levels = preconditioner == PRECONDITIONER_MULTIGRID ? multigrid_bytes(load, ranks) : (Bytes){0};

  const double vector = dofs * sizeof(double), cell_dofs = cells * nodes_per_cell(&load) * sizeof(int32_t);
  const double shape_nodes = load.shapes.curved > 0 ? pow(problem->mesh.transform.degree + 1, dim) : 0;
  const double geometry = cells * (sizeof(double[3]) * ((1 << dim) + shape_nodes) + 5);
  const double operators = operator_bytes_of(&load, FP64) + levels.lasting;
  const double setting_up = operators + (SETUP_VECTORS + (problem->time.origin ? STEPPING_VECTORS : 0)) * vector +
                            (has_bricks(&load) ? cell_dofs : 0);
  const double stepping = problem->time.origin ? stepping_bytes(&load) + (device == ON_GPU ? geometry : 0) : 0;
  const double solving = operators + stepping + (SOLVER_VECTORS + preconditioner_vectors[preconditioner]) * vector;

  const bool keeps_forest = problem->adapt.origin || all_cells > trees;
  const double always = PROCESS_BYTES + trees * (COARSE_CELL_BYTES + keeps_forest * FOREST_TREE_BYTES) + geometry +
                        cell_dofs + cells * (sizeof(Cell) + 32 + adaptation_bytes_per_cell(problem)) +
                        (problem->time.origin ? 4 : 2) * vector + 5 * dofs;
  const double bricks = has_bricks(&load) ? 2 * index_bytes(&load) : 0; /* their lists, for two operators */
  const double holes = has_bricks(&load) ? bricks + cell_dofs : 0; /* freed, but too small for the solver's vectors */
  const double staging = cell_dofs + index_bytes(&load) + bricks + 5 * dofs; /* indices on their way to the GPU */
  forecast->host_bytes =
      always + (device == ON_HOST ? fmax(setting_up + bricks + levels.passing, solving + holes)
                                  : CUDA_BYTES + fmax(fmax(staging + (problem->time.origin ? 2 * cell_dofs : 0),
                                                           components_in(&load) * cell_dofs + levels.passing),
                                                      2 * vector));
  if (problem->mesh.file_origin) forecast->import_bytes = PROCESS_BYTES + trees * IMPORT_TREE_BYTES;
  forecast->device_bytes = device == ON_GPU ? fmax(setting_up + geometry, solving) : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}
