#include "model/doubts/preimages.h"
#include "expression/gradient.h"

enum { NEWTON_STEPS = 20, TRIED_SEEDS = 6, MOST_TREE_VISITS = 2000000 };
/* As shares of the box: the longest step of Newton's method, the distance that counts as none, and how far outside a
 * twin may lie. */
static const double LONGEST_STEP = 0.3, SAME_POINT = 1e-6, MARGIN = 0.05;
static const double SINGULAR = 1e-6;

void spread_point(int index, double point[3]) {
  static const int bases[3] = {2, 3, 5};
  for (int d = 0; d < 3; d++) {
    double digit_value = 1;
    /* The shift keeps the points off the borders of cells, where a transform may have a kink. */
    point[d] = 0.0137;
    for (int rest = index + 1; rest > 0; rest /= bases[d]) point[d] += rest % bases[d] * (digit_value /= bases[d]);
    point[d] = fmod(point[d], 1);
  }
}

Linearized linearize(const Domain *domain, const double point[3]) {
  const MeshTransform *transform = &domain->problem->mesh.transform;
  const int dim = domain->coarse->dim;
  Linearized result = {0};
  double scaled[3] = {0};
  for (int d = 0; d < dim; d++) scaled[d] = transform->scale * (result.point[d] = point[d]);
  for (int c = 0; c < dim; c++) {
    double gradient[3];
    result.image.x[c] = expression_gradient(&transform->map[c], scaled, gradient);
    for (int d = 0; d < dim; d++) result.tangents[d][c] = transform->scale * gradient[d];
  }
  invert_tangents(dim, dim, result.tangents, &result.image);
  return result;
}

void preimages_start(const Domain *domain, Preimages *preimages) {
  const MeshSettings *mesh = &domain->problem->mesh;
  const double *lower = mesh->file_origin ? mesh->file.facts.lower : mesh->box.lower;
  const double *upper = mesh->file_origin ? mesh->file.facts.upper : mesh->box.upper;
  preimages->domain = domain;
  preimages->trees_left = MOST_TREE_VISITS;
  preimages->usual_determinant = 0;
  for (int d = 0; d < 3; d++) {
    preimages->lower[d] = d < mesh->dim ? lower[d] : 0;
    preimages->extent[d] = d < mesh->dim ? upper[d] - lower[d] : 1;
  }
  for (int s = 0; s < PREIMAGE_SEEDS; s++) {
    double point[3];
    spread_point(s, point);
    for (int d = 0; d < 3; d++) point[d] = preimages->lower[d] + point[d] * preimages->extent[d];
    preimages->seeds[s] = linearize(domain, point);
    const double determinant = fabs(preimages->seeds[s].image.determinant);
    if (isfinite(determinant)) preimages->usual_determinant += determinant / PREIMAGE_SEEDS;
  }
}

/* As a share of the box. */
static double distance(const Preimages *preimages, const double a[3], const double b[3]) {
  double shares[3];
  for (int d = 0; d < 3; d++) shares[d] = (a[d] - b[d]) / preimages->extent[d];
  return sqrt(dot_product(shares, shares));
}

/* Returns the length of the step. */
static double newton_step(const Preimages *preimages, const Linearized *from, const double target[3], double next[3]) {
  const double *image = from->image.x, gap[3] = {target[0] - image[0], target[1] - image[1], target[2] - image[2]};
  for (int d = 0; d < 3; d++) next[d] = from->point[d] + dot_product(from->image.inverse[d], gap);
  return distance(preimages, next, from->point);
}

static bool converges(const Preimages *preimages, const double target[3], Linearized *guess) {
  for (int step = 0; step < NEWTON_STEPS; step++) {
    double next[3];
    const double length = newton_step(preimages, guess, target, next);
    if (!(length < LONGEST_STEP)) return false;
    *guess = linearize(preimages->domain, next);
    if (length < 1e-3 * SAME_POINT) return true;
  }
  return false;
}

static bool is_in_box(const Preimages *preimages, const double point[3], double margin) {
  for (int d = 0; d < preimages->domain->coarse->dim; d++)
    if (!(fabs((point[d] - preimages->lower[d]) / preimages->extent[d] - 0.5) < 0.5 + margin)) return false;
  return true;
}

/* Newton's method starts from the seeds whose first step is shortest and does not lead back to the point itself. */
int find_twins(const Preimages *preimages, const Linearized *own, Linearized twins[MAX_TWINS]) {
  if (!(fabs(own->image.determinant) > SINGULAR * preimages->usual_determinant)) return 0;
  double lengths[PREIMAGE_SEEDS];
  for (int s = 0; s < PREIMAGE_SEEDS; s++) {
    double next[3];
    const double length = newton_step(preimages, &preimages->seeds[s], own->image.x, next);
    const bool is_promising =
        length < LONGEST_STEP && is_in_box(preimages, next, MARGIN) && distance(preimages, next, own->point) > length;
    lengths[s] = is_promising ? length : INFINITY;
  }
  int count = 0;
  for (int tried = 0; tried < TRIED_SEEDS && count < MAX_TWINS; tried++) {
    int best = 0;
    for (int s = 1; s < PREIMAGE_SEEDS; s++)
      if (lengths[s] < lengths[best]) best = s;
    if (isinf(lengths[best])) break;
    lengths[best] = INFINITY;
    Linearized twin = preimages->seeds[best];
    bool is_new = converges(preimages, own->image.x, &twin) && is_in_box(preimages, twin.point, MARGIN) &&
                  twin.image.determinant / own->image.determinant > 0 &&
                  distance(preimages, twin.point, own->point) > SAME_POINT;
    for (int t = 0; t < count; t++) is_new &= distance(preimages, twin.point, twins[t].point) > SAME_POINT;
    if (is_new) twins[count++] = twin;
  }
  return count;
}

static bool is_in_tree(const CoarseMesh *coarse, int32_t tree, const double point[3]) {
  const int dim = coarse->dim, nodes = tree_node_count(coarse, tree);
  for (int d = 0; d < dim; d++) {
    double low = INFINITY, high = -INFINITY;
    for (int node = 0; node < nodes; node++) {
      low = PetscMin(low, tree_node(coarse, tree, node)[d]);
      high = PetscMax(high, tree_node(coarse, tree, node)[d]);
    }
    if (fabs(2 * point[d] - low - high) > 1.2 * (high - low)) return false;
  }
  double at[3], length = 1;
  center_point(tree_type(coarse), at);
  for (int step = 0; step < NEWTON_STEPS && length > 1e-9; step++) {
    MappedPoint mapped;
    double tangents[3][3], gap[3];
    tree_point(coarse, tree, at, gap);
    tree_tangents(coarse, tree, at, tangents);
    invert_tangents(dim, dim, tangents, &mapped);
    for (int c = 0; c < 3; c++) gap[c] = point[c] - gap[c];
    length = 0;
    for (int d = 0; d < dim; d++) {
      at[d] += dot_product(mapped.inverse[d], gap);
      length += fabs(dot_product(mapped.inverse[d], gap));
    }
  }
  return length <= 1e-9 && distance_outside(tree_type(coarse), at) <= 1e-9;
}

bool box_keeps(const Box *box, const double shares[3]) {
  int cell = 0;
  for (int d = box->dim - 1; d >= 0; d--)
    cell = cell * box->cells[d] + PetscMin((int)(shares[d] * box->cells[d]), box->cells[d] - 1);
  return !box->removed || !box->removed[cell];
}

bool is_in_mesh(Preimages *preimages, const double point[3]) {
  const CoarseMesh *coarse = preimages->domain->coarse;
  if (!is_in_box(preimages, point, 0)) return false;
  if (coarse->is_from_file) {
    for (int32_t tree = 0; tree < coarse->tree_count && --preimages->trees_left >= 0; tree++)
      if (is_in_tree(coarse, tree, point)) return true;
    return false;
  }
  double shares[3];
  for (int d = 0; d < 3; d++) shares[d] = (point[d] - preimages->lower[d]) / preimages->extent[d];
  return box_keeps(&preimages->domain->problem->mesh.box, shares);
}
