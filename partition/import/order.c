/* Orders the cells so that any range of them is compact: by recursive bisection of their graph, and within each part
 * along the Z curve. The order does not depend on the number of ranks. */
#include "partition/import/builder.h"
#include <metis.h>

enum { MOST_PARTS = 128, CELLS_PER_PART = 32, CURVE_BITS = 21 };

typedef struct {
  uint64_t key;
  int32_t cell;
} KeyedCell;

static int compare_keyed_cells(const void *left, const void *right) {
  const KeyedCell *a = left, *b = right;
  return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->cell - b->cell;
}

/* Sorts the cells by their keys in `keyed`, which it frees. */
static void sort_cells(MeshBuilder *builder, KeyedCell *keyed) {
  MeshFile *file = builder->file;
  const size_t count = builder->cells.count;
  int32_t *elements = allocate_indices(file, count), *new_place = allocate_indices(file, count);
  for (size_t cell = 0; cell < count; cell++) keyed[cell].cell = (int32_t)cell;
  qsort(keyed, count, sizeof *keyed, compare_keyed_cells);
  for (size_t place = 0; place < count; place++) {
    elements[place] = builder->cells.items[keyed[place].cell];
    new_place[keyed[place].cell] = (int32_t)place;
  }
  for (int32_t *cell = builder->cell_of_element; cell < builder->cell_of_element + file->elements.count; cell++)
    if (*cell >= 0) *cell = new_place[*cell];
  release(file, builder->cells.items);
  builder->cells.items = elements;
  release(file, new_place);
  release(file, keyed);
}

static uint64_t z_curve_key(const MeshBuilder *builder, const FileElement *element) {
  const MeshFacts *facts = builder->facts;
  const int corners = element->type->shape->corner_count;
  double width = SHORTEST_LENGTH;
  uint64_t key = 0;
  for (int c = 0; c < 3; c++) width = fmax(width, facts->upper[c] - facts->lower[c]);
  for (int c = 0; c < 3; c++) {
    double sum = 0;
    for (int k = 0; k < corners; k++)
      sum += builder->file->nodes.items[nodes_of(builder->file, element)[k]].x[c] - facts->lower[c];
    const uint64_t at = (uint64_t)(sum / corners / width * ((1 << CURVE_BITS) - 1));
    for (int bit = 0; bit < CURVE_BITS; bit++) key |= (at >> bit & 1) << (3 * bit + c);
  }
  return key;
}

/* [cell][facet]: the cell across it, or -1. */
static int32_t *find_neighbors(const MeshBuilder *builder) {
  MeshFile *file = builder->file;
  int32_t *neighbors = allocate_indices(file, builder->cells.count * MAX_FACETS);
  LIST(int32_t) first_side = {0};
  Tuples facets = {.width = 1 << (builder->mesh->dim - 1)};
  for (int32_t cell = 0; cell < (int32_t)builder->cells.count; cell++) {
    const FileElement *element = cell_element(builder, (size_t)cell);
    for (int f = 0; f < element->type->shape->facet_count; f++) {
      const unsigned corners = distinct_corners(builder, nodes_of(file, element), element->type->shape->facets[f]);
      if (__builtin_popcount(corners) < builder->mesh->dim) continue;
      int32_t facet;
      if (tuples_insert(file, &facets, key_of_set(nodes_of(file, element), corners).at, &facet))
        PUSH(file, first_side, cell * MAX_FACETS + f);
      /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the first tuple is new */
      const int32_t side = first_side.items[facet], other = side / MAX_FACETS;
      if (other == cell) continue;
      if (neighbors[side] >= 0)
        reject(file, NULL, "three cells share one %s: %s, %s and %s", builder->mesh->dim == 3 ? "face" : "edge",
               cell_name(cell_element(builder, (size_t)other)).text,
               cell_name(cell_element(builder, (size_t)neighbors[side])).text, cell_name(element).text);
      neighbors[side] = cell;
      neighbors[cell * MAX_FACETS + f] = other;
    }
  }
  tuples_release(file, &facets);
  release(file, first_side.items);
  return neighbors;
}

/* If the number of parts is a power of two, METIS numbers them in the order of its bisections. */
static void bisect(MeshBuilder *builder, const int32_t *neighbors, idx_t part_count) {
  MeshFile *file = builder->file;
  idx_t count = (idx_t)builder->cells.count, constraints = 1, cut;
  idx_t *start = allocate(file, (size_t)count + 1, sizeof *start),
        *parts = allocate(file, (size_t)count, sizeof *parts),
        *adjacent = allocate(file, (size_t)count * MAX_FACETS, sizeof *adjacent);
  for (idx_t cell = 0, next = 0; cell < count; start[++cell] = next) {
    const Key across = key_of_set(&neighbors[cell * MAX_FACETS], (1 << MAX_FACETS) - 1);
    for (int f = 0; f < MAX_FACETS; f++)
      if (across.at[f] >= 0 && (f == 0 || across.at[f] != across.at[f - 1])) adjacent[next++] = across.at[f];
  }
  if (METIS_PartGraphRecursive(&count, &constraints, start, adjacent, NULL, NULL, NULL, &part_count, NULL, NULL, NULL,
                               &cut, parts) != METIS_OK) {
    file->failure = PETSC_ERR_LIB;
    reject(file, NULL, "METIS failed to partition the cells");
  }
  LIST(PartRun) runs = {0};
  for (idx_t cell = 0; cell < count; cell++) {
    if (cell == 0 || parts[cell] != parts[cell - 1]) PUSH(file, runs, (PartRun){(int32_t)parts[cell], 0});
    runs.items[runs.count - 1].length++;
  }
  builder->order = (CellOrder){runs.count, runs.items};
  release(file, start);
  release(file, parts);
  release(file, adjacent);
}

static bool fits(CellOrder order, size_t cell_count) {
  for (size_t r = 0; r < order.run_count; r++) {
    if (order.runs[r].length < 0 || (size_t)order.runs[r].length > cell_count) return false;
    cell_count -= (size_t)order.runs[r].length;
  }
  return cell_count == 0;
}

static void sort_by_parts(MeshBuilder *builder) {
  KeyedCell *keyed = allocate(builder->file, builder->cells.count, sizeof *keyed), *next = keyed;
  for (size_t r = 0; r < builder->order.run_count; r++)
    for (int32_t k = 0; k < builder->order.runs[r].length; k++) (next++)->key = (uint64_t)builder->order.runs[r].part;
  sort_cells(builder, keyed);
}

void order_cells(MeshBuilder *builder) {
  const size_t count = builder->cells.count;
  KeyedCell *keyed = allocate(builder->file, count, sizeof *keyed);
  for (size_t cell = 0; cell < count; cell++) keyed[cell].key = z_curve_key(builder, cell_element(builder, cell));
  sort_cells(builder, keyed);
  const int32_t *neighbors = find_neighbors(builder);
  idx_t parts = MOST_PARTS;
  while ((size_t)parts * CELLS_PER_PART > count) parts /= 2;
  if (parts > 1 && !fits(builder->order, count)) bisect(builder, neighbors, parts);
  if (parts > 1) sort_by_parts(builder);
  release(builder->file, neighbors);
}
