#include "model/measure/reactions/own_flux.h"
#include "operator/laws/law.h"
#include "operator/sampling.h"

/* The operator's rule makes the integrals add up to the reactions if the flux is uniform. */
typedef struct {
  Basis on_face;
  Basis in_cell[2]; /* with one more point, at the lower or the upper end */
} Bases;

static Basis basis_with_end(const Model *model, Rule rule, double end) {
  rule.points[rule.count] = end;
  rule.weights[rule.count++] = 1;
  return model_basis(model, rule);
}

/* The sample at point (i, j) of a face that is normal to the reference direction `normal`. */
static int sample_on_face(int dim, int points, int normal, int i, int j) {
  int at[3];
  at[normal] = points - 1;
  at[first_across(normal)] = i;
  at[second_across(normal)] = dim == 3 ? j : 0;
  return at[0] + points * (at[1] + points * at[2]);
}

static void add_tested(const Elements *faces, const Table *table, int line, int q, const double inflow[3],
                       double *integrals) {
  const int components = components_of(faces);
  for (int j = 0; j < (faces->dim == 2 ? table->nodes : 1); j++)
    for (int i = 0; i < table->nodes; i++) {
      const double test = table->value[q][i] * (faces->dim == 2 ? table->value[line][j] : 1);
      for (int c = 0; c < components; c++) *integrals++ += test * inflow[c];
    }
}

static void integrate_on_face(const Model *model, const Bases *bases, const double *values, int32_t face,
                              double *integrals) {
  const Region *cells = &model->regions[CELLS];
  const Elements *faces = &model->regions[FACES].elements;
  const CellFace side = model->faces[face];
  const Material *material = &cells->materials[cells->elements.materials[side.cell]],
                 *loads = &model->regions[FACES].materials[faces->materials[face]];
  const int points = bases->on_face.rule.count, components = components_of(faces);
  const bool varies = response_varies(material);
  Sample samples[MAX_SAMPLES];
  const int count = sample_element(&cells->elements, &bases->in_cell[side.face % 2], side.cell, values, samples);
  double largest_volume = 0;
  for (int i = 0; i < count; i++) largest_volume = PetscMax(largest_volume, samples[i].volume);
  Response response = varies ? (Response){0} : response_at(material, samples[0].x);
  for (int line = 0; line < lines_per_element(faces, points); line++) {
    MappedLine mapped;
    map_line(faces, &bases->on_face, face, line, &mapped);
    for (int q = 0; q < points; q++) {
      Sample *sample = &samples[sample_on_face(faces->space_dim, points + 1, side.face / 2, q, line)];
      if (!(sample->volume > 1e-12 * largest_volume)) continue; /* a cell has no gradient where it shrinks to nothing */
      MappedPoint point = map_point(&mapped, q);
      double flux[3][3] = {{0}}, inflow[3] = {0};
      if (varies) {
        move_off_border(&cells->elements, side.cell, material, &(Rule){0}, sample->x);
        response = response_at(material, sample->x);
      }
      whole_flux(&response, sample->gradient, flux);
      move_off_border(faces, face, loads, &bases->on_face.rule, point.x);
      for (int c = 0; c < components; c++)
        inflow[c] = point.volume * (dot_product(flux[c], point.normal) - load_at(loads, c, &point) +
                                    reaction_at(loads, point.x) * sample->value[c]);
      /* A coefficient may be infinite on the boundary itself, where the operator never reads it. */
      if (isfinite(inflow[0] + inflow[1] + inflow[2]))
        add_tested(faces, &bases->on_face.field, line, q, inflow, integrals);
    }
  }
  for (int c = 0; c < components; c++)
    resolve_hanging(halving_of_degree(faces->degree), mask_of(faces, face), faces->dim, true, components,
                    integrals + c);
}

void integrate_own_fluxes(const Model *model, const double *values, int32_t count, const int32_t *faces,
                          double *integrals) {
  const Rule rule = operator_rule(model->problem);
  const Bases bases = {model_basis(model, rule), {basis_with_end(model, rule, 0), basis_with_end(model, rule, 1)}};
  const size_t width = (size_t)dofs_per_element(&model->regions[FACES].elements) * (size_t)model->problem->components;
#pragma omp parallel for schedule(static)
  for (int32_t k = 0; k < count; k++) {
    memset(&integrals[k * width], 0, width * sizeof *integrals);
    integrate_on_face(model, &bases, values, faces[k], &integrals[k * width]);
  }
}
