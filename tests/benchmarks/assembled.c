/* assembled PROBLEM.yaml [KEY.PATH=VALUE]... : the yardstick for multigrid. Solves through an assembled matrix with CG
 * and PETSc's AMG, on one rank; PETSC_OPTIONS applies. To favor it, one cell matrix serves all cells, so the problem
 * must have equal box cells, conductivity 1, no reaction or convection, and fixed values of zero. */
#include "device/node.h"
#include "model/setup.h"
#include "physics/catalog.h"
#include "study/meshed_problem.h"

static void fill_cell_matrix(const Model *model, double *matrix) {
  const Elements *cells = &model->regions[CELLS].elements;
  const Basis basis = model_basis(model, operator_rule(model->problem));
  const int dim = cells->dim, nodes = cells->degree + 1, count = dofs_per_element(cells);
  for (int entry = 0; entry < count * count; entry++) {
    double mass = 1, stiffness = 0;
    for (int d = 0, row = entry / count, column = entry % count; d < dim; d++, row /= nodes, column /= nodes) {
      const double length = cells->corners[(3 << d) + d] - cells->corners[d];
      double values = 0, slopes = 0;
      for (int q = 0; q < basis.rule.count; q++) {
        const double *value = basis.field.value[q], *slope = basis.field.derivative[q];
        values += basis.rule.weights[q] * length * value[row % nodes] * value[column % nodes];
        slopes += basis.rule.weights[q] / length * slope[row % nodes] * slope[column % nodes];
      }
      stiffness = stiffness * values + mass * slopes;
      mass *= values;
    }
    matrix[entry] = stiffness;
  }
}

static PetscErrorCode assemble(const Model *model, Mat *matrix) {
  PetscFunctionBeginUser;
  const Dofs *dofs = &model->dofs;
  const int degree = model->problem->degree, count = dofs->per_cell;
  const size_t slots = (size_t)model->mesh->cell_count * count;
  PetscInt *lengths, *rows;
  double *cell_matrix;
  PetscCall(PetscCalloc3(dofs->owned_count, &lengths, count, &rows, (size_t)count * count, &cell_matrix));
  for (size_t slot = 0; slot < slots; slot++) {
    PetscInt length = 1;
    for (int d = 0, node = (int)(slot % count); d < model->mesh->dim; d++, node /= degree + 1)
      length *= node % (degree + 1) % degree ? degree + 1 : 2 * degree + 1;
    lengths[dofs->of_cells[slot]] = model->constrained[dofs->of_cells[slot]] ? 1 : PetscMin(length, dofs->owned_count);
  }
  fill_cell_matrix(model, cell_matrix);
  PetscCall(MatCreateSeqAIJ(PETSC_COMM_WORLD, dofs->owned_count, dofs->owned_count, 0, lengths, matrix));
  for (size_t first = 0; first < slots; first += (size_t)count) {
    for (int k = 0; k < count; k++)
      rows[k] = model->constrained[dofs->of_cells[first + k]] ? -1 : dofs->of_cells[first + k];
    PetscCall(MatSetValues(*matrix, count, rows, count, rows, cell_matrix, ADD_VALUES));
  }
  for (PetscInt i = 0; i < dofs->owned_count; i++)
    if (model->constrained[i]) PetscCall(MatSetValue(*matrix, i, i, cell_matrix[0], ADD_VALUES));
  PetscCall(MatAssemblyBegin(*matrix, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*matrix, MAT_FINAL_ASSEMBLY));
  PetscCall(MatSetOption(*matrix, MAT_SPD, PETSC_TRUE));
  PetscCall(PetscFree3(lengths, rows, cell_matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve(const Model *model, double start) {
  PetscFunctionBeginUser;
  GhostedVector load;
  Mat matrix;
  Vec b, x;
  KSP ksp;
  PC pc;
  PetscCall(vector_create(&model->layout, &load));
  PetscCall(operator_integrate(model->op, operator_rule(model->problem), INTEGRAND_LOAD, &load));
  PetscCall(set_constrained_values(model->op, 0, &load));
  PetscCall(assemble(model, &matrix));
  PetscCall(VecCreateSeqWithArray(PETSC_COMM_WORLD, 1, model->dofs.owned_count, load.values, &b));
  PetscCall(VecDuplicate(b, &x));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, matrix, matrix));
  PetscCall(KSPSetType(ksp, KSPCG));
  PetscCall(KSPSetNormType(ksp, KSP_NORM_UNPRECONDITIONED));
  PetscCall(KSPSetTolerances(ksp, model->problem->solver.tolerance, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  PetscCall(KSPSetErrorIfNotConverged(ksp, PETSC_TRUE));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCGAMG));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSetUp(ksp));
  const double ready = MPI_Wtime();
  PetscCall(KSPSolve(ksp, b, x));
  const double done = MPI_Wtime();
  PetscInt iterations;
  double energy;
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(VecDot(b, x, &energy));
  printf("iterations %d, energy %.10g, set-up %.2f s, solve %.2f s, memory %.2f GB\n", (int)iterations, energy,
         ready - start, done - ready, 1e-9 * process_peak_bytes());
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv) {
  if (argc < 2) return EXIT_FAILURE;
  PetscCall(PetscInitialize(NULL, NULL, NULL, NULL));
  const double start = MPI_Wtime();
  Problem problem;
  Domain domain;
  Mesh mesh;
  Model model;
  PetscCall(problem_load(all_equations(), argv[1], (Overrides){argc - 2, (const char **)argv + 2}, &problem));
  PetscCall(domain_create(&problem, ANY_BASE_LEVEL, &domain));
  PetscCall(initial_mesh_create(&domain, ON_HOST, &mesh));
  PetscCall(model_create(&domain, &mesh, (Hardware){.device = ON_HOST}, &model));
  PetscCall(solve(&model, start));
  return (int)PetscFinalize();
}
