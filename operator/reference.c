#include "operator/reference.h"
#include "ghost/exchange.h"
#include "operator/geometry/shape_functions.h"
#include "operator/laws/law.h"

/* The functions of the field and of the shape at point q. Returns its weight. */
static double tabulate(const Elements *elements, const Basis *basis, int q, ShapeFunctions *field,
                       ShapeFunctions *shape) {
  shape_functions_at(elements, basis, elements->degree, q, field);
  shape_functions_at(elements, basis, elements->nodes ? elements->curved_degree : 1, q, shape);
  if (elements->is_simplex) return basis->listed.weights[q];
  double weight = 1;
  for (int d = 0, rest = q; d < elements->dim; d++, rest /= basis->rule.count)
    weight *= basis->rule.weights[rest % basis->rule.count];
  return weight;
}

typedef struct {
  MappedPoint point;
  Response response;
  double reaction, hoop;
  const Material *material;
} PointForm;

/* If the mesh has the nodes of curved elements, every element uses them. A wrongly classified shape then shows in a
 * test. */
static PointForm form_at(const Region *region, int32_t element, const Rule *rule, const ShapeFunctions *shape,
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
  point.volume = weight * fabs(point.determinant) * revolution_at(elements->is_axisymmetric, point.x);
  return (PointForm){point, linear_response_at(material, point.x), reaction_at(material, point.x),
                     hoop_factor_at(material, point.x), material};
}

/* A field at one point, with its gradient in space. */
typedef struct {
  double value[3], gradient[3][3];
} State;

static void add_function(const PointForm *form, const ShapeFunctions *field, int i, int component, double factor,
                         State *state) {
  state->value[component] += factor * field->value[i];
  if (component == 0) state->gradient[2][2] += factor * field->value[i] * form->hoop;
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
    for (int d = 0; d < 3 && form->material->has_springs; d++)
      weighed.value[c] += form->point.volume * normal_spring_at(form->material, &form->point, c, d) * state->value[d];
    for (int d = 0; d < 3; d++)
      weighed.gradient[c][d] = form->point.volume * dot_product(flux[c], form->point.inverse[d]);
  }
  weighed.value[0] += form->point.volume * flux[2][2] * form->hoop;
  return weighed;
}

/* The functions of the DoFs that an element names: its own, unless some of its nodes hang. */
static const ShapeFunctions *constrain(const Elements *elements, int32_t element, const ShapeFunctions *own,
                                       ShapeFunctions *storage) {
  if (!mask_of(elements, element)) return own;
  storage->count = own->count;
  memcpy(storage->value, own->value, own->count * sizeof *own->value);
  memcpy(storage->gradient, own->gradient, own->count * sizeof *own->gradient);
  constrain_shape_functions(elements, element, storage);
  return storage;
}

/* Adds the region's part of the product with src to dst, or its part of the diagonal if src is NULL. */
static void add_region(const ReferenceOperator *op, const Region *region, const double *src, double *dst) {
  const Elements *elements = &region->elements;
  const Basis basis = basis_of(elements, quadrature_rule(op->quadrature, elements->degree));
  const int components = components_of(elements);
  ShapeFunctions own, storage, shape;
  for (int q = 0; q < point_count(&basis); q++) {
    const double weight = tabulate(elements, &basis, q, &own, &shape);
    for (int32_t element = 0; element < elements->count; element++) {
      const ShapeFunctions *field = constrain(elements, element, &own, &storage);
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
