/* Each rank assembles a local matrix over its owned DoFs and ghosts. These are then added up in a fixed order. */
#include "solver/multigrid/assemble.h"
#include "ghost/exchange.h"
#include "operator/element_matrix.h"

enum { CHUNK = 4096 };
/* A body's matrix is nearly singular if the energy of a uniform field is below this share of the sum of the fine
 * diagonal. Its response to a load is then so large that FP32 would round away everything else. */
static const double NEARLY_SINGULAR_ENERGY = 1e-13;

typedef struct {
  double uniform_energy, diagonal;
} BodySums;

typedef struct {
  const LevelSpace *space;
  int components;
  PetscInt size, *rows; /* [node]: its block of rows on this rank, or -1 */
  Mat matrix;
  double *diagonal;
  BodySums *sums;
} Assembly;

/* A boundary face has only DoFs of its cell, so the cells alone give the whole sparsity pattern. */
static PetscErrorCode count_row_lengths(const Assembly *assembly, PetscInt *lengths) {
  PetscFunctionBeginUser;
  const Elements *cells = &assembly->space->regions[CELLS].elements;
  const int corners = corners_per_element(cells);
  const size_t slots = (size_t)cells->count * corners;
  int32_t *last_slot, *earlier_slot, *seen_by; /* they count from 1, so that 0 means none */
  PetscCall(PetscCalloc3(assembly->size, &last_slot, slots, &earlier_slot, assembly->size, &seen_by));
  for (size_t slot = 0; slot < slots; slot++) {
    const PetscInt row = assembly->rows[cells->dofs[slot]];
    if (row < 0) continue;
    earlier_slot[slot] = last_slot[row];
    last_slot[row] = (int32_t)slot + 1;
  }
  for (PetscInt row = 0; row < assembly->size; row++)
    for (int32_t slot = last_slot[row]; slot > 0; slot = earlier_slot[slot - 1])
      for (int k = 0; k < corners; k++) {
        const PetscInt column = assembly->rows[cells->dofs[(slot - 1) / corners * corners + k]];
        if (column < 0 || seen_by[column] == row + 1) continue;
        seen_by[column] = (int32_t)row + 1;
        for (int c = 0; c < assembly->components; c++) lengths[row * assembly->components + c] += assembly->components;
      }
  PetscCall(PetscFree3(last_slot, earlier_slot, seen_by));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A node with at least one free component has rows for all components. Its constrained rows and columns keep only their
 * diagonal entry. */
static void decouple_constrained_rows(const LevelSpace *space, const Elements *elements, int32_t element,
                                      double *matrix) {
  const int components = components_of(elements), width = matrix_width(elements),
            size = components * corners_per_element(elements);
  const int32_t *dofs = &elements->dofs[(size_t)element * corners_per_element(elements)];
  for (int i = 0; i < size; i++) {
    if (!space->constrained[dofs[i / components] * components + i % components]) continue;
    for (int j = 0; j < size; j++)
      if (j != i) matrix[i * width + j] = matrix[j * width + i] = 0;
  }
}

static PetscErrorCode add_element(Assembly *assembly, int region, int32_t element, const double *matrix) {
  PetscFunctionBeginUser;
  const LevelSpace *space = assembly->space;
  const Elements *elements = &space->regions[region].elements;
  const int components = assembly->components, width = matrix_width(elements),
            count = components * corners_per_element(elements);
  BodySums *sums =
      &assembly->sums[mesh_cell_body(&space->mesh, region == CELLS ? element : space->faces[element].cell)];
  PetscInt rows[3 * MAX_CORNERS];
  double energy = 0;
  for (int k = 0; k < width; k++) {
    const PetscInt block = k < count ? assembly->rows[corner_dof(elements, element, k / components)] : -1;
    rows[k] = block < 0 ? -1 : block * components + k % components;
  }
  for (int i = 0; components == 1 && i < count; i++) {
    if (rows[i] < 0) continue;
    for (int j = 0; j < count; j++) energy += rows[j] < 0 ? 0 : matrix[i * width + j];
    sums->diagonal += matrix[i * width + i];
    assembly->diagonal[rows[i]] += matrix[i * width + i];
  }
  sums->uniform_energy += energy;
  PetscCall(MatSetValues(assembly->matrix, count, rows, width, rows, matrix, ADD_VALUES));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode add_region(Assembly *assembly, int r) {
  PetscFunctionBeginUser;
  const Region *region = &assembly->space->regions[r];
  const Basis basis = basis_of(&region->elements, gauss_rule(2));
  const size_t entries = (size_t)matrix_width(&region->elements) * matrix_width(&region->elements);
  double *matrices;
  PetscCall(PetscMalloc1(PetscMin(CHUNK, region->elements.count) * entries, &matrices));
  for (int32_t first = 0; first < region->elements.count; first += CHUNK) {
    const int32_t count = PetscMin(CHUNK, region->elements.count - first);
#pragma omp parallel for
    for (int32_t k = 0; k < count; k++) {
      element_matrix(region, &basis, first + k, &matrices[k * entries]);
      decouple_constrained_rows(assembly->space, &region->elements, first + k, &matrices[k * entries]);
    }
    for (int32_t k = 0; k < count; k++) PetscCall(add_element(assembly, r, first + k, &matrices[k * entries]));
  }
  PetscCall(PetscFree(matrices));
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
  struct {
    double diagonal;
    int rank;
  } * stiffest;
  PetscInt *rows;
  int rank;
  PetscCallMPI(MPI_Comm_rank(mesh->comm, &rank));
  PetscCall(PetscCalloc2(bodies, &stiffest, bodies, &rows));
  for (size_t slot = 0; slot < (size_t)mesh->cell_count * space->dofs.per_cell; slot++) {
    const int32_t body = mesh_cell_body(mesh, (int32_t)(slot / space->dofs.per_cell));
    const PetscInt row = assembly->rows[space->dofs.of_cells[slot]];
    if (row < 0 || assembly->diagonal[row] <= stiffest[body].diagonal) continue;
    stiffest[body].diagonal = assembly->diagonal[row];
    stiffest[body].rank = rank;
    rows[body] = row;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, stiffest, bodies, MPI_DOUBLE_INT, MPI_MAXLOC, mesh->comm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, assembly->sums, 2 * bodies, MPI_DOUBLE, MPI_SUM, mesh->comm));
  /* Estimates the fine diagonal's sum from this level's: it grows with the square of the resolution. */
  const double growth =
      pow((double)space->fine->dofs->global_count / (double)space->dofs.global_count, 2.0 / mesh->dim);
  for (int32_t body = 0; body < bodies; body++) {
    const BodySums *sums = &assembly->sums[body];
    if (stiffest[body].rank == rank && sums->uniform_energy < NEARLY_SINGULAR_ENERGY * growth * sums->diagonal)
      PetscCall(MatSetValue(assembly->matrix, rows[body], rows[body], stiffest[body].diagonal, ADD_VALUES));
  }
  PetscCall(PetscFree2(stiffest, rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Adds up the ranks' local matrices. MatSetValues would add them in the order of their arrival, which is not
 * repeatable. */
static PetscErrorCode sum_over_ranks(const Assembly *assembly, const PetscInt *numbers, int32_t owned_count,
                                     Mat *matrix) {
  PetscFunctionBeginUser;
  const Dofs *dofs = &assembly->space->dofs;
  PetscInt size, *number_of_row, *rows, *columns;
  const PetscInt *start, *local_columns;
  const PetscScalar *values;
  PetscBool done;
  PetscCall(MatGetRowIJ(assembly->matrix, 0, PETSC_FALSE, PETSC_FALSE, &size, &start, &local_columns, &done));
  const PetscInt count = start[size];
  PetscCall(PetscMalloc3(size, &number_of_row, count, &rows, count, &columns));
  for (int32_t i = 0; i < dofs->owned_count + dofs->ghost_count; i++)
    for (int c = 0; assembly->rows[i] >= 0 && c < assembly->components; c++)
      number_of_row[assembly->rows[i] * assembly->components + c] = number_of_node(assembly->space, numbers, i) + c;
  for (PetscInt row = 0; row < size; row++)
    for (PetscInt k = start[row]; k < start[row + 1]; k++) {
      rows[k] = number_of_row[row];
      columns[k] = number_of_row[local_columns[k]];
    }
  PetscCall(MatRestoreRowIJ(assembly->matrix, 0, PETSC_FALSE, PETSC_FALSE, &size, &start, &local_columns, &done));

  Mat joined;
  PetscCall(MatCreate(assembly->space->mesh.comm, &joined));
  PetscCall(MatSetSizes(joined, owned_count, owned_count, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetBlockSize(joined, assembly->components));
  PetscCall(MatSetType(joined, MATMPIAIJ));
  PetscCall(MatSetPreallocationCOO(joined, count, rows, columns));
  PetscCall(PetscFree3(number_of_row, rows, columns));
  PetscCall(MatSeqAIJGetArrayRead(assembly->matrix, &values));
  PetscCall(MatSetValuesCOO(joined, values, INSERT_VALUES));
  PetscCall(MatSeqAIJRestoreArrayRead(assembly->matrix, &values));
  /* the copy lacks the COO maps, which are larger than the matrix */
  PetscCall(MatDuplicate(joined, MAT_COPY_VALUES, matrix));
  PetscCall(MatDestroy(&joined));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode assemble_operator(const LevelSpace *space, const PetscInt *numbers, int32_t owned_count, Mat *matrix) {
  PetscFunctionBeginUser;
  const int32_t length = space->dofs.owned_count + space->dofs.ghost_count;
  Assembly assembly = {.space = space, .components = space_components(space)};
  PetscInt *lengths;
  int ranks;
  PetscCallMPI(MPI_Comm_size(space->mesh.comm, &ranks));
  PetscCall(PetscCalloc4(length, &assembly.rows, length * assembly.components, &lengths, length, &assembly.diagonal,
                         space->mesh.coarse->body_count, &assembly.sums));
  for (int32_t i = 0; i < length; i++) assembly.rows[i] = number_of_node(space, numbers, i) < 0 ? -1 : assembly.size++;
  const PetscInt size = assembly.size * assembly.components;
  PetscCall(count_row_lengths(&assembly, lengths));
  PetscCall(MatCreate(ranks == 1 ? space->mesh.comm : PETSC_COMM_SELF, &assembly.matrix));
  PetscCall(MatSetSizes(assembly.matrix, size, size, size, size));
  PetscCall(MatSetBlockSize(assembly.matrix, assembly.components));
  PetscCall(MatSetType(assembly.matrix, MATSEQAIJ));
  PetscCall(MatSeqAIJSetPreallocation(assembly.matrix, 0, lengths));
  for (int r = 0; r < REGION_COUNT; r++) PetscCall(add_region(&assembly, r));
  if (assembly.components == 1) PetscCall(ground_nearly_singular_bodies(&assembly));
  PetscCall(MatAssemblyBegin(assembly.matrix, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(assembly.matrix, MAT_FINAL_ASSEMBLY));
  *matrix = assembly.matrix;
  if (ranks > 1) {
    PetscCall(sum_over_ranks(&assembly, numbers, owned_count, matrix));
    PetscCall(MatDestroy(&assembly.matrix));
  }
  PetscCall(PetscFree4(assembly.rows, lengths, assembly.diagonal, assembly.sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode assemble_positions(const LevelSpace *space, const PetscInt *numbers, Mat matrix, Vec *positions) {
  PetscFunctionBeginUser;
  const Elements *cells = &space->regions[CELLS].elements;
  const int dim = cells->dim, corners = corners_per_element(cells);
  GhostedVector of_nodes;
  PetscCall(vector_create(&space->layout, &of_nodes));
  for (size_t i = 0; i < local_length(&space->layout); i++) of_nodes.values[i] = -INFINITY;
  for (size_t slot = 0; slot < (size_t)cells->count * corners; slot++)
    if (!hanging_directions(mask_of(cells, (int32_t)(slot / corners)), dim, 2, (int)(slot % corners)))
      memcpy(&of_nodes.values[(size_t)cells->dofs[slot] * dim], &cells->corners[3 * slot], dim * sizeof(double));
  PetscCall(share_maximum(&of_nodes));
  PetscScalar *values;
  PetscCall(MatCreateVecs(matrix, positions, NULL));
  PetscCall(VecGetArray(*positions, &values));
  for (int32_t i = 0, row = 0; i < space->layout.pattern.owned_count; i++)
    if (number_of_node(space, numbers, i / dim) >= 0) values[row++] = of_nodes.values[i];
  PetscCall(VecRestoreArray(*positions, &values));
  PetscCall(vector_destroy(&of_nodes));
  PetscFunctionReturn(PETSC_SUCCESS);
}
