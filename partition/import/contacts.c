/* Looks for trees that touch without sharing nodes, and for bodies that overlap. */
#include "partition/import/builder.h"
#include "partition/vectors.h"

enum { TREES_PER_LEAF = 4, NEWTON_STEPS = 12 };
/* These are relative to the size of a tree. */
static const double STEP_OUTSIDE = 1e-3, ON_BORDER = 1e-6, BULGE = 0.1;

/* Parts that are meant to be pressed together overlap by less than this share of either. */
static const double SLIGHT_OVERLAP = 0.1;

typedef struct {
  double lower[3], upper[3];
} Bounds;

/* A hierarchy of bounding boxes, stored as a binary heap. Each box holds a range of trees, which is compact because
 * their order keeps neighbors together. */
typedef struct {
  const CoarseMesh *mesh;
  Bounds *bounds, *of_trees;
  int32_t leaves;
} Search;

static const Bounds NOWHERE = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

static void enclose(Bounds *bounds, const double lower[3], const double upper[3], double margin) {
  for (int c = 0; c < 3; c++) {
    bounds->lower[c] = PetscMin(bounds->lower[c], lower[c] - margin);
    bounds->upper[c] = PetscMax(bounds->upper[c], upper[c] + margin);
  }
}

static bool is_within(const Bounds *bounds, const double point[3]) {
  for (int c = 0; c < 3; c++)
    if (!(point[c] >= bounds->lower[c] && point[c] <= bounds->upper[c])) return false;
  return true;
}

static Bounds bounds_of_tree(const CoarseMesh *mesh, int32_t tree) {
  Bounds tight = NOWHERE, bounds = NOWHERE;
  for (int node = 0, count = tree_node_count(mesh, tree); node < count; node++) {
    const double *x = tree_node(mesh, tree, node);
    enclose(&tight, x, x, 0);
  }
  enclose(&bounds, tight.lower, tight.upper,
          (is_curved(mesh, tree) ? BULGE : ON_BORDER) * distance_between(tight.lower, tight.upper));
  return bounds;
}

static Search prepare_search(const MeshBuilder *builder) {
  Search search = {.mesh = builder->mesh, .leaves = 1};
  while (search.leaves * TREES_PER_LEAF < search.mesh->tree_count) search.leaves *= 2;
  search.of_trees = allocate(builder->file, (size_t)search.mesh->tree_count, sizeof(Bounds));
  Bounds *heap = search.bounds = allocate(builder->file, 2 * (size_t)search.leaves, sizeof(Bounds));

#pragma omp parallel for
  for (int32_t leaf = 0; leaf < search.leaves; leaf++) {
    heap[search.leaves + leaf] = NOWHERE;
    for (int32_t tree = leaf * TREES_PER_LEAF; tree < PetscMin((leaf + 1) * TREES_PER_LEAF, search.mesh->tree_count);
         tree++) {
      const Bounds bounds = search.of_trees[tree] = bounds_of_tree(search.mesh, tree);
      enclose(&heap[search.leaves + leaf], bounds.lower, bounds.upper, 0);
    }
  }
  for (size_t node = (size_t)search.leaves - 1; node > 0; node--) {
    heap[node] = heap[2 * node];
    enclose(&heap[node], heap[2 * node + 1].lower, heap[2 * node + 1].upper, 0);
  }
  return search;
}

static bool tree_holds(const Search *search, int32_t tree, const double target[3]) {
  const CoarseMesh *mesh = search->mesh;
  if (!is_within(&search->of_trees[tree], target)) return false;
  double at[3];
  center_point(tree_type(mesh), at);
  for (int iteration = 0; iteration < NEWTON_STEPS; iteration++) {
    double gap[3], axes[3][3], longest = 0;
    tree_point(mesh, tree, at, gap);
    tree_tangents(mesh, tree, at, axes);
    for (int c = 0; c < 3; c++) gap[c] = target[c] - gap[c];
    for (int d = 0; d < mesh->dim; d++) {
      const double step =
          triple_product(gap, axes[(d + 1) % 3], axes[(d + 2) % 3]) / triple_product(axes[0], axes[1], axes[2]);
      if (!isfinite(step)) return false;
      at[d] += step;
      longest = fmax(longest, fabs(step));
    }
    const double outside = distance_outside(tree_type(mesh), at);
    if (longest < ON_BORDER || outside > 2.5) return outside <= ON_BORDER;
  }
  return false;
}

/* Returns a tree other than `own` that contains the point, or -1. With `of_other_body`, it must be in another body. */
static int32_t other_tree_at(const Search *search, int32_t node, int32_t own, bool of_other_body,
                             const double point[3]) {
  const CoarseMesh *mesh = search->mesh;
  if (!is_within(&search->bounds[node], point)) return -1;
  if (node < search->leaves) {
    const int32_t found = other_tree_at(search, 2 * node, own, of_other_body, point);
    return found >= 0 ? found : other_tree_at(search, 2 * node + 1, own, of_other_body, point);
  }
  const int32_t first = (node - search->leaves) * TREES_PER_LEAF;
  for (int32_t tree = first; tree < first + TREES_PER_LEAF && tree < mesh->tree_count; tree++)
    if (tree != own && !(of_other_body && mesh->bodies[tree] == mesh->bodies[own]) && tree_holds(search, tree, point))
      return tree;
  return -1;
}

/* Returns the tree that lies just outside a side, or -1. `at` becomes the side's center in its own tree. */
static int32_t tree_beyond(const Search *search, int32_t side, double at[3]) {
  const CellType type = tree_type(search->mesh);
  double beyond[3], point[3];
  center_point(type, beyond);
  face_center_point(type, side % face_count(type), at);
  for (int d = 0; d < 3; d++) beyond[d] = at[d] + 2 * STEP_OUTSIDE * (at[d] - beyond[d]);
  tree_point(search->mesh, side / face_count(type), beyond, point);
  return other_tree_at(search, 1, side / face_count(type), false, point);
}

/* Returns the tree of another body that holds this tree's center, or -1. */
static int32_t tree_around(const Search *search, int32_t tree) {
  double at[3], center[3];
  center_point(tree_type(search->mesh), at);
  tree_point(search->mesh, tree, at, center);
  return other_tree_at(search, 1, tree, true, center);
}

static void measure_overlap(MeshBuilder *builder, const Search *search) {
  const CoarseMesh *mesh = builder->mesh;
  struct {
    double volume, covered;
    int32_t tree, other;
  } *bodies = allocate(builder->file, (size_t)mesh->body_count, sizeof *bodies), *worst = bodies;
  double at[3], axes[3][3];
  center_point(tree_type(mesh), at);
  for (int32_t tree = 0; tree < mesh->tree_count; tree++) {
    tree_tangents(mesh, tree, at, axes);
    const double volume = triple_product(axes[0], axes[1], axes[2]);
    const int32_t body = mesh->bodies[tree], other = tree_around(search, tree);
    bodies[body].volume += volume;
    if (other >= 0 && bodies[body].covered == 0) bodies[body].tree = tree, bodies[body].other = other;
    if (other >= 0) bodies[body].covered += volume;
  }
  for (int32_t body = 0; body < mesh->body_count; body++)
    if (bodies[body].covered / bodies[body].volume > worst->covered / worst->volume) worst = &bodies[body];
  builder->facts->overlap_share = worst->covered / worst->volume;
  const NotedCell *cell = &builder->facts->overlapping;
  builder->facts->overlapping = describe_tree(builder, worst->tree, at);
  const int32_t first = PetscMin(worst->tree, worst->other), second = PetscMax(worst->tree, worst->other);
  if (builder->facts->overlap_share > SLIGHT_OVERLAP)
    reject(builder->file, NULL, "separate parts overlap: %s and %s both hold the point (%g, %g, %g)",
           tree_name(builder, first).text, tree_name(builder, second).text, cell->at[0], cell->at[1], cell->at[2]);
}

void find_contacts(MeshBuilder *builder) {
  const CoarseMesh *mesh = builder->mesh;
  const Search search = prepare_search(builder);
  const int faces = face_count(tree_type(mesh));
  int32_t touching = INT32_MAX; /* the first such side */
  bool overlaps = false;
#pragma omp parallel for schedule(dynamic, 256) reduction(min : touching) reduction(|| : overlaps)
  for (int32_t tree = 0; tree < mesh->tree_count; tree++) {
    bool is_outermost = false;
    for (int face = 0, side = tree * faces; face < faces; face++, side++) {
      if (!is_boundary(mesh, tree, face)) continue;
      is_outermost = true;
      if (side < touching && tree_beyond(&search, side, (double[3]){0}) >= 0) touching = side;
    }
    overlaps = overlaps || (is_outermost && mesh->body_count > 1 && tree_around(&search, tree) >= 0);
  }
  if (touching < INT32_MAX) {
    double at[3];
    const int32_t other = tree_beyond(&search, touching, at);
    builder->facts->has_unconnected_contact = true;
    builder->facts->touching[0] = describe_tree(builder, touching / faces, at);
    builder->facts->touching[1] = describe_tree(builder, other, at);
  }
  if (overlaps) measure_overlap(builder, &search);
  release(builder->file, search.bounds);
  release(builder->file, search.of_trees);
}
