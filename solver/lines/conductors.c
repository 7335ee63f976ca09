/* Finds the strong direction of each cell, from its shape and its coefficients, and its conductors. */
#include "operator/laws/law.h"
#include "solver/lines/line_graph.h"
#include <omp.h>

/* A cell has links along a direction that conducts so many times better than any other. */
static const double LINKED_RATIO = 2;
/* This share of a cell's reaction counts as conduction in every direction, so a short time step hides its stretch. */
static const double REACTION_SHARE = 0.1;

/* How well each component conducts along the gradient of each reference direction, times the volume of the element.
 * On a simplex, the directions are those toward its corners. */
typedef struct {
  double along[3][4], reaction;
} Conduction;

static Conduction conduction_at(const Region *region, const Basis *basis, int32_t element, int point) {
  const Elements *elements = &region->elements;
  const Material *material = &region->materials[elements->materials[element]];
  const MappedPoint mapped = map_element_point(elements, basis, element, point);
  const CellType type = type_of(elements);
  const double volume =
      fabs(mapped.determinant) / cells_per_cube(type) * revolution_at(elements->is_axisymmetric, mapped.x);
  Conduction conduction = {.reaction = volume * reaction_at(material, mapped.x)};
  for (int c = 0; c < components_of(elements) && material->law != LAW_NONE; c++) {
    double tensor[SYMMETRIC_ENTRIES], gradient[3], flux[3];
    own_tensor_at(material, c, mapped.x, tensor);
    for (int d = 0; d < type.dim + type.is_simplex; d++) {
      face_conormal(type, type.is_simplex ? d : 2 * d, mapped.inverse, gradient);
      apply_symmetric(tensor, gradient, flux);
      conduction.along[c][d] = volume * dot_product(gradient, flux);
    }
  }
  return conduction;
}

static StrongDirection strong_direction(const Elements *elements, const Conduction *conduction) {
  double sums[4] = {0};
  int order[4] = {0, 1, 2, 3};
  for (int k = 0; k < 3 * 4; k++) sums[k % 4] += conduction->along[k / 4][k % 4];
  for (int d = 0; d < elements->dim + elements->is_simplex; d++) sums[d] += REACTION_SHARE * conduction->reaction;
  for (int k = 1; k < 4; k++)
    for (int at = k; at > 0 && sums[order[at]] > sums[order[at - 1]]; at--) {
      const int stronger = order[at];
      order[at] = order[at - 1];
      order[at - 1] = stronger;
    }
  const double weak = sums[order[1 + elements->is_simplex]];
  const double weakest = sums[order[elements->dim - 1 + elements->is_simplex]];
  return (StrongDirection){order[0], order[1], weak > 0 ? sums[order[0]] / weak : 0, weakest > 0 ? weak / weakest : 1};
}

StrongDirection strong_direction_of(const Region *region, const Center *center, int32_t cell) {
  const Conduction conduction = conduction_at(region, &center->basis, cell, center->point);
  return strong_direction(&region->elements, &conduction);
}

/* A thread changes only the nodes from `first` to `end`, each in the order of the elements. */
typedef struct {
  const Region *region;
  LineNode *nodes;
  int32_t first, end;
  Center center;
  Basis at_gauss_points;
  Rule lattice;
  const int32_t *dofs; /* of the present element */
} Stamp;

static LineNode *node_at(const Stamp *stamp, int node, int component) {
  return &stamp->nodes[stamp->dofs[node] * components_of(&stamp->region->elements) + component];
}

static bool may_change(const Stamp *stamp, int node) {
  return stamp->dofs[node] >= stamp->first && stamp->dofs[node] < stamp->end;
}

static void add_to_ground(const Stamp *stamp, int node, int component, double conductance) {
  if (may_change(stamp, node)) node_at(stamp, node, component)->to_ground += (float)conductance;
}

static void add_conductor(const Stamp *stamp, const int ends[2], int component, double conductance, bool is_link) {
  for (int k = 0; k < 2 && stamp->dofs[ends[0]] != stamp->dofs[ends[1]]; k++) {
    const PetscInt other = is_link ? node_at(stamp, ends[1 - k], component)->number : NO_LINK;
    if (other < 0)
      add_to_ground(stamp, ends[k], component, conductance);
    else if (may_change(stamp, ends[k]))
      add_link(node_at(stamp, ends[k], component), other, (float)conductance);
  }
}

/* The data may not be valid at the nodes, so each node takes those of its Gauss point. */
static void stamp_cube(const Stamp *stamp, int32_t element) {
  const Elements *elements = &stamp->region->elements;
  const Material *material = &stamp->region->materials[elements->materials[element]];
  const Rule *lattice = &stamp->lattice;
  const bool varies =
      elements->shapes[element] > SHAPE_AFFINE || stiffness_varies(material) || reaction_varies(material);
  Conduction conduction = conduction_at(stamp->region, &stamp->center.basis, element, stamp->center.point);
  const StrongDirection strong = strong_direction(elements, &conduction);
  for (int node = 0, steps[3] = {0}; node < dofs_per_element(elements);
       node++, next_node(type_of(elements), elements->degree, steps)) {
    if (varies) conduction = conduction_at(stamp->region, &stamp->at_gauss_points, element, node);
    double weight = 1;
    for (int d = 0; d < elements->dim; d++) weight *= lattice->weights[steps[d]];
    for (int c = 0; c < components_of(elements); c++) {
      add_to_ground(stamp, node, c, weight * conduction.reaction);
      for (int d = 0, stride = 1; d < elements->dim; d++, stride *= lattice->count) {
        if (steps[d] == elements->degree) continue;
        const double area = weight / lattice->weights[steps[d]],
                     length = lattice->points[steps[d] + 1] - lattice->points[steps[d]];
        add_conductor(stamp, (int[]){node, node + stride}, c, conduction.along[c][d] * area / length,
                      d == strong.first && strong.ratio >= LINKED_RATIO);
      }
    }
  }
}

/* The nodes divide a simplex into small ones. Those that point the same way stand for all. */
static void stamp_simplex(const Stamp *stamp, int32_t element) {
  const Elements *elements = &stamp->region->elements;
  const CellType type = type_of(elements);
  const int degree = elements->degree, corners = corner_count(type), count = node_count(type, degree - 1);
  const Conduction conduction = conduction_at(stamp->region, &stamp->center.basis, element, stamp->center.point);
  const StrongDirection strong = strong_direction(elements, &conduction);
  const double share = (double)degree * degree / count;
  for (int small = 0, steps[3] = {0}; small < count; small++, next_node(type, degree - 1, steps)) {
    int nodes[4];
    for (int k = 0; k < corners; k++)
      nodes[k] = node_at_steps(type, degree, (int[]){steps[0] + (k == 1), steps[1] + (k == 2), steps[2] + (k == 3)});
    for (int c = 0; c < components_of(elements); c++) {
      double grounded[4], weak = 0;
      for (int k = 0; k < corners; k++) {
        grounded[k] = share * conduction.along[c][k];
        if (k != strong.first && k != strong.second) weak += grounded[k];
      }
      if (strong.ratio >= LINKED_RATIO) {
        add_conductor(stamp, (int[]){nodes[strong.first], nodes[strong.second]}, c,
                      (grounded[strong.first] + grounded[strong.second]) / 2, true);
        grounded[strong.first] = grounded[strong.second] = weak / 2;
      }
      for (int k = 0; k < corners; k++)
        add_to_ground(stamp, nodes[k], c, grounded[k] + conduction.reaction / (count * corners));
    }
  }
}

void add_conductors(const Region *region, LineGraph *graph) {
  const Elements *elements = &region->elements;
  const int per_element = dofs_per_element(elements);
  const int64_t count = graph->count / components_of(elements);
#pragma omp parallel
  {
    const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    Stamp stamp = {region,
                   graph->nodes,
                   (int32_t)(count * thread / threads),
                   (int32_t)(count * (thread + 1) / threads),
                   center_of(elements),
                   basis_of(elements, gauss_rule(elements->degree + 1)),
                   lobatto_rule(elements->degree + 1),
                   NULL};
    for (int32_t element = 0; element < elements->count; element++) {
      bool touches = false;
      stamp.dofs = &elements->dofs[(size_t)element * per_element];
      for (int node = 0; node < per_element; node++) touches |= may_change(&stamp, node);
      if (touches) (elements->is_simplex ? stamp_simplex : stamp_cube)(&stamp, element);
    }
  }
}
