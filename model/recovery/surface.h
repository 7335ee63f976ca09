/* What the recovery learns from the fluxes that are prescribed on the boundary. */
#pragma once
#include "model/recovery/raw_fluxes.h"

/* A bit for each component whose flux is prescribed on the face. It is 0 if the node is not on the face. */
PORTABLE_INLINE unsigned loaded_components(const RecoveryArgs *args, int32_t cell, int face, const int at[3]) {
  const CellType type = type_of(&args->cells);
  if (!steps_are_on_face(type, args->cells.degree, face, at)) return 0;
  return args->conditions[(size_t)cell * face_count(type) + face].loaded;
}

/* Turns the normal to that of the deformed face, and returns the growth of its area. */
PORTABLE_CALLED double follow_face(const RecoveryArgs *args, int32_t cell, int i, const int at[3],
                                   const RecoveryNode *node, double normal[3]) {
  double gradient[3][3] = {{0}}, area[3];
  gradient_at_node(args, true, i, at, node, gradient);
  complete_gradient(&args->cells, cell, node->x, node->value[0], gradient);
  deformed_area(gradient, normal, area);
  const double growth = sqrt(dot_product(area, area));
  UNROLLED_FOR (c, 3) normal[c] = area[c] / growth;
  return growth;
}

/* The prescribed flux through a face at node i, less the raw one. It is 0 in a component that is fixed. */
PORTABLE_CALLED void find_misfit(const RecoveryArgs *args, bool is_vector, int32_t cell, int face, int i,
                                 const int at[3], const RecoveryNode *node, double normal[3], double misfit[3]) {
  const Elements *cells = &args->cells;
  const FaceCondition condition = args->conditions[(size_t)cell * face_count(type_of(cells)) + face];
  const Material *material = &args->boundary_materials[condition.material];
  MappedPoint point;
  face_conormal(type_of(cells), face, node->inverse, normal);
  const double scale = 1 / sqrt(dot_product(normal, normal));
  UNROLLED_FOR (c, 3) point.x[c] = node->x[c], point.normal[c] = normal[c] *= scale, misfit[c] = 0;
  move_off_border(cells, cell, material, &args->basis->rule, point.x);
  const double growth =
      args->materials[cells->materials[cell]].is_large ? follow_face(args, cell, i, at, node, normal) : 1;
  KEEP_ROLLED for (int c = 0; c < components_of(cells); c++) {
    if (!(condition.loaded >> c & 1)) continue;
    misfit[c] = inflow_at(material, c, &point, node->value);
    if (has_follower_pressure(material))
      misfit[c] -= property_at(material, PRESSURE, point.x) * (growth * normal[c] - point.normal[c]);
    misfit[c] /= growth;
    UNROLLED_FOR (a, 3) misfit[c] -= node->raw[is_vector ? symmetric_index(c, a) : a] * normal[a];
  }
}

/* A node on the surface may belong to just one simplex. If that is nearly flat, its slope across the surface is poor,
 * and no neighbor outweighs it. So where the whole traction is prescribed, that slope is fitted to the traction. The
 * stress then depends only on how the surface itself stretches. */
PORTABLE_INLINE bool is_fitted(const Elements *cells, unsigned loaded) {
  return cells->is_simplex && cells->is_vector && loaded == (1u << cells->dim) - 1;
}

/* Returns whether it has changed the raw stress. */
PORTABLE_CALLED bool fit_to_traction(const RecoveryArgs *args, int32_t cell, int face, int i, const int at[3],
                                     RecoveryNode *node) {
  const Response response = response_at_node(args, cell, node);
  double normal[3], misfit[3], stresses[3][3][3], tractions[3][3], slopes[3];
  find_misfit(args, true, cell, face, i, at, node, normal, misfit);
  KEEP_ROLLED for (int c = 0; c < 3; c++) { /* the response to a slope of 1 in component c */
    double gradient[3][3] = {{0}};
    UNROLLED_FOR (d, 3) gradient[c][d] = normal[d];
    linear_flux(&response, gradient, stresses[c]);
    UNROLLED_FOR (a, 3) tractions[c][a] = dot_product(stresses[c][a], normal);
  }
  UNROLLED_FOR (c, 3)
    slopes[c] = triple_product(misfit, tractions[(c + 1) % 3], tractions[(c + 2) % 3]) /
                triple_product(tractions[0], tractions[1], tractions[2]);
  if (!isfinite(slopes[0] + slopes[1] + slopes[2])) return false;
  UNROLLED_FOR (b, 3)
    UNROLLED_FOR (a, b + 1)
      UNROLLED_FOR (c, 3) node->raw[symmetric_index(a, b)] += slopes[c] * stresses[c][a][b];
  return true;
}

/* The fit takes the stiffness of the unstrained material, which is then far from the true one. */
PORTABLE_INLINE bool has_yielded_or_stretched(const RecoveryArgs *args, int32_t cell, int i, const RecoveryNode *node) {
  const Material *material = &args->materials[args->cells.materials[cell]];
  double square = 0;
  if (!needs_tangent(material)) return false;
  UNROLLED_FOR (k, SYMMETRIC_ENTRIES) square += node->raw[k] * node->raw[k];
  return plastic_strain_at_node(args, cell, i, EQUIVALENT_STRAIN) != 0 ||
         sqrt(square) > 0.1 * property_at(material, MODULUS, node->x);
}

/* In a node's mean, the fitted stresses outweigh those of the cells that only touch the surface. */
PORTABLE_CALLED void fit_surface_nodes(const RecoveryArgs *args, int32_t cell, RecoveryNode *nodes) {
  const Elements *cells = &args->cells;
  for (int i = 0, at[3] = {0}; i < dofs_per_element(cells); i++, next_node(type_of(cells), cells->degree, at)) {
    bool is_changed = false;
    if (has_yielded_or_stretched(args, cell, i, &nodes[i])) continue;
    for (int face = 0; face < face_count(type_of(cells)) && nodes[i].weight > 0; face++)
      if (is_fitted(cells, loaded_components(args, cell, face, at)))
        is_changed |= fit_to_traction(args, cell, face, i, at, &nodes[i]);
    if (is_changed) nodes[i].weight *= 1e9;
  }
}
