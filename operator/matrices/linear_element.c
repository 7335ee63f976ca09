/* The loops run over all eight corners, so that they vectorize. The functions of corners that the element lacks are
 * zero. */
#include "operator/matrices/linear_element.h"
#include "operator/laws/law.h"

typedef struct {
  double values[MAX_CORNERS], gradients[3][MAX_CORNERS]; /* along the reference directions */
} CornerFunctions;

static CornerFunctions functions_on_simplex(int dim, const double at[3]) {
  const CellType type = cell_type(dim, true);
  CornerFunctions functions = {{0}, {{0}}};
  for (int i = 0; i <= dim; i++) {
    functions.values[i] = corner_function(type, i, at);
    for (int d = 0; d < dim; d++) functions.gradients[d][i] = -face_direction(type, i, d);
  }
  return functions;
}

static CornerFunctions functions_on_cube(const Table *table, int dim, const int at[3]) {
  double value[3][2] = {{0}}, slope[3][2] = {{0}};
  for (int d = 0; d < 3; d++) {
    value[d][0] = 1;
    if (d < dim) memcpy(value[d], table->value[at[d]], sizeof value[d]);
    if (d < dim) memcpy(slope[d], table->derivative[at[d]], sizeof slope[d]);
  }
  CornerFunctions functions;
  UNROLLED_FOR (i, MAX_CORNERS) {
    const int x = i & 1, y = i >> 1 & 1, z = i >> 2;
    functions.values[i] = value[0][x] * value[1][y] * value[2][z];
    functions.gradients[0][i] = slope[0][x] * value[1][y] * value[2][z];
    functions.gradients[1][i] = value[0][x] * slope[1][y] * value[2][z];
    functions.gradients[2][i] = value[0][x] * value[1][y] * slope[2][z];
  }
  return functions;
}

/* This function and the next fill at least the lower triangle. */
static void add_scalar_form(const Material *material, const MappedPoint *point, const CornerFunctions *functions,
                            double *restrict matrix) {
  const double reaction = point->volume * reaction_at(material, point->x);
  const double *values = functions->values, (*gradients)[MAX_CORNERS] = functions->gradients;
  double tensor[SYMMETRIC_ENTRIES], metric[SYMMETRIC_ENTRIES];
  conductivity_at(material, point->x, tensor);
  pull_back(point, tensor, point->volume, metric);
  UNROLLED_FOR (i, MAX_CORNERS) {
    double flux[3];
    fourier_flux(metric, (double[]){gradients[0][i], gradients[1][i], gradients[2][i]}, flux);
    for (int j = 0; j <= (i | 1); j++)
      matrix[i * MAX_CORNERS + j] += reaction * values[i] * values[j] + flux[0] * gradients[0][j] +
                                     flux[1] * gradients[1][j] + flux[2] * gradients[2][j];
  }
}

/* Column (j, d) is the flux of basis function j in component d, tested with the gradients of the others. */
PORTABLE_INLINE void add_coupled_form(const Material *material, const MappedPoint *point,
                                      const CornerFunctions *functions, CellType type, double *restrict matrix) {
  const int dim = type.dim, corners = corner_count(type);
  const Response response = linear_response_at(material, point->x);
  double in_space[MAX_CORNERS][3] = {{0}};
  for (int i = 0; i < corners; i++)
    for (int a = 0; a < dim; a++)
      for (int c = 0; c < dim; c++) in_space[i][c] += point->inverse[a][c] * functions->gradients[a][i];
  for (int j = 0; j < corners; j++)
    UNROLLED_FOR (d, 3) {
      if (d >= dim) break;
      double gradient[3][3] = {{0}}, flux[3][3] = {{0}};
      UNROLLED_FOR (a, 3) gradient[d][a] = point->volume * in_space[j][a];
      linear_flux(&response, gradient, flux);
      for (int i = j; i < corners; i++)
        UNROLLED_FOR (c, 3)
          if (c < dim)
            matrix[(i * dim + c) * PetscMax(MAX_CORNERS, corners * dim) + j * dim + d] +=
                dot_product(flux[c], in_space[i]);
    }
}

void linear_element_matrix(const Region *region, const Basis *basis, int32_t element, double *matrix) {
  const Elements *elements = &region->elements;
  const Material *material = &region->materials[elements->materials[element]];
  const int dim = elements->dim, points = basis->per_line, components = components_of(elements);
  const int size = components * corners_per_element(elements), width = PetscMax(MAX_CORNERS, size);

  /* The integrand is then the same at all points, whose weights are equal. */
  const bool is_uniform = elements->is_simplex && elements->shapes[element] != SHAPE_CURVED &&
                          !stiffness_varies(material) && !has_reaction(material) && !elements->is_axisymmetric;
  for (int line = 0; line < (is_uniform ? 1 : basis->lines); line++) {
    MappedLine mapped;
    map_line(elements, basis, element, line, &mapped);
    for (int q = 0; q < points; q++) {
      MappedPoint point = map_point(&mapped, q);
      if (is_uniform) point.volume *= basis->lines;
      move_off_border(elements, element, material, &basis->rule, point.x);
      const CornerFunctions functions =
          elements->is_simplex ? functions_on_simplex(dim, basis->listed.at[line])
                               : functions_on_cube(&basis->field, dim, (int[]){q, line % points, line / points});
      if (elements->is_vector && dim == 3 && !elements->is_simplex) /* the dearest case gets code of its own */
        add_coupled_form(material, &point, &functions, cell_type(3, false), matrix);
      else if (elements->is_vector)
        add_coupled_form(material, &point, &functions, type_of(elements), matrix);
      else
        add_scalar_form(material, &point, &functions, matrix);
    }
  }
  for (int i = 0; i < size; i++)
    for (int j = 0; j < i; j++) matrix[j * width + i] = matrix[i * width + j];
  const unsigned mask = mask_of(elements, element);
  for (int side = 0; mask && side < 2; side++) {
    const int along = side ? width : 1, across = side ? 1 : width;
    for (int k = 0; k < size * components; k++)
      resolve_hanging(halving_of_degree(1), mask, dim, true, components * along,
                      &matrix[k / components * across + k % components * along]);
  }
}
