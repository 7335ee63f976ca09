/* Orders the cells so that any range of them is compact: by recursive bisection of their graph, and within each part
 * along the Z curve. The order does not depend on the number of ranks. */
#include "partition/import/builder.h"

#include "partition/import/lists/sort.h"
#include <metis.h>

enum { MOST_PARTS = 128, CELLS_PER_PART = 32, CURVE_BITS = 21 };

/* METIS works on one thread, so it gets the graph of runs of simplices along the curve, of at most this many. Cubes go
 * one by one, since their checkpoints of version 1 rely on that order. */
enum { MOST_RUNS = 1 << 15 };

/* Sorts the cells by their keys in `keyed`, which it frees. */
static void sort_cells(MeshBuilder *builder, KeyedItem *keyed) {
  MeshFile *file = builder->file;
  const size_t count = builder->cells.count;
  int32_t *elements = allocate_indices(file, count), *new_place = allocate_indices(file, count);
  for (size_t cell = 0; cell < count; cell++) keyed[cell].item = (int32_t)cell;
  sort_by_keys(file, count, keyed);
#pragma omp parallel for
  for (size_t place = 0; place < count; place++) {
    elements[place] = builder->cells.items[keyed[place].item];
    new_place[keyed[place].item] = (int32_t)place;
  }

#pragma omp parallel for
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

static bool corners_of_facet(const void *context, int32_t side, ItemKey *key) {
  const MeshBuilder *builder = context;
  const FileElement *element = cell_element(builder, (size_t)side / MAX_FACETS);
  if (side % MAX_FACETS >= element->type->shape->facet_count) return false;
  const int32_t *nodes = nodes_of(builder->file, element);
  const unsigned corners = distinct_corners(builder, nodes, element->type->shape->facets[side % MAX_FACETS]);
  *key = key_of_set(nodes, corners);
  return __builtin_popcount(corners) >= builder->mesh->dim;
}

/* [cell][facet]: the cell across it, or -1. */
static int32_t *find_neighbors(const MeshBuilder *builder) {
  MeshFile *file = builder->file;
  const int32_t sides = (int32_t)builder->cells.count * MAX_FACETS;
  int32_t *neighbors = find_first_equals(file, (size_t)sides, corners_of_facet, builder);
  for (int32_t side = 0; side < sides; side++) {
    const int32_t first = neighbors[side], cell = side / MAX_FACETS, other = first / MAX_FACETS;
    neighbors[side] = -1;
    if (first < 0 || other == cell) continue;
    if (neighbors[first] >= 0)
      reject(file, NULL, "three cells share one %s: %s, %s and %s", builder->mesh->dim == 3 ? "face" : "edge",
             cell_name(cell_element(builder, (size_t)other)).text,
             cell_name(cell_element(builder, (size_t)neighbors[first])).text,
             cell_name(cell_element(builder, (size_t)cell)).text);
    neighbors[first] = cell;
    neighbors[side] = other;
  }
  return neighbors;
}

typedef struct {
  idx_t count, *start, *adjacent;
  idx_t *weights; /* the number of facets that two runs share */
} Graph;

/* Each run's neighbors are in ascending order. */
static Graph graph_of_runs(const MeshBuilder *builder, const int32_t *neighbors, int32_t length) {
  MeshFile *file = builder->file;
  const size_t sides = builder->cells.count * MAX_FACETS, per_run = (size_t)length * MAX_FACETS;
  const idx_t count = (idx_t)((sides + per_run - 1) / per_run);
  const Graph graph = {count, allocate(file, (size_t)count + 1, sizeof(idx_t)), allocate(file, sides, sizeof(idx_t)),
                       allocate(file, sides, sizeof(idx_t))};
  for (idx_t run = 0, end = 0; run < count; graph.start[++run] = end)
    for (size_t side = run * per_run; side < PetscMin(sides, (run + 1) * per_run); side++) {
      if (neighbors[side] < 0 || neighbors[side] / length == run) continue;
      const idx_t other = neighbors[side] / length;
      idx_t place = end;
      while (place > graph.start[run] && graph.adjacent[place - 1] >= other) place--;
      if (place == end || graph.adjacent[place] != other) {
        for (idx_t k = end++; k > place; k--)
          graph.adjacent[k] = graph.adjacent[k - 1], graph.weights[k] = graph.weights[k - 1];
        graph.adjacent[place] = other;
        graph.weights[place] = 0;
      }
      graph.weights[place]++;
    }
  return graph;
}

/* If the number of parts is a power of two, METIS numbers them in the order of its bisections. */
static void bisect(MeshBuilder *builder, const int32_t *neighbors, idx_t part_count) {
  MeshFile *file = builder->file;
  const int32_t cells = (int32_t)builder->cells.count,
                length = builder->mesh->is_simplex ? (cells + MOST_RUNS - 1) / MOST_RUNS : 1;
  Graph graph = graph_of_runs(builder, neighbors, length);
  idx_t constraints = 1, cut, *parts = allocate(file, (size_t)graph.count, sizeof *parts);
  if (METIS_PartGraphRecursive(&graph.count, &constraints, graph.start, graph.adjacent, NULL, NULL,
                               length > 1 ? graph.weights : NULL, &part_count, NULL, NULL, NULL, &cut,
                               parts) != METIS_OK) {
    file->failure = PETSC_ERR_LIB;
    reject(file, NULL, "METIS failed to partition the cells");
  }
  LIST(PartRun) runs = {0};
  for (idx_t run = 0; run < graph.count; run++) {
    if (run == 0 || parts[run] != parts[run - 1]) PUSH(file, runs, (PartRun){(int32_t)parts[run], 0});
    runs.items[runs.count - 1].length += PetscMin(length, cells - (int32_t)run * length);
  }
  builder->order = (CellOrder){runs.count, runs.items};
  const void *arrays[] = {graph.start, graph.adjacent, graph.weights, parts};
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(arrays); a++) release(file, arrays[a]);
}

static bool fits(CellOrder order, size_t cell_count) {
  for (size_t r = 0; r < order.run_count; r++) {
    if (order.runs[r].length < 0 || (size_t)order.runs[r].length > cell_count) return false;
    cell_count -= (size_t)order.runs[r].length;
  }
  return cell_count == 0;
}

static void sort_by_parts(MeshBuilder *builder) {
  KeyedItem *keyed = allocate(builder->file, builder->cells.count, sizeof *keyed), *next = keyed;
  for (size_t r = 0; r < builder->order.run_count; r++)
    for (int32_t k = 0; k < builder->order.runs[r].length; k++) (next++)->key = (uint64_t)builder->order.runs[r].part;
  sort_cells(builder, keyed);
}

void order_cells(MeshBuilder *builder) {
  const size_t count = builder->cells.count;
  KeyedItem *keyed = allocate(builder->file, count, sizeof *keyed);

#pragma omp parallel for
  for (size_t cell = 0; cell < count; cell++) keyed[cell].key = z_curve_key(builder, cell_element(builder, cell));
  sort_cells(builder, keyed);
  const int32_t *neighbors = find_neighbors(builder);
  idx_t parts = MOST_PARTS;
  while ((size_t)parts * CELLS_PER_PART > count) parts /= 2;
  if (parts > 1 && !fits(builder->order, count)) bisect(builder, neighbors, parts);
  if (parts > 1) sort_by_parts(builder);
  release(builder->file, neighbors);
}
