#include "study/summary.h"
#include "app/hardware.h"
#include "operator/sampling.h"

json_t *json_number(double value) { return isfinite(value) ? json_real(value) : json_null(); }

json_t *json_point(int dim, const double point[3]) {
  json_t *list = json_array();
  for (int d = 0; d < dim; d++) json_array_append_new(list, json_number(point[d]));
  return list;
}

json_t *json_components(const Problem *problem, const double *values) {
  return is_elasticity(problem) ? json_point(problem->dim, values) : json_number(*values);
}

json_t *json_peak(int dim, const Peak *peak, double sign) {
  return json_pack("{so so}", "value", json_number(sign * peak->value + 0.0), "at", json_point(dim, peak->at));
}

PetscErrorCode describe_model(const Model *model, json_t **summary) {
  PetscFunctionBeginUser;
  int ranks;
  CellCounts counts;
  PetscCallMPI(MPI_Comm_size(model->mesh->comm, &ranks));
  PetscCall(model_count_cells(model, &counts));
  *summary = json_pack("{ss ss ss si sI sI sI sI sI}", "version", TESSERA_VERSION, "device", device_name(model->device),
                       "exchange", exchange_name(model->device), "ranks", ranks, "cells",
                       (json_int_t)model->mesh->global_cell_count, "hanging_cells", (json_int_t)counts.hanging,
                       "tiled_cells", (json_int_t)counts.structured, "dofs", (json_int_t)model_dof_count(model),
                       "ghost_dofs", (json_int_t)counts.ghosts);
  PetscFunctionReturn(PETSC_SUCCESS);
}

void add_solve_report(const SolveReport *report, json_t *summary) {
  json_object_update_new(summary, json_pack("{sb si so so}", "converged", report->converged, "iterations",
                                            report->iterations, "residual", json_number(report->residual),
                                            "residual_floor", json_number(report->residual_floor)));
}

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

static double number_at(const json_t *object, const char *key) {
  const json_t *value = json_object_get(object, key);
  return json_is_number(value) ? json_number_value(value) : NAN;
}

/* Of a number or a list. */
static Phrase number_phrase(const json_t *object, const char *key) {
  const json_t *list = json_object_get(object, key);
  Phrase phrase = {"-"};
  double point[3] = {0};
  for (size_t d = 0; d < json_array_size(list); d++) point[d] = json_number_value(json_array_get(list, d));
  if (json_is_number(json_array_get(list, 0))) return point_phrase((int)json_array_size(list), point);
  if (!isnan(number_at(object, key))) snprintf(phrase.text, sizeof phrase.text, "%.6g", number_at(object, key));
  return phrase;
}

static void print_peak(const json_t *summary, const char *key, const char *label) {
  const json_t *peak = json_object_get(summary, key);
  say("  %-18s %-13.6g at %s", label, number_at(peak, "value"), number_phrase(peak, "at").text);
}

static void print_elastic_results(const json_t *summary) {
  const char *name;
  json_t *entry, *materials = json_object_get(summary, "materials");
  print_peak(summary, "max", "max displacement");
  print_peak(summary, "max_von_mises", "max von Mises");
  json_object_foreach (json_object_size(materials) > 1 ? materials : NULL, name, entry)
    say("  material %-9s max von Mises %.6g", name, number_at(json_object_get(entry, "max_von_mises"), "value"));
  json_object_foreach (json_object_get(summary, "boundaries"), name, entry)
    say("  boundary %-9s force %s", name, number_phrase(entry, "force").text);
  json_object_foreach (json_object_get(summary, "probes"), name, entry)
    say("  probe %-12s %s, von Mises %.6g", name, number_phrase(entry, "value").text, number_at(entry, "von_mises"));
}

void print_results(const json_t *summary) {
  static const char *const scalars[][2] = {{"integral", "integral"},
                                           {"l2_norm", "L2 norm"},
                                           {"energy", "energy"},
                                           {"l2_error", "L2 error"},
                                           {"h1_error", "H1 error"}};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(scalars); k++)
    if (json_object_get(summary, scalars[k][0]))
      say("  %-18s %s", scalars[k][1], number_phrase(summary, scalars[k][0]).text);
  if (json_object_get(summary, "max_von_mises")) {
    print_elastic_results(summary);
    return;
  }
  print_peak(summary, "min", "min");
  print_peak(summary, "max", "max");
  const char *name;
  json_t *entry, *materials = json_object_get(summary, "materials");
  json_object_foreach (json_object_size(materials) > 1 ? materials : NULL, name, entry)
    say("  material %-9s mean %-13.6g max %.6g", name, number_at(entry, "mean"),
        number_at(json_object_get(entry, "max"), "value"));
  json_object_foreach (json_object_get(summary, "boundaries"), name, entry)
    say("  boundary %-9s mean %-13s flux %s", name, number_phrase(entry, "mean").text,
        number_phrase(entry, "flux").text);
  json_object_foreach (json_object_get(summary, "probes"), name, entry)
    say("  probe %-12s %.6g", name, number_at(entry, "value"));
}

void print_cycle(int cycle, bool with_heading, const json_t *summary) {
  char error[32] = "";
  if (json_object_get(summary, "h1_error")) snprintf(error, sizeof error, " %10.3e", number_at(summary, "h1_error"));
  if (with_heading)
    say("cycle        cells          DoFs  iterations   estimate%s  seconds", *error ? "   H1 error" : "");
  say("%5d %12s %13s %11.0f %10.3e%s %8.2f", cycle, count_phrase(number_at(summary, "cells")).text,
      count_phrase(number_at(summary, "dofs")).text, number_at(summary, "iterations"),
      number_at(summary, "error_estimate"), error, number_at(json_object_get(summary, "seconds"), "total"));
}

void print_json(const json_t *object) {
  if (!is_first_rank()) return;
  json_dumpf(object, stdout, 0);
  putchar('\n');
  fflush(stdout);
}
