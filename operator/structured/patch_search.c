/* Cells are linked through the DoFs that they share, so the search does not depend on trees or on the order of the
 * cells. A patch grows from a corner one layer at a time. The directions take turns, which keeps it from becoming a
 * sliver. */
#include "operator/structured/patch_search.h"

enum { UNTAKEN = -1, TOO_SMALL = -2, INELIGIBLE = -3 };
enum { THREADED_LAYER = 4096 };
/* The smallest useful patch, in nodes. A smaller one leaves most of its threads idle, or is not worth a launch. */
enum { LEAST_WIDTH = 16, LEAST_HEIGHT = 8, LEAST_SIZE = 1 << 15 };

typedef struct {
  const Elements *cells;
  Links *links;
  int32_t *of_cell;
} Search;

static const int32_t *dofs_of(const Elements *cells, int32_t cell) {
  return &cells->dofs[(size_t)cell * dofs_per_element(cells)];
}

static bool share_a_face(const Elements *cells, int32_t lower, int32_t upper, int axis) {
  const int nodes = cells->degree + 1, stride = integer_power(nodes, axis), count = dofs_per_element(cells);
  const int32_t *below = dofs_of(cells, lower) + stride * cells->degree, *above = dofs_of(cells, upper);
  for (int start = 0; start < count; start += stride * nodes)
    for (int node = start; node < start + stride; node++)
      if (below[node] != above[node]) return false;
  return true;
}

static PetscErrorCode link_cells(const Search *search, const uint8_t *phases, int32_t owned_count) {
  PetscFunctionBeginUser;
  const Elements *cells = search->cells;
  int32_t *starting_at; /* [DoF]: the last cell that has it as its lowest corner, counted from 1 */
  PetscCall(PetscCalloc1(owned_count, &starting_at));
  for (int32_t cell = 0; cell < cells->count; cell++)
    if (search->of_cell[cell] == UNTAKEN) starting_at[corner_dof(cells, cell, 0)] = cell + 1;
#pragma omp parallel for
  for (int32_t cell = 0; cell < cells->count; cell++)
    for (int axis = 0; axis < 3; axis++) {
      const bool has_next = axis < cells->dim && search->of_cell[cell] == UNTAKEN;
      const int32_t next = has_next ? starting_at[corner_dof(cells, cell, 1 << axis)] - 1 : NO_CELL;
      const bool joins = next != NO_CELL && cells->materials[next] == cells->materials[cell] &&
                         phases[next] == phases[cell] && share_a_face(cells, cell, next, axis);
      search->links[cell][axis] = joins ? next : NO_CELL;
    }
  PetscCall(PetscFree(starting_at));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static double length_of(const Elements *cells, int32_t cell, int axis, double *rounding) {
  const double *corners = shape_nodes(cells, cell), from = corners[axis], to = corners[(3 << axis) + axis];
  *rounding = fmax(*rounding, SHAPE_TOLERANCE * fmax(fabs(from), fabs(to)));
  return fabs(to - from);
}

/* Whether the cells beyond a row of the patch's last layer are free, and linked as that layer is. */
static bool row_continues(const Search *search, const Patch *patch, int axis, int32_t cell, bool has_next_row) {
  const int along = first_across(axis), across = second_across(axis);
  Links *links = search->links;
  for (int left = patch->cells[along] - 1;; left--, cell = links[cell][along]) {
    const int32_t next = links[cell][axis];
    if (next == NO_CELL || search->of_cell[next] != UNTAKEN) return false;
    if (has_next_row && (links[next][across] == NO_CELL || links[next][across] != links[links[cell][across]][axis]))
      return false;
    if (left == 0) return true;
    if (links[next][along] == NO_CELL || links[next][along] != links[links[cell][along]][axis]) return false;
  }
}

static void claim_layer(const Search *search, const Patch *patch, int axis, int32_t first, int32_t claim) {
  const int along = first_across(axis), across = second_across(axis);
#pragma omp parallel for if (patch->cells[along] * patch->cells[across] > THREADED_LAYER)
  for (int row = 0; row < patch->cells[across]; row++) {
    int32_t cell = walk(search->links, first, across, row);
    for (int i = 0; i < patch->cells[along]; i++, cell = search->links[cell][along]) search->of_cell[cell] = claim;
  }
}

/* `last` is the first cell of the patch's last layer. Boxes that share whole faces have equal sizes on those faces,
 * so only one new cell's length needs checking. */
static bool can_grow(const Search *search, const Patch *patch, int axis, int32_t last) {
  const Elements *cells = search->cells;
  const int32_t next = search->links[last][axis];
  if (next == NO_CELL || corner_dof(cells, next, 1 << axis) == corner_dof(cells, patch->first_cell, 0))
    return false; /* there is no next cell, or it would close a periodic ring */
  double rounding = 0;
  const double difference =
      length_of(cells, next, axis, &rounding) - length_of(cells, patch->first_cell, axis, &rounding);
  if (fabs(difference) > rounding) return false;
  const int across = second_across(axis), rows = patch->cells[across];
  bool continues = true;
#pragma omp parallel for reduction(&& : continues) if (patch->cells[first_across(axis)] * rows > THREADED_LAYER)
  for (int row = 0; row < rows; row++)
    continues = continues && row_continues(search, patch, axis, walk(search->links, last, across, row), row < rows - 1);
  return continues;
}

static void grow(const Search *search, int32_t number, Patch *patch) {
  const int dim = search->cells->dim;
  int32_t last[3] = {patch->first_cell, patch->first_cell, patch->first_cell};
  double rounding = 0;
  for (int axis = 0; axis < 3; axis++) {
    patch->cells[axis] = 1;
    patch->sizes[axis] = axis < dim ? length_of(search->cells, patch->first_cell, axis, &rounding) : 1;
  }
  search->of_cell[patch->first_cell] = number;
  for (int growing = (1 << dim) - 1, axis = 0; growing; axis = (axis + 1) % dim) {
    if (!(growing >> axis & 1) || !can_grow(search, patch, axis, last[axis])) {
      growing &= ~(1 << axis);
      continue;
    }
    last[axis] = search->links[last[axis]][axis];
    claim_layer(search, patch, axis, last[axis], number);
    patch->sizes[axis] += length_of(search->cells, last[axis], axis, &rounding);
    patch->cells[axis]++;
  }
  for (int axis = 0; axis < dim; axis++) patch->sizes[axis] /= patch->cells[axis];
}

/* Chooses the lattice's directions. Tiles need long rows, while a short sweep costs little. In 2D the lattice's y is
 * the z of space, with one node. */
static void orient(int dim, int degree, Patch *patch) {
  enum { LONG_ENOUGH = 4 * LEAST_WIDTH };
  int *axes = memcpy(patch->axes, (int[]){0, 1, 2}, sizeof patch->axes);
  for (int pass = 0; pass < 2; pass++)
    for (int d = 0; d + 1 < dim; d++) {
      const int axis = axes[d];
      if (degree * patch->cells[axis] >= LONG_ENOUGH || patch->cells[axis] >= patch->cells[axes[d + 1]]) continue;
      axes[d] = axes[d + 1];
      axes[d + 1] = axis;
    }
  if (dim == 2) axes[2] = axes[1], axes[1] = 2;
  for (int d = 0; d < 3; d++) patch->lattice.nodes[d] = axes[d] < dim ? degree * patch->cells[axes[d]] + 1 : 1;
}

static bool is_worth_tiles(Structure structure, const Elements *cells, const Patch *patch) {
  const int *nodes = patch->lattice.nodes;
  if (nodes[0] < 3 || (cells->dim == 3 && nodes[1] < 3) || nodes[2] < 3) return false;
  if (structure == STRUCTURE_ALL) return true;
  const bool covers_most_cells = patch->cells[0] * patch->cells[1] * patch->cells[2] > cells->count / 2;
  return (cells->dim == 3 ? nodes[0] > LEAST_WIDTH && nodes[1] > LEAST_HEIGHT
                          : nodes[0] > LEAST_WIDTH * LEAST_HEIGHT) &&
         (covers_most_cells || nodes[0] * nodes[1] * nodes[2] >= LEAST_SIZE);
}

static PetscErrorCode start_patch(const Search *search, Structure structure, Patch patch, Patches *patches) {
  PetscFunctionBeginUser;
  grow(search, patches->count, &patch);
  orient(search->cells->dim, search->cells->degree, &patch);
  if (!is_worth_tiles(structure, search->cells, &patch)) {
    for (int32_t layer = 0, first = patch.first_cell; layer < patch.cells[2]; layer++, first = search->links[first][2])
      claim_layer(search, &patch, 2, first, TOO_SMALL);
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if ((patches->count & (patches->count - 1)) == 0)
    PetscCall(PetscRealloc((2 * (size_t)patches->count + 1) * sizeof patch, &patches->list));
  patches->list[patches->count++] = patch;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Patches start first from cells that have no lower neighbor. Those are the corners of regular blocks, which a mesh
 * file may list in any order. */
static PetscErrorCode cover_cells(const Search *search, Structure structure, const uint8_t *phases, Patches *patches) {
  PetscFunctionBeginUser;
  const int32_t count = search->cells->count;
  bool *has_lower_neighbor;
  PetscCall(PetscCalloc1((size_t)count + 1, &has_lower_neighbor));
  for (int32_t cell = 0; cell < count; cell++)
    for (int axis = 0; axis < 3; axis++) has_lower_neighbor[search->links[cell][axis] + 1] = true;
  for (int pass = 0; pass < 2; pass++)
    for (int32_t cell = 0; cell < count; cell++)
      if (search->of_cell[cell] == UNTAKEN && (pass > 0 || !has_lower_neighbor[cell + 1]))
        PetscCall(start_patch(search, structure, (Patch){.first_cell = cell, .phase = phases[cell]}, patches));
  PetscCall(PetscFree(has_lower_neighbor));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode search_patches(Structure structure, Region *region, const GhostPattern *pattern, Links **links) {
  PetscFunctionBeginUser;
  const Elements *cells = &region->elements;
  Patches *patches = &region->patches;
  uint8_t *phases;
  bool any_eligible = false;
  *links = NULL;
  PetscCall(PetscMalloc1(cells->count, &phases));
  PetscCall(PetscMalloc1(cells->count, &patches->of_cell));
#pragma omp parallel for reduction(|| : any_eligible)
  for (int32_t cell = 0; cell < cells->count; cell++) {
    phases[cell] =
        (uint8_t)(mask_of(cells, cell) || !is_separable(region, cell) ? RANK_BORDER : phase_of(cells, cell, pattern));
    patches->of_cell[cell] = phases[cell] == RANK_BORDER ? INELIGIBLE : UNTAKEN;
    any_eligible = any_eligible || phases[cell] != RANK_BORDER;
  }
  if (any_eligible) {
    PetscCall(PetscMalloc1(cells->count, links));
    const Search search = {cells, *links, patches->of_cell};
    PetscCall(link_cells(&search, phases, pattern->owned_count));
    PetscCall(cover_cells(&search, structure, phases, patches));
  }
  if (patches->count == 0) PetscCall(PetscFree(patches->of_cell));
  PetscCall(PetscFree(phases));
  PetscFunctionReturn(PETSC_SUCCESS);
}
