/* The loop bodies that turn shapes and materials into a kernel's data. */
#pragma once
#include "device/loop.h"
#include "operator/geometry/state.h"
#include "operator/kernels/args.h"
#include "operator/laws/law.h"

typedef struct {
  Device arrangement; /* of the BatchLayout. Simplices have the host's everywhere, since a thread takes a whole cell */
  Precision precision;
  Elements elements;
  const Material *materials;
  const Basis *basis;
  Form form; /* for the coupled kernel, the form of its geometry */
  int cells_per_batch;
  const int32_t *slots;
  void *constants, *stiffness, *mass, *parameters, *hoop;
  ElementStates states;
} CoefficientArgs;

/* An idle slot gets the data of its batch's first element. The kernel then multiplies the slot's zeros by finite
 * numbers, and makes no NaN. */
PORTABLE int32_t element_in_slot(const CoefficientArgs *args, size_t slot) {
  return args->slots[slot] >= 0 ? args->slots[slot] : args->slots[slot - slot % args->cells_per_batch];
}

PORTABLE void store_item(const CoefficientArgs *args, void *data, int lines, int items, size_t slot, int line, int item,
                         double value) {
  const BatchLayout layout = {args->arrangement, args->cells_per_batch, lines, items};
  const int offset = offset_in_batch(layout, (int)(slot % layout.cells), line, item);
  store_entry(args->precision, data, slot / layout.cells * batch_size(layout) + offset, value);
}

/* One line of points of one slot, and where its data lie. A loop that runs often finds that once for the line. */
typedef struct {
  size_t slot, batch_points; /* the points of the batches before its own */
  int line, cell, lines, points;
  int stride; /* from one number of a point to the next */
  bool is_on_gpu;
} SlotLine;

/* Items that follow each other store their numbers next to each other. */
PORTABLE_INLINE SlotLine line_of_item(const CoefficientArgs *args, size_t item) {
  const int lines = args->basis->lines, cells = args->cells_per_batch, in_batch = (int)(item % (size_t)(lines * cells));
  const size_t batch = item / (size_t)(lines * cells);
  SlotLine own;
  own.is_on_gpu = args->arrangement == ON_GPU;
  own.cell = own.is_on_gpu ? in_batch / lines : in_batch % cells;
  own.line = own.is_on_gpu ? in_batch % lines : in_batch / cells;
  own.slot = batch * cells + own.cell;
  own.lines = lines, own.points = args->basis->per_line;
  own.batch_points = batch * cells * lines * own.points;
  own.stride = own.is_on_gpu ? cells * lines : cells;
  return own;
}

/* Where the first of `count` numbers at point q is stored, as offset_in_batch has it. */
PORTABLE_INLINE size_t place_of_point(const SlotLine *own, int q, int count) {
  const int first =
      own->is_on_gpu ? own->cell * own->lines + own->line : own->line * own->points * count * own->stride + own->cell;
  return own->batch_points * count + first + q * count * own->stride;
}

/* Computes the coefficients of the cell's map, with the conductivity merged into them. If tensor = L L^T, conduction
 * is isotropic in the coordinates L^-1 x, so the corners are transformed to those. */
PORTABLE void trilinear_constants(const Elements *elements, int32_t element, const double tensor[SYMMETRIC_ENTRIES],
                                  double *constants) {
  const int dim = elements->dim;
  const double *corners = shape_nodes(elements, element);
  double lower[3][3] = {{1}}, terms[8][3] = {{0}}, stretch = elements->orientation;
  cholesky(dim, tensor, lower);
  for (int k = 0; k < 1 << dim; k++)
    for (int c = 0; c < dim; c++) {
      terms[k][c] = (corners[3 * k + c] - corners[c]) * lower[0][0];
      for (int b = 0; b < c; b++) terms[k][c] -= lower[c][b] * terms[k][b];
      terms[k][c] /= lower[c][c];
    }
  for (int c = 0; c < dim; c++) {
    stretch *= lower[c][c] / lower[0][0];
    for (int d = 0; d < dim; d++)
      for (int k = 0; k < 1 << dim; k++)
        if (k >> d & 1) terms[k][c] -= terms[k ^ 1 << d][c];
    for (int k = 1; k < 1 << dim; k++) constants[map_constant(dim, k, c)] = terms[k][c];
  }
  /* The kernel multiplies up to four lengths, which could underflow in FP32. So the cell is scaled to about unit
   * size, and the two factors make up for that. */
  double size = 0;
  for (int c = 0; c < dim; c++) size += fabs(terms[1][c]);
  const int exponent = size > 0 ? ilogb(size) : 0;
  for (int k = FIRST_MAP_CONSTANT; k < CONSTANTS_PER_CELL(FORM_TRILINEAR, dim); k++)
    constants[k] = ldexp(constants[k], -exponent);
  constants[MASS_CONSTANT] *= ldexp(stretch, dim * exponent);
  constants[FIRST_STIFFNESS_CONSTANT] = tensor[0] * ldexp(stretch, (dim - 2) * exponent);
}

PORTABLE void coupled_constants(const CoefficientArgs *args, int32_t element, const Material *material,
                                const MappedPoint *point, double *constants) {
  const int dim = args->elements.dim;
  const double identity[SYMMETRIC_ENTRIES] = {1, 0, 1, 0, 0, 1};
  double parameters[MAX_LAW_PARAMETERS] = {0};
  const bool holds_law = !args->parameters && !material->is_orthotropic;
  if (holds_law) law_parameters_at(material, point->x, parameters);
  constants[FIRST_STIFFNESS_CONSTANT] = 1;
  if (args->form == FORM_TRILINEAR) trilinear_constants(&args->elements, element, identity, constants);
  for (int k = 0; args->form == FORM_AFFINE && k < dim * dim; k++)
    constants[FIRST_MAP_CONSTANT + k] = point->inverse[k / dim][k % dim] * sqrt(fabs(point->determinant));
  const double scale = constants[FIRST_STIFFNESS_CONSTANT];
  for (int k = 0; k < PARAMETER_COUNT; k++) constants[k] = holds_law ? scale * parameters[k] : scale;
}

PORTABLE void scalar_constants(const CoefficientArgs *args, int32_t element, const Material *material,
                               const MappedPoint *point, double *constants) {
  double tensor[SYMMETRIC_ENTRIES] = {1, 0, 1, 0, 0, 1}, metric[SYMMETRIC_ENTRIES];
  if (!args->stiffness) conductivity_at(material, point->x, tensor);
  constants[MASS_CONSTANT] = args->mass ? 0 : reaction_at(material, point->x);
  if (args->form == FORM_TRILINEAR) {
    trilinear_constants(&args->elements, element, tensor, constants);
    return;
  }
  pull_back(point, tensor, fabs(point->determinant), metric);
  constants[MASS_CONSTANT] *= fabs(point->determinant);
  for (int k = 0; k < CONSTANTS_PER_CELL(args->form, args->elements.dim) - 1; k++)
    constants[FIRST_STIFFNESS_CONSTANT + k] = metric[args->form == FORM_KRONECKER ? symmetric_index(k, k) : k];
}

PORTABLE int constant_count(const Elements *elements, Form form) {
  const Form of_kernel = elements->is_vector ? FORM_COUPLED : form;
  return CONSTANTS_IN_USE(of_kernel, form, elements->dim);
}

/* One item for each slot. A coefficient that varies in the cell counts as 1 here, since the data at the points hold
 * it. */
PORTABLE void evaluate_cell_constants(const CoefficientArgs *args, size_t slot) {
  const int32_t element = element_in_slot(args, slot);
  const Material *material = &args->materials[args->elements.materials[element]];
  const MappedPoint point = map_element_point(&args->elements, args->basis, element, 0);
  const int count = constant_count(&args->elements, args->form);
  double constants[CONSTANTS_PER_CELL(FORM_TRILINEAR, 3)] = {0};
  if (args->elements.is_vector)
    coupled_constants(args, element, material, &point, constants);
  else
    scalar_constants(args, element, material, &point, constants);
  for (int k = 0; k < count; k++) store_item(args, args->constants, 1, count, slot, 0, k, constants[k]);
}
DECLARE_LOOP(evaluate_cell_constants);

PORTABLE int parameter_count(bool is_orthotropic) {
  return is_orthotropic ? (int)ORTHOTROPIC_COUNT : (int)PARAMETER_COUNT;
}

/* How many numbers the stiffness array holds at each point. */
PORTABLE int stiffness_entries(const Elements *elements, Form form) {
  return form != FORM_STORED   ? 1
         : elements->is_vector ? elements->dim * elements->dim
                               : symmetric_entries(elements->dim);
}

PORTABLE void stiffness_at(const CoefficientArgs *args, const Material *material, const MappedPoint *point,
                           double weight, double *data) {
  const int dim = args->elements.dim;
  if (args->elements.is_vector) {
    for (int k = 0; k < dim * dim; k++) data[k] = point->inverse[k / dim][k % dim] * sqrt(point->volume);
    return;
  }
  double tensor[SYMMETRIC_ENTRIES];
  conductivity_at(material, point->x, tensor);
  data[0] = tensor[0] * weight;
  if (args->form == FORM_STORED) pull_back(point, tensor, point->volume, data);
}

/* One item for each line of each slot. */
PORTABLE void evaluate_point_data(const CoefficientArgs *args, size_t item) {
  const Rule *rule = &args->basis->rule;
  const int points = args->basis->per_line, lines = args->basis->lines, line = (int)(item % lines);
  const int entries = stiffness_entries(&args->elements, args->form);
  const size_t slot = item / lines;
  const int32_t element = element_in_slot(args, slot);
  const Material *material = &args->materials[args->elements.materials[element]];
  const bool is_affine = is_affine_cube(&args->elements, args->basis, element);
  const bool is_heated = args->states.values && moduli_use_temperature(material);
  MappedLine mapped;
  AffineLine affine;
  MappedPoint point;
  LineStates temperatures;
  if (is_affine) affine = map_affine_line(&args->elements, args->basis, element, line, point.inverse);
  if (!is_affine) map_line(&args->elements, args->basis, element, line, &mapped);
  if (is_heated) states_on_line(&args->elements, args->basis, args->states, element, line, &temperatures);
  for (int q = 0; q < points; q++) {
    if (is_affine) point.volume = map_affine_point(&args->elements, args->basis, &affine, q, point.x);
    if (!is_affine) point = map_point(&mapped, q);
    move_off_border(&args->elements, element, material, rule, point.x);
    if (args->mass)
      store_item(args, args->mass, lines, points, slot, line, q, point.volume * reaction_at(material, point.x));
    if (args->parameters) {
      double parameters[MAX_LAW_PARAMETERS];
      if (is_heated)
        heated_parameters_at(material, point.x, temperatures.values[q], parameters);
      else
        law_parameters_at(material, point.x, parameters);
      for (int k = 0, count = parameter_count(material->is_orthotropic); k < count; k++)
        store_item(args, args->parameters, lines, points * count, slot, line, q * count + k, parameters[k]);
    }
    if (args->hoop)
      store_item(args, args->hoop, lines, points, slot, line, q,
                 sqrt(point.volume) * hoop_factor_at(material, point.x));
    if (!args->stiffness) continue;
    double data[9];
    stiffness_at(args, material, &point, rule->weights[q], data);
    for (int k = 0; k < entries; k++)
      store_item(args, args->stiffness, lines, points * entries, slot, line, q * entries + k, data[k]);
  }
}
DECLARE_LOOP(evaluate_point_data);

/* Sets the listed entries of `to` to those of `from`, or to `value` if `from` is NULL. */
typedef struct {
  const int32_t *entries;
  const double *from;
  double *to;
  double value;
} ConstrainedArgs;

PORTABLE void assign_constrained(const ConstrainedArgs *args, size_t i) {
  args->to[args->entries[i]] = args->from ? args->from[args->entries[i]] : args->value;
}
DECLARE_LOOP(assign_constrained);
