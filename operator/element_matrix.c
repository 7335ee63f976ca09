#include "operator/element_matrix.h"

static void add_point(const Material *material, const MappedPoint *point, const Table *table, int dim, const int at[3],
                      double matrix[MAX_CORNERS][MAX_CORNERS]) {
  double tensor[SYMMETRIC_ENTRIES], metric[SYMMETRIC_ENTRIES], values[MAX_CORNERS], gradients[MAX_CORNERS][3];
  const double reaction = point->volume * property_at(material, REACTION, point->x);
  conductivity_at(material, point->x, tensor);
  pull_back(point, tensor, point->volume, metric);
  for (int i = 0; i < 1 << dim; i++) {
    double value[3] = {1, 1, 1}, slope[3] = {0}, flux[3];
    for (int d = 0; d < dim; d++) {
      value[d] = table->value[at[d]][i >> d & 1];
      slope[d] = table->derivative[at[d]][i >> d & 1];
    }
    values[i] = value[0] * value[1] * value[2];
    for (int d = 0; d < 3; d++) gradients[i][d] = slope[d] * value[(d + 1) % 3] * value[(d + 2) % 3];
    apply_symmetric(metric, gradients[i], flux);
    for (int j = 0; j <= i; j++) matrix[i][j] += reaction * values[i] * values[j] + dot_product(flux, gradients[j]);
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
