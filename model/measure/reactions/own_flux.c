#include "model/measure/reactions/own_flux.h"
#include "operator/geometry/line_values.h"
#include "operator/laws/deformation.h"
#include "operator/sampling.h"

/* The operator's rule makes the integrals add up to the reactions if the flux is uniform. */
typedef struct {
  Basis on_face;
  PartBasis in_cell;
} Bases;

static void integrate_on_face(const Model *model, const Bases *bases, const double *values, int32_t face,
                              double *integrals) {
  const Region *cells = &model->regions[CELLS];
  const Elements *faces = &model->regions[FACES].elements;
  const CellFace side = model->faces[face];
  const Material *material = &cells->materials[cells->elements.materials[side.cell]],
                 *loads = &model->regions[FACES].materials[faces->materials[face]];
  const int points = bases->on_face.per_line, components = components_of(faces);
  const bool varies = response_varies(material);
  Sample samples[MAX_SAMPLES];
  const int count = sample_region(cells, &bases->in_cell.basis, side.cell, values, samples);
  double largest_volume = 0;
  for (int i = 0; i < count; i++) largest_volume = PetscMax(largest_volume, samples[i].volume);
  double nodal[3][MAX_NODES * MAX_NODES] = {{0}};
  Response response = varies ? (Response){0} : response_at(material, samples[0].x, samples[0].temperature);
  for (int line = 0; line < bases->on_face.lines; line++) {
    MappedLine mapped;
    double inflows[3][MAX_POINTS] = {{0}};
    map_line(faces, &bases->on_face, face, line, &mapped);
    for (int q = 0; q < points; q++) {
      Sample *sample = &samples[bases->in_cell.points[side.face][line * points + q]];
      if (!(sample->volume > 1e-12 * largest_volume)) continue; /* a cell has no gradient where it shrinks to nothing */
      MappedPoint point = map_point(&mapped, q);
      double flux[3][3] = {{0}}, inflow[3] = {0};
      if (varies) {
        move_off_border(&cells->elements, side.cell, material, &(Rule){0}, sample->x);
        response = response_at(material, sample->x, sample->temperature);
      }
      reported_flux(material, &response, sample->x, sample->plastic, sample->gradient, flux);
      double area[3] = {point.normal[0], point.normal[1], point.normal[2]};
      if (material->is_large) deformed_area(sample->gradient, point.normal, area);
      move_off_border(faces, face, loads, &bases->on_face.rule, point.x);
      for (int c = 0; c < components; c++)
        inflow[c] = point.volume * (dot_product(flux[c], area) - inflow_at(loads, c, &point, sample->value));
      /* A coefficient may be infinite on the boundary itself, where the operator never reads it. */
      for (int c = 0; c < components && isfinite(inflow[0] + inflow[1] + inflow[2]); c++) inflows[c][q] = inflow[c];
    }
    for (int c = 0; c < components; c++) test_on_line(faces, &bases->on_face, line, inflows[c], nodal[c]);
  }
  for (int c = 0; c < components; c++) {
    resolve_hanging(halving_of_degree(faces->degree), mask_of(faces, face), faces->dim, true, 1, nodal[c]);
    for (int node = 0; node < dofs_per_element(faces); node++) integrals[node * components + c] = nodal[c][node];
  }
}

void integrate_own_fluxes(const Model *model, const double *values, int32_t count, const int32_t *faces,
                          double *integrals) {
  const Rule rule = operator_rule(model->problem);
  Bases bases = {.on_face = boundary_basis(model, rule)};
  basis_on_faces(&model->regions[CELLS].elements, rule, &bases.in_cell);
  const size_t width = (size_t)dofs_per_element(&model->regions[FACES].elements) * (size_t)model->problem->components;
#pragma omp parallel for schedule(static)
  for (int32_t k = 0; k < count; k++) integrate_on_face(model, &bases, values, faces[k], &integrals[k * width]);
}
