#include "operator/reference.h"
#include "ghost/exchange.h"
#include "operator/laws/law.h"

enum { MAX_ELEMENT_NODES = MAX_NODES * MAX_NODES * MAX_NODES };

/* One row of the dense matrices: every basis function's value and reference gradient at one point. */
typedef struct {
  int count;
  double value[MAX_ELEMENT_NODES], gradient[MAX_ELEMENT_NODES][3];
} Functions;

static void tabulate_simplex(CellType type, int degree, const double at[3], Functions *functions) {
  SimplexFactors factors;
  simplex_factors(type.dim, degree, at, &factors);
  functions->count = node_count(type, degree);
  for (int i = 0, steps[3] = {0}; i < functions->count; i++, next_node(type, degree, steps))
    functions->value[i] = simplex_function(&factors, steps, functions->gradient[i]);
}

static void tabulate_cube(const Table *table, int dim, const int at[3], Functions *functions) {
  functions->count = integer_power(table->nodes, dim);
  for (int i = 0; i < functions->count; i++) {
    double value[3] = {1, 1, 1}, slope[3] = {0, 0, 0};
    for (int d = 0, rest = i; d < dim; d++, rest /= table->nodes) {
      value[d] = table->value[at[d]][rest % table->nodes];
      slope[d] = table->derivative[at[d]][rest % table->nodes];
    }
    functions->value[i] = value[0] * value[1] * value[2];
    for (int d = 0; d < 3; d++) functions->gradient[i][d] = slope[d] * value[(d + 1) % 3] * value[(d + 2) % 3];
  }
}

/* The functions of the field and of the shape at point q. Returns its weight. */
static double tabulate(const Elements *elements, const Basis *basis, int q, Functions *field, Functions *shape) {
  if (elements->is_simplex) {
    tabulate_simplex(type_of(elements), elements->degree, basis->listed.at[q], field);
    tabulate_simplex(type_of(elements), elements->nodes ? elements->curved_degree : 1, basis->listed.at[q], shape);
    return basis->listed.weights[q];
  }
  const int n = basis->rule.count, at[3] = {q % n, q / n % n, q / n / n};
  double weight = 1;
  for (int d = 0; d < elements->dim; d++) weight *= basis->rule.weights[at[d]];
  tabulate_cube(&basis->field, elements->dim, at, field);
  tabulate_cube(elements->nodes ? &basis->curved : &basis->straight, elements->dim, at, shape);
  return weight;
}

typedef struct {
  MappedPoint point;
  Response response;
  double reaction;
} PointForm;

/* If the mesh has the nodes of curved elements, every element uses them. A wrongly classified shape then shows in a
 * test. */
static PointForm form_at(const Region *region, int32_t element, const Rule *rule, const Functions *shape,
                         double weight) {
  const Elements *elements = &region->elements;
  const double *nodes = (elements->nodes ? elements->nodes : elements->corners) + (size_t)3 * element * shape->count;
  MappedPoint point = {.x = {nodes[0], nodes[1], nodes[2]}};
  double tangents[3][3] = {{0}};
  for (int i = 0; i < shape->count; i++)
    for (int c = 0; c < 3; c++) {
      point.x[c] += shape->value[i] * (nodes[3 * i + c] - nodes[c]);
      for (int d = 0; d < 3; d++) tangents[d][c] += shape->gradient[i][d] * (nodes[3 * i + c] - nodes[c]);
    }
  invert_tangents(elements->dim, elements->space_dim, tangents, &point);
  const Material *material = &region->materials[elements->materials[element]];
  move_off_border(elements, element, material, rule, point.x);
  point.volume = weight * fabs(point.determinant);
  return (PointForm){point, linear_response_at(material, point.x), reaction_at(material, point.x)};
}

/* A field at one point, with its gradient in space. */
typedef struct {
  double value[3], gradient[3][3];
} State;

static void add_function(const PointForm *form, const Functions *field, int i, int component, double factor,
                         State *state) {
  state->value[component] += factor * field->value[i];
  for (int d = 0; d < 3; d++)
    for (int c = 0; c < 3; c++)
      state->gradient[component][c] += factor * field->gradient[i][d] * form->point.inverse[d][c];
}

/* Returns the factors of a test function's value and of its reference gradient, with the quadrature weight included. */
static State weigh(const PointForm *form, const State *state) {
  State weighed = {{0}, {{0}}};
  double flux[3][3] = {{0}};
  linear_flux(&form->response, state->gradient, flux);
  for (int c = 0; c < 3; c++) {
    weighed.value[c] = form->point.volume * form->reaction * state->value[c];
    for (int d = 0; d < 3; d++)
      weighed.gradient[c][d] = form->point.volume * dot_product(flux[c], form->point.inverse[d]);
  }
  return weighed;
}

/* The functions of the DoFs that an element names: its own, unless some of its nodes hang. */
static const Functions *constrain(const Elements *elements, int32_t element, const Functions *own, Functions *storage) {
  const unsigned mask = mask_of(elements, element);
  if (!mask) return own;
  const Halving *halving = halving_of_degree(elements->degree);
  storage->count = own->count;
  memcpy(storage->value, own->value, own->count * sizeof *own->value);
  memcpy(storage->gradient, own->gradient, own->count * sizeof *own->gradient);
  resolve_hanging(halving, mask, elements->dim, true, 1, storage->value);
  for (int d = 0; d < 3; d++) resolve_hanging(halving, mask, elements->dim, true, 3, (double *)storage->gradient + d);
  return storage;
}

/* Adds the region's part of the product with src to dst, or its part of the diagonal if src is NULL. */
static void add_region(const ReferenceOperator *op, const Region *region, const double *src, double *dst) {
  const Elements *elements = &region->elements;
  const Basis basis = basis_of(elements, quadrature_rule(op->quadrature, elements->degree));
  const int components = components_of(elements);
  Functions own, storage, shape;
  for (int q = 0; q < point_count(&basis); q++) {
    const double weight = tabulate(elements, &basis, q, &own, &shape);
    for (int32_t element = 0; element < elements->count; element++) {
      const Functions *field = constrain(elements, element, &own, &storage);
      const int32_t *dofs = &elements->dofs[(size_t)element * field->count];
      const PointForm form = form_at(region, element, &basis.rule, &shape, weight);
      State state = {{0}, {{0}}};
      for (int j = 0; src && j < field->count; j++)
        for (int c = 0, entry = dofs[j] * components; c < components; c++, entry++)
          add_function(&form, field, j, c, op->constrained[entry] ? 0 : src[entry], &state);
      State weighed = weigh(&form, &state);
      for (int i = 0; i < field->count; i++)
        for (int c = 0; c < components; c++) {
          if (!src) {
            State own_state = {{0}, {{0}}};
            add_function(&form, field, i, c, 1, &own_state);
            weighed = weigh(&form, &own_state);
          }
          dst[dofs[i] * components + c] +=
              weighed.value[c] * field->value[i] + dot_product(weighed.gradient[c], field->gradient[i]);
        }
    }
  }
}

static PetscErrorCode evaluate(const ReferenceOperator *op, const double *src, GhostedVector *dst) {
  PetscFunctionBeginUser;
  PetscCall(vector_zero(dst));
  for (int r = 0; r < op->region_count; r++) add_region(op, &op->regions[r], src, dst->values);
  PetscCall(compress_sums(dst));
  for (int32_t i = 0; i < dst->layout->pattern.owned_count; i++)
    if (op->constrained[i]) dst->values[i] = src ? src[i] : 1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode reference_apply(const ReferenceOperator *op, GhostedVector *src, GhostedVector *dst) {
  PetscFunctionBeginUser;
  PetscCall(update_ghosts(src));
  PetscCall(evaluate(op, src->values, dst));
  PetscCall(zero_out_ghosts(src));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode reference_diagonal(const ReferenceOperator *op, GhostedVector *diagonal) {
  return evaluate(op, NULL, diagonal);
}
