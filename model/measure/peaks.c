#include "model/measure/peaks.h"
#include "operator/sampling.h"

PetscErrorCode reduce_peaks(MPI_Comm comm, int count, Peak *peaks) {
  PetscFunctionBeginUser;
  struct {
    double value;
    int rank;
  } * winners;
  int rank;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCall(PetscMalloc1(count, &winners));
  for (int i = 0; i < count; i++) winners[i].value = peaks[i].value, winners[i].rank = rank;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, winners, count, MPI_DOUBLE_INT, MPI_MAXLOC, comm));
  for (int i = 0; i < count; i++)
    if (winners[i].rank != rank) peaks[i] = (Peak){0};
  PetscCallMPI(
      MPI_Allreduce(MPI_IN_PLACE, peaks, count * (int)(sizeof(Peak) / sizeof(double)), MPI_DOUBLE, MPI_SUM, comm));
  PetscCall(PetscFree(winners));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void nodal_levels(const Elements *elements, int32_t element, const double *u, double *levels) {
  element_values(elements, element, u, 0, levels);
  for (int c = 1; c < components_of(elements); c++) {
    double values[MAX_SAMPLES];
    element_values(elements, element, u, c, values);
    for (int node = dofs_per_element(elements) - 1; node >= 0; node--)
      levels[node] = sqrt(levels[node] * levels[node] + values[node] * values[node]);
  }
}

void raise_peak(const Elements *elements, const Basis *at_nodes, int32_t element, const double *u, double sign,
                Peak *peak) {
  double values[MAX_SAMPLES];
  const int count = dofs_per_element(elements);
  nodal_levels(elements, element, u, values);
  int best = -1;
  for (int node = 0; node < count; node++)
    if (sign * values[node] > peak->value) peak->value = sign * values[node], best = node;
  if (best >= 0) memcpy(peak->at, map_element_point(elements, at_nodes, element, best).x, sizeof peak->at);
}

json_t *json_peak(int dim, const Peak *peak, double sign) {
  return json_pack("{so so}", "value", json_number(sign * peak->value + 0.0), "at", json_point(dim, peak->at));
}

void print_peak(const json_t *summary, const char *key, const char *label) {
  const json_t *peak = json_object_get(summary, key);
  say("  %-18s %-13.6g at %s", label, number_at(peak, "value"), number_phrase(peak, "at").text);
}
