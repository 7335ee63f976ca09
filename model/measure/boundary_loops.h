/* The loop body that integrates over one boundary face. */
#pragma once
#include "device/loop.h"
#include "operator/geometry/line_values.h"
#include "operator/laws/nonlinear.h"

typedef struct {
  double area, integral[3];
  double inflow[3]; /* the heat into the body, or the force on it */
} FaceSums;

typedef struct {
  Elements faces; /* with their DoFs */
  const Material *materials;
  const Basis *bases; /* an accurate one, and the operator's */
  Halving halving;
  const double *shares;             /* [face][node][component]: of that DoF's reaction */
  const double *values, *reactions; /* without them, only the areas count */
  FaceSums *sums;
} FaceIntegralArgs;

/* The loads take the operator's rule, so that the inflows are those of the discrete equations, and balance. */
PORTABLE void integrate_face(const FaceIntegralArgs *args, size_t item) {
  const Elements *faces = &args->faces;
  const int32_t face = (int32_t)item;
  const Material *material = &args->materials[faces->materials[face]];
  const int nodes = dofs_per_element(faces), components = args->values ? components_of(faces) : 0;
  double nodal[3][MAX_NODES * MAX_NODES];
  FaceSums sums = {0, {0}, {0}};
  for (int c = 0; c < components; c++) {
    for (int node = 0; node < nodes; node++) {
      const size_t slot = item * nodes + node, entry = (size_t)faces->dofs[slot] * components + c;
      nodal[c][node] = args->values[entry];
      sums.inflow[c] += args->shares[slot * components + c] * args->reactions[entry];
    }
    resolve_hanging(&args->halving, mask_of(faces, face), faces->dim, false, 1, nodal[c]);
  }
  for (const Basis *basis = args->bases; basis < args->bases + (components ? 2 : 1); basis++)
    for (int line = 0; line < basis->lines; line++) {
      MappedLine mapped;
      double on_line[3][MAX_POINTS];
      map_line(faces, basis, face, line, &mapped);
      for (int c = 0; c < components; c++) values_on_line(faces, basis, line, nodal[c], on_line[c]);
      for (int q = 0; q < basis->per_line; q++) {
        MappedPoint point = map_point(&mapped, q);
        if (basis == args->bases) sums.area += point.volume;
        move_off_border(faces, face, material, &basis->rule, point.x);
        double value[3] = {0};
        for (int c = 0; c < components; c++) value[c] = on_line[c][q];
        for (int c = 0; c < components; c++) {
          if (basis == args->bases)
            sums.integral[c] += point.volume * value[c];
          else
            sums.inflow[c] += point.volume * inflow_at(material, c, &point, value);
        }
      }
    }
  args->sums[item] = sums;
}
DECLARE_LOOP(integrate_face);
