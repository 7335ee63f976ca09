/* The cells of a brick are consecutive along the Z curve. Their corners and DoFs show whether such a run of cells
 * forms a brick. */
#include "operator/structured/bricks.h"
#include "device/memory.h"

static void position_on_curve(int dim, int index, int at[3]) {
  at[0] = at[1] = at[2] = 0;
  for (int bit = 0; index >> bit; bit++) at[bit % dim] |= (index >> bit & 1) << bit / dim;
}

static const double *corner_of(const Elements *cells, int32_t cell, int corner) {
  return shape_nodes(cells, cell) + (size_t)3 * corner;
}

static bool fill_a_cube(const Elements *cells, const bool *eligible, int side, int32_t first) {
  const int dim = cells->dim, count = integer_power(side, dim), top = (1 << dim) - 1;
  if (first > cells->count - count || !eligible[first] || !eligible[first + count - 1]) return false;
  const double *lower = corner_of(cells, first, 0), *upper = corner_of(cells, first + count - 1, top);
  for (int k = 0; k < count; k++) {
    if (!eligible[first + k] || cells->materials[first + k] != cells->materials[first]) return false;
    int at[3];
    position_on_curve(dim, k, at);
    for (int end = 0; end < 2; end++)
      for (int d = 0; d < dim; d++) {
        const double expected = lower[d] + (upper[d] - lower[d]) * (at[d] + end) / side;
        if (fabs(corner_of(cells, first + k, end * top)[d] - expected) >
            SHAPE_TOLERANCE * fmax(fabs(lower[d]), fabs(upper[d])))
          return false;
      }
  }
  return true;
}

/* Lists the DoFs of a brick. Returns false if its cells touch without sharing their nodes. */
static bool merge_dofs(const Elements *cells, int side, int32_t first, int32_t *dofs) {
  const int dim = cells->dim, degree = cells->degree, width = side * degree + 1;
  const int32_t *next = &cells->dofs[(size_t)first * dofs_per_element(cells)];
  memset(dofs, -1, (size_t)integer_power(width, dim) * sizeof *dofs);
  for (int cell = 0; cell < integer_power(side, dim); cell++) {
    int at[3];
    position_on_curve(dim, cell, at);
    for (int k = 0; k <= (dim == 3 ? degree : 0); k++)
      for (int j = 0; j <= degree; j++)
        for (int i = 0; i <= degree; i++, next++) {
          int32_t *node = &dofs[((at[2] * degree + k) * width + at[1] * degree + j) * width + at[0] * degree + i];
          if (*node >= 0 && *node != *next) return false;
          *node = *next;
        }
  }
  return true;
}

static void add_brick(const Elements *cells, int32_t first, Bricks *bricks) {
  Elements *elements = &bricks->region.elements;
  const int dim = cells->dim, count = integer_power(bricks->side, dim), corners = 1 << dim;
  const int32_t brick = elements->count++;
  elements->materials[brick] = cells->materials[first];
  for (int k = 0; k < corners; k++) /* on the Z curve, every digit of the cell at corner k is k */
    memcpy(&elements->corners[3 * ((size_t)brick * corners + k)],
           corner_of(cells, first + k * (count - 1) / (corners - 1), k), sizeof(double[3]));
}

static PetscErrorCode find_cubes(const Elements *cells, int side, const bool *eligible, int32_t **firsts,
                                 size_t *found) {
  PetscFunctionBeginUser;
  const int count = integer_power(side, cells->dim);
  bool *starts;
  PetscCall(PetscMalloc1(cells->count, &starts));
  PetscCall(PetscMalloc1(cells->count / count, firsts));
#pragma omp parallel for
  for (int32_t cell = 0; cell < cells->count; cell++)
    starts[cell] = side > 1 && fill_a_cube(cells, eligible, side, cell);
  for (int32_t cell = 0; cell < cells->count; cell += starts[cell] ? count : 1)
    if (starts[cell]) (*firsts)[(*found)++] = cell;
  PetscCall(PetscFree(starts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode bricks_create(const Region *region, bool *chosen, Bricks *bricks) {
  PetscFunctionBeginUser;
  const Elements *cells = &region->elements;
  const int dim = cells->dim;
  const int side = brick_side(cells->degree);
  *bricks = (Bricks){side, {.material_count = region->material_count, .materials = region->materials}};
  Elements *elements = &bricks->region.elements;
  *elements = (Elements){.dim = dim,
                         .space_dim = dim,
                         .degree = side * cells->degree,
                         .curved_degree = 1,
                         .orientation = cells->orientation};
  const int count = integer_power(side, dim), nodes = dofs_per_element(elements);
  size_t capacity = 0;
  int32_t *firsts; /* [brick]: its first cell, or -1 */
  PetscCall(find_cubes(cells, side, chosen, &firsts, &capacity));
  PetscCall(memory_allocate(ON_HOST, capacity, &elements->shapes)); /* zero is SHAPE_BOX */
  PetscCall(memory_allocate(ON_HOST, capacity * sizeof(int32_t), &elements->materials));
  PetscCall(memory_allocate(ON_HOST, capacity * sizeof(double[3]) << dim, &elements->corners));
  PetscCall(memory_allocate(ON_HOST, capacity * nodes * sizeof(int32_t), &elements->dofs));
#pragma omp parallel for
  for (size_t cube = 0; cube < capacity; cube++)
    if (!merge_dofs(cells, side, firsts[cube], &elements->dofs[cube * nodes])) firsts[cube] = -1;
  PetscCall(PetscArrayzero(chosen, cells->count));
  for (size_t cube = 0; cube < capacity; cube++) {
    if (firsts[cube] < 0) continue;
    PetscCall(PetscArraymove(&elements->dofs[(size_t)elements->count * nodes], &elements->dofs[cube * nodes],
                             (size_t)elements->count < cube ? nodes : 0));
    memset(&chosen[firsts[cube]], true, (size_t)count);
    add_brick(cells, firsts[cube], bricks);
  }
  PetscCall(PetscFree(firsts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode bricks_release(Bricks *bricks) {
  PetscFunctionBeginUser;
  Elements *elements = &bricks->region.elements;
  PetscCall(region_free_upload(&bricks->region));
  void *arrays[] = {&elements->shapes, &elements->materials, &elements->corners, &elements->dofs};
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(arrays); a++) PetscCall(memory_free(ON_HOST, arrays[a]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
