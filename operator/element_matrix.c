#include "operator/element_matrix.h"

/* The loops run over all eight corners, so that they vectorize; those that the element lacks have zeros. */
static void add_point(const Material *material, const MappedPoint *point, const Table *table, int dim, const int at[3],
                      double matrix[restrict MAX_CORNERS][MAX_CORNERS]) {
  double tensor[SYMMETRIC_ENTRIES], metric[SYMMETRIC_ENTRIES], value[3][2] = {{0}}, slope[3][2] = {{0}};
  const double reaction = point->volume * property_at(material, REACTION, point->x);
  conductivity_at(material, point->x, tensor);
  pull_back(point, tensor, point->volume, metric);
  for (int d = 0; d < 3; d++) {
    value[d][0] = 1;
    if (d < dim) memcpy(value[d], table->value[at[d]], sizeof value[d]);
    if (d < dim) memcpy(slope[d], table->derivative[at[d]], sizeof slope[d]);
  }
  double values[MAX_CORNERS], gradients[3][MAX_CORNERS];
  UNROLLED_FOR (i, MAX_CORNERS) {
    const int x = i & 1, y = i >> 1 & 1, z = i >> 2;
    values[i] = value[0][x] * value[1][y] * value[2][z];
    gradients[0][i] = slope[0][x] * value[1][y] * value[2][z];
    gradients[1][i] = value[0][x] * slope[1][y] * value[2][z];
    gradients[2][i] = value[0][x] * value[1][y] * slope[2][z];
  }
  UNROLLED_FOR (i, MAX_CORNERS) {
    double flux[3];
    apply_symmetric(metric, (double[]){gradients[0][i], gradients[1][i], gradients[2][i]}, flux);
    for (int j = 0; j <= (i | 1); j++)
      matrix[i][j] += reaction * values[i] * values[j] + flux[0] * gradients[0][j] + flux[1] * gradients[1][j] +
                      flux[2] * gradients[2][j];
  }
}

void element_matrix(const Region *region, const Basis *basis, int32_t element,
                    double matrix[MAX_CORNERS][MAX_CORNERS]) {
  const Elements *elements = &region->elements;
  const Material *material = &region->materials[elements->materials[element]];
  const int dim = elements->dim, points = basis->rule.count;
  memset(matrix, 0, sizeof(double[MAX_CORNERS][MAX_CORNERS]));
  for (int line = 0; line < lines_per_element(elements, points); line++) {
    MappedLine mapped;
    map_line(elements, basis, element, line, &mapped);
    for (int q = 0; q < points; q++) {
      MappedPoint point = map_point(&mapped, q);
      move_off_border(elements, element, material, &basis->rule, point.x);
      add_point(material, &point, &basis->field, dim, (int[]){q, line % points, line / points}, matrix);
    }
  }
  for (int i = 0; i < 1 << dim; i++)
    for (int j = 0; j < i; j++) matrix[j][i] = matrix[i][j];
  const unsigned mask = mask_of(elements, element);
  for (int i = 0; mask && i < 1 << dim; i++) resolve_hanging(halving_of_degree(1), mask, dim, true, 1, matrix[i]);
  for (int j = 0; mask && j < 1 << dim; j++)
    resolve_hanging(halving_of_degree(1), mask, dim, true, MAX_CORNERS, (double *)matrix + j);
}
