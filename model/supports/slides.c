#include "model/supports/slides.h"
#include "ghost/exchange.h"

/* Normals whose mean is shorter than this belong to a crease. It stands for about 30 degrees between two faces. */
static const double SMOOTH_MEAN = 0.96;
/* The least weights of a crease's second and third normal, beside the first. The facets of a round face stay below the
 * third's. The sides of a narrow wedge do too, but they face each other, which shows in the sum of the normals. */
static const double LEAST_WEIGHTS[3] = {0, 1e-4, 0.04}, LEAST_WEIGHT_OF_WEDGE = 1e-10, EXPLAINED_SHARE = 0.92;
/* If less of a normal lies in a node's free components, the fixed ones decide its motion. */
static const double LEAST_FREE_PART = 0.015;

typedef struct {
  double count, sum[3], squares[3][3];
  double positions[3];
} NormalSums;

static bool slides_along(const Material *material) { return material->slides; }

static bool is_frictionless(const Material *material) {
  return material->slides || (material->has_springs && expression_is_zero(&material->properties[REACTION]));
}

static void add_normals(const Region *region, bool (*counts)(const Material *), NormalSums *sums) {
  const Elements *faces = &region->elements;
  const Basis at_nodes = basis_at_nodes(faces);
  const int nodes = dofs_per_element(faces);
  for (int32_t face = 0; face < faces->count; face++)
    for (int i = 0; i < nodes && counts(&region->materials[faces->materials[face]]); i++) {
      const MappedPoint point = map_element_point(faces, &at_nodes, face, i);
      NormalSums *of_node = &sums[faces->dofs[(size_t)face * nodes + i]];
      if (!(dot_product(point.normal, point.normal) > 0.5)) continue; /* the face shrinks to nothing there */
      of_node->count++;
      for (int a = 0; a < 3; a++) {
        of_node->sum[a] += point.normal[a];
        of_node->positions[a] += point.x[a];
        for (int b = 0; b < 3; b++) of_node->squares[a][b] += point.normal[a] * point.normal[b];
      }
    }
}

/* The vector's entries are the NormalSums of the owned nodes and the ghosts. */
static PetscErrorCode sum_normals(MPI_Comm comm, const Region *faces, GhostPattern node_pattern,
                                  bool (*counts)(const Material *), GhostLayout *layout, GhostedVector *vector) {
  PetscFunctionBeginUser;
  PetscCall(
      ghost_layout_create_for(sizeof(NormalSums) / sizeof(double), comm, HOST_HARDWARE, FP64, node_pattern, layout));
  PetscCall(vector_create(layout, vector));
  add_normals(faces, counts, vector->entries);
  PetscCall(compress_sums(vector));
  PetscCall(update_ghosts(vector));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* By Jacobi's rotations. The rows of `vectors` get the eigenvectors, and the diagonal their values. */
static void diagonalize(double matrix[3][3], double vectors[3][3]) {
  for (int k = 0; k < 9; k++) vectors[k / 3][k % 3] = k / 3 == k % 3;
  for (int turn = 0; turn < 18; turn++) {
    const int a = turn % 3, b = (a + 1) % 3;
    if (matrix[a][b] == 0) continue;
    const double angle = atan(2 * matrix[a][b] / (matrix[a][a] - matrix[b][b])) / 2, c = cos(angle), s = sin(angle);
    for (int pass = 0; pass < 3; pass++)
      for (int k = 0; k < 3; k++) {
        double *first = pass == 0   ? &vectors[a][k]
                        : pass == 1 ? &matrix[a][k]
                                    : &matrix[k][a],
               *second = pass == 0   ? &vectors[b][k]
                         : pass == 1 ? &matrix[b][k]
                                     : &matrix[k][b];
        const double turned = c * *first + s * *second;
        *second = c * *second - s * *first, *first = turned;
      }
  }
}

static NodeNormals common_normals(NormalSums sums) {
  const bool is_smooth = sqrt(dot_product(sums.sum, sums.sum)) > SMOOTH_MEAN * sums.count;
  double vectors[3][3], left = sums.count, explained = 0;
  NodeNormals normals = {0};
  diagonalize(sums.squares, vectors);
  for (; normals.count < (is_smooth ? 1 : 3); normals.count++) {
    int largest = 0;
    for (int k = 1; k < 3; k++)
      if (sums.squares[k][k] > sums.squares[largest][largest]) largest = k;
    const double weight = sums.squares[largest][largest];
    const double least =
        explained < EXPLAINED_SHARE * sums.count ? LEAST_WEIGHT_OF_WEDGE : LEAST_WEIGHTS[normals.count];
    if (!(weight > least * normals.weights[0])) break;
    explained += pow(dot_product(sums.sum, vectors[largest]), 2) / weight;
    memcpy(normals.directions[normals.count], vectors[largest], sizeof vectors[largest]);
    left -= normals.weights[normals.count] = weight;
    sums.squares[largest][largest] = 0;
  }
  normals.spread = fmax(0, left / sums.count);
  return normals;
}

/* A normal that the fixed components decide gets a direction of zeros. */
static void meet_fixed_components(const NodeNormals *normals, int components, const bool *constrained, double *values,
                                  SlidingNode *node) {
  for (; node->count < normals->count; node->count++) {
    const double *normal = normals->directions[node->count];
    double *direction = node->directions[node->count], through = 0;
    for (int c = 0; c < components; c++)
      direction[c] = constrained[c] ? 0 : normal[c], through += normal[c] * values[c];
    for (int k = 0; k < node->count; k++) {
      const double overlap = dot_product(direction, node->directions[k]);
      for (int c = 0; c < 3; c++) direction[c] -= overlap * node->directions[k][c];
    }
    const double length = sqrt(dot_product(direction, direction)), scale = length > LEAST_FREE_PART ? 1 / length : 0;
    for (int c = 0; c < components; c++) values[c] -= through * scale * (direction[c] *= scale);
  }
}

PetscErrorCode slides_create(const Region *faces, GhostPattern node_pattern, const bool *constrained,
                             GhostedVector *fixed_values, Slides *slides) {
  PetscFunctionBeginUser;
  *slides = (Slides){0};
  for (int m = 0; m < faces->material_count; m++) slides->has_any |= faces->materials[m].slides;
  if (!slides->has_any) PetscFunctionReturn(PETSC_SUCCESS);
  const int components = components_of(&faces->elements);
  const int32_t nodes = (int32_t)(local_length(fixed_values->layout) / components);
  GhostLayout layout;
  GhostedVector vector;
  PetscCall(sum_normals(fixed_values->layout->comm, faces, node_pattern, slides_along, &layout, &vector));
  const NormalSums *sums = vector.entries;
  int32_t count = 0;
  for (int32_t node = 0; node < nodes; node++) count += sums[node].count > 0;
  PetscCall(PetscCalloc2(count, &slides->normals, count, &slides->nodes));
  for (int32_t node = 0; node < nodes; node++) {
    if (sums[node].count == 0) continue;
    const size_t first = (size_t)node * components;
    slides->normals[slides->count] = common_normals(sums[node]);
    slides->nodes[slides->count].node = node;
    meet_fixed_components(&slides->normals[slides->count], components, &constrained[first],
                          &fixed_values->values[first], &slides->nodes[slides->count]);
    slides->count++;
    slides->owned_count += node < node_pattern.owned_count;
  }
  PetscCall(vector_destroy(&vector));
  PetscCall(ghost_layout_destroy(&layout));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void slides_meet_fixed_values(const Slides *slides, int components, const bool *constrained, double *fixed_values) {
  for (int32_t k = 0; k < slides->count; k++) {
    const size_t first = (size_t)slides->nodes[k].node * components;
    for (int c = 0; c < components; c++)
      if (!constrained[first + c]) fixed_values[first + c] = 0;
    meet_fixed_components(&slides->normals[k], components, &constrained[first], &fixed_values[first],
                          &(SlidingNode){0});
  }
}

PetscErrorCode find_largest_kink(MPI_Comm comm, const Region *faces, GhostPattern node_pattern, Kink *kink) {
  PetscFunctionBeginUser;
  bool has_any = false;
  *kink = (Kink){0};
  for (int m = 0; m < faces->material_count; m++) has_any |= is_frictionless(&faces->materials[m]);
  if (!has_any) PetscFunctionReturn(PETSC_SUCCESS);
  GhostLayout layout;
  GhostedVector vector;
  PetscCall(sum_normals(comm, faces, node_pattern, is_frictionless, &layout, &vector));
  for (const NormalSums *sums = vector.entries, *end = sums + node_pattern.owned_count; sums < end; sums++) {
    const double angle = sums->count > 1 ? 2 * asin(sqrt(common_normals(*sums).spread)) : 0;
    if (!(angle > kink->angle)) continue;
    kink->angle = angle;
    for (int c = 0; c < 3; c++) kink->at[c] = sums->positions[c] / sums->count;
  }

  PetscCall(vector_destroy(&vector));
  PetscCall(ghost_layout_destroy(&layout));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode slides_destroy(Slides *slides) { return PetscFree2(slides->normals, slides->nodes); }

static int compare_nodes(const void *key, const void *listed) {
  return *(const int32_t *)key - ((const SlidingNode *)listed)->node;
}

int32_t find_sliding_node(const Slides *slides, int32_t node) {
  const SlidingNode *found =
      slides->count ? bsearch(&node, slides->nodes, (size_t)slides->count, sizeof *found, compare_nodes) : NULL;
  return found ? (int32_t)(found - slides->nodes) : -1;
}

/* Each direction is at right angles to the earlier normals, so the forces follow from the last to the first. */
void split_off_slide_force(const Slides *slides, int32_t index, int components, double *reactions, double pull[3]) {
  const NodeNormals *normals = &slides->normals[index];
  const SlidingNode *node = &slides->nodes[index];
  double *own = &reactions[(size_t)node->node * components];
  pull[0] = pull[1] = pull[2] = 0;
  for (int k = node->count - 1; k >= 0; k--) {
    const double *normal = normals->directions[k], overlap = dot_product(normal, node->directions[k]);
    double force = 0;
    for (int c = 0; c < components && overlap != 0; c++) force += node->directions[k][c] * own[c] / overlap;
    for (int c = 0; c < components; c++)
      own[c] -= force * normal[c], pull[c] += force / normals->weights[k] * normal[c];
  }
}
