/* Each rank assembles the rows of its owned nodes and of its ghosts. The latter are then added to their owners'. */
#include "solver/multigrid/assemble.h"
#include "device/memory.h"
#include "ghost/exchange.h"
#include "operator/joints/joints.h"
#include "operator/matrices/element_matrix.h"
#include "solver/algebraic/joint_matrix.h"
#include "solver/algebraic/row_exchange.h"
#include <omp.h>

/* The entries of element matrices that a thread computes at a time, and the consecutive rows that one thread adds to.
 */
enum { ENTRIES_PER_THREAD = 1 << 16, ROWS_PER_STRIPE = 8 };
/* A body's matrix is nearly singular if the energy of a uniform field is below this share of the sum of the fine
 * diagonal. Its response to a load is then so large that FP32 would round away everything else. */
static const double NEARLY_SINGULAR_ENERGY = 1e-13;

typedef struct {
  double uniform_energy, diagonal;
} BodySums;

typedef struct {
  const LevelSpace *space;
  Rule rule;
  const CellMatrices *given; /* NULL for the matrices of the space itself */
  PetscInt *rows;            /* [node]: its row on this rank, or -1 */
  PetscInt *columns;         /* [row]: its global number */
  /* The nodes of cells that name a row are a linked list, which counts from 1. */
  int32_t *last_slot, *earlier_slot;
  BlockMatrix matrix;
  BodySums *sums;
} Assembly;

/* A boundary face has only DoFs of its cell, so the cells alone give the whole sparsity pattern. */
static void find_columns(const void *context, PetscInt row, RowSum *sum) {
  const Assembly *assembly = context;
  const Elements *cells = &assembly->space->regions[CELLS].elements;
  const int nodes = dofs_per_element(cells);
  for (int32_t slot = assembly->last_slot[row]; slot > 0; slot = assembly->earlier_slot[slot - 1])
    for (int k = 0, first = (slot - 1) / nodes * nodes; k < nodes; k++) {
      const PetscInt other = assembly->rows[cells->dofs[first + k]];
      if (other >= 0) place_in_row(sum, assembly->columns[other]);
    }
}

static PetscErrorCode create_pattern(Assembly *assembly) {
  PetscFunctionBeginUser;
  const Elements *cells = &assembly->space->regions[CELLS].elements;
  const size_t slots = (size_t)cells->count * dofs_per_element(cells);
  PetscCall(memory_allocate(ON_HOST, assembly->matrix.rows.count * sizeof(int32_t), &assembly->last_slot));
  PetscCall(memory_allocate(ON_HOST, slots * sizeof(int32_t), &assembly->earlier_slot));
  for (size_t slot = 0; slot < slots; slot++) {
    const PetscInt row = assembly->rows[cells->dofs[slot]];
    if (row < 0) continue;
    assembly->earlier_slot[slot] = assembly->last_slot[row];
    assembly->last_slot[row] = (int32_t)slot + 1;
  }
  PetscCall(block_matrix_build(find_columns, assembly, &assembly->matrix));
  PetscCall(memory_free(ON_HOST, &assembly->last_slot));
  PetscCall(memory_free(ON_HOST, &assembly->earlier_slot));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A node with at least one free component has rows for all components. Its constrained rows and columns keep only their
 * diagonal entry. */
static void decouple_constrained_rows(const LevelSpace *space, const Elements *elements, int32_t element,
                                      double *matrix) {
  const int components = components_of(elements), width = matrix_width(elements), nodes = dofs_per_element(elements);
  const int32_t *dofs = &elements->dofs[(size_t)element * nodes];
  for (int node = 0, i = 0; node < nodes; node++)
    for (int c = 0; c < components; c++, i++) {
      if (!space->constrained[dofs[node] * components + c]) continue;
      for (int j = 0; j < components * nodes; j++)
        if (j != i) matrix[i * width + j] = matrix[j * width + i] = 0;
    }
}

/* Of a scalar field. */
static BodySums sums_of_element(const Assembly *assembly, const Elements *elements, int32_t element,
                                const double *matrix) {
  const int nodes = dofs_per_element(elements), width = matrix_width(elements);
  const int32_t *dofs = &elements->dofs[(size_t)element * nodes];
  BodySums sums = {0};
  for (int i = 0; i < nodes; i++) {
    if (assembly->rows[dofs[i]] < 0) continue;
    for (int j = 0; j < nodes; j++) sums.uniform_energy += assembly->rows[dofs[j]] < 0 ? 0 : matrix[i * width + j];
    sums.diagonal += matrix[i * width + i];
  }
  return sums;
}

static int width_of(const Assembly *assembly, const Elements *elements) {
  return assembly->given ? assembly->given->unknowns * dofs_per_element(elements) : matrix_width(elements);
}

static void compute_matrix(const Assembly *assembly, const Region *region, const Basis *basis, int32_t element,
                           double *matrix) {
  const Elements *elements = &region->elements;
  if (assembly->given && elements->dim == elements->space_dim) {
    assembly->given->compute(assembly->given->context, element, matrix);
    return;
  }
  double of_face[4 * 3 * 4 * 3]; /* beside given cells, a face is linear, and acts on each node's first unknowns */
  element_matrix(region, basis, element, assembly->given ? of_face : matrix);
  decouple_constrained_rows(assembly->space, elements, element, assembly->given ? of_face : matrix);
  if (!assembly->given) return;
  const int size = assembly->given->unknowns, components = components_of(elements),
            width = width_of(assembly, elements);
  for (int i = 0; i < width; i++)
    for (int j = 0; j < width; j++)
      matrix[i * width + j] =
          i % size < components && j % size < components
              ? of_face[(i / size * components + i % size) * matrix_width(elements) + j / size * components + j % size]
              : 0;
}

/* Adds the rows of the element's matrix that fall to this thread. `places` has room for an entry for each column. */
static void add_own_rows(const Assembly *assembly, const Elements *elements, int32_t element, const double *matrix,
                         int thread, int threads, int32_t *places) {
  const BlockMatrix *sum = &assembly->matrix;
  const int size = sum->height, width = width_of(assembly, elements), nodes = dofs_per_element(elements);
  const int32_t *dofs = &elements->dofs[(size_t)element * nodes];
  for (int a = 0; a < nodes; a++) {
    const PetscInt row = assembly->rows[dofs[a]];
    if (row < 0 || row / ROWS_PER_STRIPE % threads != thread) continue;
    for (int64_t k = sum->start[row]; k < sum->start[row + 1]; k++)
      places[sum->column[k]] = (int32_t)(k - sum->start[row]);
    for (int b = 0; b < nodes; b++) {
      if (assembly->rows[dofs[b]] < 0) continue;
      double *block = block_at(sum, sum->start[row] + places[assembly->columns[assembly->rows[dofs[b]]]]);
      for (int i = 0; i < size; i++)
        for (int j = 0; j < size; j++) block[i * size + j] += matrix[(a * size + i) * width + b * size + j];
    }
  }
}

/* Each row is summed by one thread, in the order of the elements. */
static PetscErrorCode add_region(Assembly *assembly, int r) {
  PetscFunctionBeginUser;
  const LevelSpace *space = assembly->space;
  const Region *region = &space->regions[r];
  const Elements *elements = &region->elements;
  const Basis basis = basis_of(elements, assembly->rule);
  const size_t entries = (size_t)width_of(assembly, elements) * width_of(assembly, elements);
  const int32_t chunk = PetscMin((int32_t)(1 + ENTRIES_PER_THREAD / entries) * omp_get_max_threads(), elements->count);
  const bool is_scalar = !elements->is_vector;
  double *matrices;
  BodySums *sums;
  int32_t *places; /* only the pages that a thread touches take memory */
  const size_t columns = (size_t)assembly->matrix.columns.total;
  PetscCall(PetscMalloc3(chunk * entries, &matrices, chunk, &sums, columns * omp_get_max_threads(), &places));
#pragma omp parallel
  for (int32_t first = 0; first < elements->count; first += chunk) {
    const int32_t count = PetscMin(chunk, elements->count - first);
#pragma omp for schedule(guided)
    for (int32_t k = 0; k < count; k++) {
      compute_matrix(assembly, region, &basis, first + k, &matrices[k * entries]);
      if (is_scalar) sums[k] = sums_of_element(assembly, elements, first + k, &matrices[k * entries]);
    }
    const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    for (int32_t k = 0; k < count; k++)
      add_own_rows(assembly, elements, first + k, &matrices[k * entries], thread, threads, &places[thread * columns]);
    for (int32_t k = 0; k < count && is_scalar && thread == 0; k++) {
      BodySums *of_body = &assembly->sums[assembly_of_cell(space->regions[FACES].joints, &space->mesh,
                                                           r == CELLS ? first + k : space->faces[first + k].cell)];
      of_body->uniform_energy += sums[k].uniform_energy;
      of_body->diagonal += sums[k].diagonal;
    }
#pragma omp barrier
  }
  PetscCall(PetscFree3(matrices, sums, places));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Doubles one diagonal entry in each nearly singular body, like a spring to the ground, so that the matrix can be
 * factored. It takes the largest entry, since a spring in a soft part would not hold a stiff part. If the body is
 * exactly singular, the solution for a balanced right-hand side stays a solution. Otherwise CG corrects the
 * difference. */
static PetscErrorCode ground_nearly_singular_bodies(Assembly *assembly) {
  PetscFunctionBeginUser;
  const LevelSpace *space = assembly->space;
  const Mesh *mesh = &space->mesh;
  const int32_t bodies = mesh->coarse->body_count;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, assembly->sums, 2 * bodies, MPI_DOUBLE, MPI_SUM, mesh->comm));
  /* Estimates the fine diagonal's sum from this level's: it grows with the square of the resolution. */
  const double growth =
      pow((double)space->fine->dofs->global_count / (double)space->dofs.global_count, 2.0 / mesh->dim);
  struct {
    double diagonal;
    int rank;
  } * stiffest;
  double **entries;
  int rank;
  PetscCallMPI(MPI_Comm_rank(mesh->comm, &rank));
  PetscCall(PetscCalloc2(bodies, &stiffest, bodies, &entries));
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) {
    const int32_t body = assembly_of_cell(space->regions[FACES].joints, mesh, cell);
    if (assembly->sums[body].uniform_energy >= NEARLY_SINGULAR_ENERGY * growth * assembly->sums[body].diagonal)
      continue;
    for (int k = 0; k < space->dofs.per_cell; k++) {
      const PetscInt row = assembly->rows[space->dofs.of_cells[(size_t)cell * space->dofs.per_cell + k]];
      double *entry = row < 0 ? NULL : find_block(&assembly->matrix, row, assembly->columns[row]);
      if (!entry || *entry <= stiffest[body].diagonal) continue;
      stiffest[body].diagonal = *entry;
      stiffest[body].rank = rank;
      entries[body] = entry;
    }
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, stiffest, bodies, MPI_DOUBLE_INT, MPI_MAXLOC, mesh->comm));
  for (int32_t body = 0; body < bodies; body++)
    if (stiffest[body].rank == rank && entries[body]) *entries[body] *= 2;
  PetscCall(PetscFree2(stiffest, entries));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Only a solid needs them. A rank may have a node that it owns only as a hanging one, so the ranks share them. */
static PetscErrorCode find_positions(const Assembly *assembly, double (*positions)[3]) {
  PetscFunctionBeginUser;
  const LevelSpace *space = assembly->space;
  const Elements *cells = &space->regions[CELLS].elements;
  const int dim = cells->dim, corners = corners_per_element(cells);
  GhostedVector of_nodes;
  PetscCall(vector_create(&space->layout, &of_nodes));
  for (size_t i = 0; i < local_length(&space->layout); i++) of_nodes.values[i] = -INFINITY;
  for (int32_t cell = 0; cell < cells->count; cell++)
    for (int k = 0; k < corners; k++) {
      if (mask_of(cells, cell) && hanging_directions(mask_of(cells, cell), dim, 2, k)) continue;
      double *position = &of_nodes.values[(size_t)cells->dofs[(size_t)cell * corners + k] * dim];
      for (int d = 0; d < dim; d++) position[d] = cells->corners[3 * ((size_t)cell * corners + k) + d];
    }
  PetscCall(share_maximum(&of_nodes));
  for (int32_t node = 0; node < space->dofs.owned_count; node++)
    for (int d = 0; d < dim && assembly->rows[node] >= 0; d++)
      positions[assembly->rows[node]][d] = of_nodes.values[(size_t)node * dim + d];
  PetscCall(vector_destroy(&of_nodes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode assemble(Assembly assembly, const PetscInt *numbers, int32_t owned_count, AssembledLevel *level) {
  PetscFunctionBeginUser;
  const LevelSpace *space = assembly.space;
  const int32_t length = space->dofs.owned_count + space->dofs.ghost_count;
  const int components = space_components(space), unknowns = assembly.given ? assembly.given->unknowns : components;
  assembly.matrix = (BlockMatrix){space->mesh.comm, .height = unknowns, .width = unknowns};
  BlockMatrix *matrix = &assembly.matrix;
  PetscCall(share_create(matrix->comm, owned_count / components, &matrix->columns));
  PetscCall(PetscCalloc3(length, &assembly.rows, length + 1, &assembly.columns, space->mesh.coarse->body_count,
                         &assembly.sums));
  for (int32_t node = 0; node < length; node++) {
    const PetscInt number = number_of_node(space, numbers, node);
    assembly.rows[node] = number < 0 ? -1 : matrix->rows.count;
    if (number >= 0) assembly.columns[matrix->rows.count++] = number / components;
  }
  PetscCall(create_pattern(&assembly));
  PetscCall(add_region(&assembly, CELLS));
  if (!assembly.given || space->fine->has_soft_springs) PetscCall(add_region(&assembly, FACES));
  if (components == 1) PetscCall(ground_nearly_singular_bodies(&assembly));
  PetscCall(add_rows_to_owners(matrix->columns, assembly.columns + matrix->columns.count, matrix));
  if (!assembly.given) PetscCall(add_joints_to_matrix(space->regions, numbers, NULL, matrix));
  *level = (AssembledLevel){.matrix = *matrix};
  if (components > 1 && space_degree(space) == 1) {
    PetscCall(memory_allocate(ON_HOST, matrix->rows.count * sizeof *level->positions, &level->positions));
    PetscCall(find_positions(&assembly, level->positions));
  }
  PetscCall(PetscFree3(assembly.rows, assembly.columns, assembly.sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode assemble_level(const LevelSpace *space, Rule rule, const PetscInt *numbers, int32_t owned_count,
                              AssembledLevel *level) {
  return assemble((Assembly){space, .rule = rule}, numbers, owned_count, level);
}

PetscErrorCode assemble_cell_matrices(const LevelSpace *space, const CellMatrices *matrices, const PetscInt *numbers,
                                      int32_t owned_count, AssembledLevel *level) {
  return assemble((Assembly){space, gauss_rule(2), .given = matrices}, numbers, owned_count, level);
}
