/* Picks the cells out of the file's elements. */
#include "partition/import/builder.h"

/* In a 2D mesh, z may vary by this share of the width, since files round their coordinates. */
static const double FLATNESS = 1e-6;

static const char SAVE_ALL[] = "Where there are physical groups Gmsh saves only their elements, so make one for the";

static void count_type(MeshFacts *facts, const ElementType *type) {
  int t = 0;
  while (t < facts->type_count && strcmp(facts->types[t].name, type->name) != 0) t++;
  if (t == facts->type_count)
    snprintf(facts->types[facts->type_count++].name, sizeof facts->types[t].name, "%s", type->name);
  facts->types[t].count++;
}

static void require_same_nodes(MeshFile *file, const FileElement *first, const FileElement *repeat) {
  for (int k = 0; k < repeat->type->node_count; k++) {
    int place = 0;
    while (place < first->type->node_count && nodes_of(file, first)[place] != nodes_of(file, repeat)[k]) place++;
    if (place == first->type->node_count)
      reject(file, NULL, "%s and %s have the same corners, but other nodes between them; %s", cell_name(first).text,
             cell_name(repeat).text, SMALLER_CELLS_ADVICE);
  }
}

static bool corners_of_cell(const void *context, int32_t item, ItemKey *key) {
  const MeshBuilder *builder = context;
  const FileElement *element = &builder->file->elements.items[item];
  *key = key_of_set(nodes_of(builder->file, element), all_corners(element->type->shape));
  return element->type->shape->dim == builder->mesh->dim;
}

static bool is_collapsed(const MeshFile *file, const FileElement *element) {
  const int32_t *nodes = nodes_of(file, element);
  bool repeats = false;
  for (int b = 1; b < element->type->shape->corner_count; b++)
    for (int a = 0; a < b; a++) repeats |= nodes[a] == nodes[b];
  return repeats;
}

static void merge_repeated(MeshBuilder *builder) {
  MeshFile *file = builder->file;
  int32_t *cells = builder->cell_of_element = find_first_equals(file, file->elements.count, corners_of_cell, builder);
  for (size_t e = 0; e < file->elements.count; e++) {
    const FileElement *element = &file->elements.items[e];
    const ElementShape *shape = element->type->shape;
    if (cells[e] < 0) continue;
    builder->facts->has_collapsed_cells |= is_collapsed(file, element);
    if (builder->facts->has_collapsed_cells && file->choice == CHOICE_CUBES)
      reject(file, NULL,
             "%s has one node at two corners; write a collapsed cell as the triangle, prism or tetrahedron that it is, "
             "or leave out mesh.elements",
             cell_name(element).text);
    const bool is_repeat = cells[e] != (int32_t)e;
    cells[e] = is_repeat ? cells[cells[e]] : (int32_t)builder->cells.count;
    if (is_repeat) {
      require_same_nodes(file, cell_element(builder, (size_t)cells[e]), element);
      continue;
    }
    PUSH(file, builder->cells, (int32_t)e);
    count_type(builder->facts, element->type);
    builder->facts->is_split |= shape->simplex_dim > 0;
    builder->facts->simplex_count += shape->simplex_dim == shape->dim;
  }
}

static void find_bounds(MeshBuilder *builder) {
  MeshFile *file = builder->file;
  double *lower = builder->facts->lower, *upper = builder->facts->upper;
  for (int c = 0; c < 3; c++) lower[c] = INFINITY, upper[c] = -INFINITY;

#pragma omp parallel for reduction(min : lower[:3]) reduction(max : upper[:3])
  for (size_t cell = 0; cell < builder->cells.count; cell++) {
    const FileElement *element = cell_element(builder, cell);
    for (int k = 0; k < element->type->node_count; k++) {
      const double *x = file->nodes.items[nodes_of(file, element)[k]].x;
      for (int c = 0; c < 3; c++) lower[c] = PetscMin(lower[c], x[c]), upper[c] = PetscMax(upper[c], x[c]);
    }
  }
}

static void flatten(MeshBuilder *builder) {
  MeshFile *file = builder->file;
  double *lower = builder->facts->lower, *upper = builder->facts->upper;
  if (upper[2] - lower[2] > FLATNESS * fmax(upper[0] - lower[0], upper[1] - lower[1]))
    reject(file, NULL,
           "this is only a surface mesh: it has no 3D cells, and its z runs from %g to %g, where a 2D mesh has one z. "
           "%s volume",
           lower[2], upper[2], SAVE_ALL);
  lower[2] = upper[2] = 0;
  for (size_t n = 0; n < file->nodes.count; n++) file->nodes.items[n].x[2] = 0;
}

static void require_within_limit(const MeshBuilder *builder, int64_t trees) {
  if (trees > (builder->mesh->is_simplex ? MAX_COARSE_SIMPLICES : MAX_COARSE_CELLS))
    reject(builder->file, NULL, "the mesh makes %" PRId64 " coarse cells, over the limit of %s", trees,
           cell_limit_advice(builder->file));
}

int64_t cube_count(const MeshBuilder *builder) {
  int64_t count = 0;
  for (size_t cell = 0; cell < builder->cells.count; cell++)
    count += builder->facts->is_split ? cell_element(builder, cell)->type->shape->corner_count : 1;
  return count;
}

void allocate_trees(MeshBuilder *builder, int64_t count) {
  MeshFile *file = builder->file;
  CoarseMesh *mesh = builder->mesh;
  const size_t trees = (size_t)count;
  require_within_limit(builder, count);
  mesh->tree_count = (int32_t)count;
  builder->first_tree = allocate(file, builder->cells.count + 1, sizeof(int32_t));
  builder->cell_of_tree = allocate_indices(file, trees);
  builder->spans = allocate(file, trees, sizeof *builder->spans);

  mesh->tree_vertices = allocate_indices(file, trees * corner_count(tree_type(mesh)));
  mesh->file_numbers = allocate(file, trees, sizeof *mesh->file_numbers);
  mesh->curved = allocate_indices(file, trees);
  for (size_t cell = 0; cell < builder->cells.count; cell++)
    mesh->curved_degree = PetscMax(mesh->curved_degree, cell_element(builder, cell)->type->order);
}

void choose_cells(MeshBuilder *builder) {
  MeshFile *file = builder->file;
  const int dim = builder->mesh->dim = file->trees_by_dim[3] > 0 ? 3 : 2;
  if (file->elements.count == 0)
    reject(file, NULL, "the file has no elements; it may be cut short, or saved before it was meshed");
  if (file->trees_by_dim[dim] == 0)
    reject(file, NULL, "the mesh has only lines and points. %s surface or the volume", SAVE_ALL);
  merge_repeated(builder);
  MeshFacts *facts = builder->facts;
  facts->cell_count = (int64_t)builder->cells.count;
  if (facts->has_collapsed_cells) file->choice = CHOICE_SIMPLICES;
  builder->mesh->is_simplex = file->choice == CHOICE_SIMPLICES;
  if (builder->mesh->is_simplex) facts->is_split = facts->simplex_count < facts->cell_count;
  require_within_limit(builder, builder->mesh->is_simplex ? facts->cell_count : cube_count(builder));
  find_bounds(builder);
  if (dim == 2) flatten(builder);
}
