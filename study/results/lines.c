#include "study/results/lines.h"
#include "model/measure/json.h"
#include "model/measure/point_search.h"

/* The linear flux has points of its own, so that it does not depend on the number of rows. */
enum { INTERVALS = 256, GAUSS_POINTS = 2 * INTERVALS };

/* As a share of the line. */
static double gauss_position(int k) { return (k - k % 2 + 1 + (2 * (k % 2) - 1) / sqrt(3)) / GAUSS_POINTS; }

static double row_position(const OutputLine *line, int row) { return (double)row / (line->point_count - 1); }

static void point_on_line(const OutputLine *line, double position, double point[3]) {
  for (int d = 0; d < 3; d++) point[d] = between(line->from[d], line->to[d], position);
}

/* Each line has its rows, and then `extra` Gauss points. */
static PetscErrorCode locate_lines(const Model *model, int extra, Probes *probes) {
  PetscFunctionBeginUser;
  const OutputSettings *output = &model->problem->output;
  int count = 0;
  double(*points)[3];
  for (int l = 0; l < output->line_count; l++) count += output->lines[l].point_count + extra;
  PetscCall(PetscMalloc1(count, &points));
  count = 0;
  for (const OutputLine *line = output->lines; line < output->lines + output->line_count; line++) {
    for (int row = 0; row < line->point_count; row++) point_on_line(line, row_position(line, row), points[count++]);
    for (int k = 0; k < extra; k++) point_on_line(line, gauss_position(k), points[count++]);
  }
  PetscCall(locate_points(model, count, (const double(*)[3])points, probes));
  PetscCall(PetscFree(points));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int count_outside(const Probes *probes, int first, int count) {
  int outside = 0;
  for (int p = first; p < first + count; p++) outside += probes->is_outside[p];
  return outside;
}

PetscErrorCode require_lines_in_mesh(const Model *model) {
  PetscFunctionBeginUser;
  const OutputSettings *output = &model->problem->output;
  Probes probes;
  PetscCall(locate_lines(model, 0, &probes));
  for (int l = 0, first = 0; l < output->line_count; first += output->lines[l++].point_count) {
    Label extent;
    if (count_outside(&probes, first, output->lines[l].point_count) < output->lines[l].point_count) continue;
    PetscCall(describe_extent(model, &extent));
    RefuseValue(output->lines[l].origin, " has no point in the mesh, which spans %s", extent.text);
  }
  PetscCall(probes_destroy(&probes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static json_t *describe_row(const FieldArrays *field, int dim, const OutputLine *line, int number,
                            const ProbeReading *reading) {
  double point[3], values[MAX_FIELD_VALUES], *next = values;
  const double position = row_position(line, number);
  point_on_line(line, position, point);
  json_t *row = json_pack("{sf}", "distance", position * distance_between(line->from, line->to));
  for (int d = 0; d < dim; d++) json_object_set_new(row, component_name(3, d), json_real(point[d]));
  field->evaluate(reading->value, reading->flux, values);
  for (int a = 0; a < field->count; next += field->arrays[a++].components)
    for (int c = 0, count = field->arrays[a].components; c < components_in_use(count, dim); c++) {
      Phrase name;
      snprintf(name.text, sizeof name.text, count == 1 ? "%s" : "%s.%s", field->arrays[a].name,
               component_name(count, c));
      json_object_set_new(row, name.text, json_number(next[c]));
    }
  return row;
}

static LinearFlux fit_flux(const ProbeReading *readings) {
  LinearFlux linear = {0};
  for (int k = 0; k < GAUSS_POINTS; k++)
    for (int a = 0; a < 3; a++)
      for (int b = 0; b < 3; b++) {
        linear.mean[a][b] += readings[k].flux[a][b] / GAUSS_POINTS;
        linear.slope[a][b] += readings[k].flux[a][b] * 3 * (2 * gauss_position(k) - 1) / GAUSS_POINTS;
      }
  return linear;
}

PetscErrorCode measure_lines(const Physics *physics, const Solution *solution, json_t *summary, json_t **tables) {
  PetscFunctionBeginUser;
  const Problem *problem = solution->model->problem;
  const int extra = physics->describe_line ? GAUSS_POINTS : 0, dim = problem->mesh.dim;
  Probes probes;
  ProbeReading *readings;
  *tables = json_object();
  if (problem->output.line_count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(locate_lines(solution->model, extra, &probes));
  PetscCall(read_points(solution, &probes, &readings));
  json_object_set_new(summary, "lines", json_object());
  for (int l = 0, first = 0; l < problem->output.line_count; first += problem->output.lines[l++].point_count + extra) {
    const OutputLine *line = &problem->output.lines[l];
    json_t *rows = json_array(),
           *results = json_pack("{sf si}", "length", distance_between(line->from, line->to), "points_outside",
                                count_outside(&probes, first, line->point_count));
    for (int r = 0; r < line->point_count; r++)
      json_array_append_new(rows, describe_row(&physics->field, dim, line, r, &readings[first + r]));
    if (extra && count_outside(&probes, first, line->point_count + extra) == 0) {
      const LinearFlux linear = fit_flux(&readings[first + line->point_count]);
      physics->describe_line(dim, &linear, results, rows);
    }
    for (int r = 0; r < line->point_count; r++) {
      const int material = probes.materials[first + r];
      json_object_set_new(json_array_get(rows, (size_t)r), "material",
                          json_string(material == NO_SIDE ? "" : problem->materials.entries[material].name));
    }
    json_object_set_new(json_object_get(summary, "lines"), line->origin->key, results);
    json_object_set_new(*tables, line->origin->key, rows);
  }
  PetscCall(PetscFree(readings));
  PetscCall(probes_destroy(&probes));
  PetscFunctionReturn(PETSC_SUCCESS);
}
