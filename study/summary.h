/* The numbers of summary.json. All of it is collective, and every rank ends up with the same object. */
#pragma once
#include "model/measure/boundary_integrals.h"
#include "model/solution.h"
#include <jansson.h>

/* null if it is not finite. */
json_t *json_number(double value);
json_t *json_point(int dim, const double point[3]);
/* A number in diffusion, and a list in elasticity. */
json_t *json_components(const Problem *problem, const double *values);

/* The largest value at a node, and where. Of equal ones, the first along the curve. */
typedef struct {
  double value, at[3];
} Peak;

/* For `count` peaks at once; a rank without a candidate has minus infinity. */
PetscErrorCode reduce_peaks(MPI_Comm comm, int count, Peak *peaks);
/* At each of the element's nodes: the value, or the length of a vector. */
void nodal_levels(const Elements *elements, int32_t element, const double *u, double *levels);
/* Raises the peak to the largest of sign * level at the element's nodes. */
void raise_peak(const Elements *elements, const Basis *at_nodes, int32_t element, const double *u, double sign,
                Peak *peak);
json_t *json_peak(int dim, const Peak *peak, double sign);

/* Begins a summary. */
PetscErrorCode describe_model(const Model *model, json_t **summary);
void add_solve_report(const SolveReport *report, json_t *summary);
/* Integrals, extremes, errors and `materials`. */
PetscErrorCode add_cell_results(const Solution *solution, json_t *summary);
PetscErrorCode add_boundary_results(const Solution *solution, json_t *summary);
/* The same from this rank's sums of a survey. Without peaks, it reads the solution only at the inner parts' cells and
 * the survey's lone DoFs. */
PetscErrorCode add_surveyed_results(const Solution *solution, const BoundaryIntegrals *integrals, FaceSums *sums,
                                    bool with_peaks, json_t *summary);

void print_results(const json_t *summary);
/* A row of an adaptive run's table. */
void print_cycle(int cycle, bool with_heading, const json_t *summary);
/* On one line of the first rank's standard output. */
void print_json(const json_t *object);
