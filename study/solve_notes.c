#include "study/solve_notes.h"
#include "operator/laws/law.h"

/* From here on, a value slows multigrid several times. */
static const double SLOW_STRETCH = 8, SLOW_POISSON_RATIO = 0.47;

/* The worst cell's figures. */
typedef struct {
  double stretch, poisson_ratio, has_jump;
} Hindrances;

/* About the ratio of the cell's length to its thickness. */
static double stretch_of(const Elements *cells, int32_t cell, const MappedPoint *center) {
  double steepest = 0;
  for (int d = 0; d < cells->dim; d++) steepest = fmax(steepest, dot_product(center->inverse[d], center->inverse[d]));
  return longest_first_edge(cells, cell) * sqrt(steepest);
}

static PetscErrorCode find_hindrances(const Model *model, Hindrances *worst) {
  PetscFunctionBeginUser;
  const Region *region = &model->regions[CELLS];
  const Elements *cells = &region->elements;
  const double middle = cells->is_simplex ? 1.0 / (cells->dim + 1) : 0.5;
  int index;
  const Basis basis = basis_through(cells, (double[]){middle, middle, middle}, &index);
  double stretch = 0, ratio = 0, has_jump = 0;
#pragma omp parallel for reduction(max : stretch, ratio, has_jump)
  for (int32_t cell = 0; cell < cells->count; cell++) {
    const Material *material = &region->materials[cells->materials[cell]];
    const MappedPoint center = map_element_point(cells, &basis, cell, index);
    stretch = fmax(stretch, stretch_of(cells, cell, &center));
    if (is_hooke(material->law) && !material->is_orthotropic && material->law != LAW_HOOKE_PLANE_STRESS)
      ratio = fmax(ratio, property_at(material, POISSON_RATIO, center.x));
    has_jump = fmax(has_jump, expression_jumps(&material->properties[CONDUCTIVITY]));
  }
  *worst = (Hindrances){stretch, ratio, has_jump};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, worst, 3, MPI_DOUBLE, MPI_MAX, model->mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode note_stall(const Model *model, const SolveProgress *progress) {
  PetscFunctionBeginUser;
  Hindrances worst;
  PetscCall(find_hindrances(model, &worst));
  say("  the solve is slow: the residual is %.1e after %d iterations, and at least %d more are likely",
      progress->residual, progress->iteration, progress->iterations_to_come);
  if (worst.stretch > SLOW_STRETCH)
    say("    some cells are %.0f times as long as they are thick; shorter cells converge faster", worst.stretch);
  if (worst.poisson_ratio > SLOW_POISSON_RATIO)
    say("    a Poisson ratio is %.6g; one further from 0.5 converges faster", worst.poisson_ratio);
  if (worst.has_jump > 0)
    say("    a coefficient may jump inside cells; separate materials, with cells that end at the jump, converge "
        "faster");
  if (model->problem->solver.preconditioner == PRECONDITIONER_AUTO && !model->problem->time.origin)
    say("    the direct solver will take over if it becomes the faster way and fits the memory");
  else
    say("    with solver.preconditioner: direct, a few iterations are enough if its factor fits the memory");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode print_solve_notes(const SolveProgress *progress, void *context) {
  PetscFunctionBeginUser;
  SolveNotes *notes = context;
  if (progress->preconditioner == PRECONDITIONER_DIRECT && !notes->has_noted_direct) {
    notes->has_noted_direct = true;
    if (!has_optimized_blas())
      say("  no optimized BLAS was found, and the direct solver is several times slower without one; install OpenBLAS "
          "(Debian's libopenblas0-openmp)");
  }
  if (progress->turns_direct) {
    say("  multigrid is slow here, with a residual of %.1e after %d iterations; the direct solver takes over",
        progress->residual, progress->iteration);
  } else if (progress->iterations_to_come > 0 && progress->preconditioner == PRECONDITIONER_MULTIGRID &&
             !notes->has_noted_stall) {
    notes->has_noted_stall = true;
    PetscCall(note_stall(notes->model, progress));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
