#include "operator/geometry/simplex_rule.h"
#include "partition/reference_cell.h"

enum { LARGEST_SYMMETRIC_RULE = 5 };

/* All points whose barycentric coordinates are a permutation of these. A rule's weights add up to 1. */
typedef struct {
  int rule;
  double weight, coordinates[4];
} Orbit;

/* They solve the equations for the moments, which the unit tests check. The rules have 3, 6, 12 and 16 points. */
static const Orbit triangle_orbits[] = {
    {1, 1, {1. / 3, 1. / 3, 1. / 3}},
    {2, 0.33333333333333331, {0.16666666666666669, 0.16666666666666669, 0.66666666666666663}},
    {3, 0.1099517436553218, {0.091576213509770674, 0.091576213509770674, 0.81684757298045862}},
    {3, 0.22338158967801153, {0.10810301816807022, 0.44594849091596489, 0.44594849091596489}},
    {4, 0.080731089593030811, {0.039724071775569691, 0.48013796411221515, 0.48013796411221515}},
    {4, 0.17133312415298133, {0.21942998254978288, 0.21942998254978288, 0.56114003490043429}},
    {4, 0.040634559793660596, {0.019371724361240669, 0.14161901592396814, 0.83900925971479112}},
    {5, 0.14431560767778712, {0.33333333333333331, 0.33333333333333331, 0.33333333333333331}},
    {5, 0.032458497623198183, {0.050547228317031102, 0.050547228317031102, 0.89890554336593775}},
    {5, 0.095091634267284356, {0.081414823414553195, 0.4592925882927234, 0.4592925882927234}},
    {5, 0.10321737053471837, {0.17056930775176074, 0.17056930775176074, 0.65886138449647857}},
    {5, 0.027230314174435021, {0.0083947774099577942, 0.26311282963463739, 0.7284923929554048}},
    {0}};

/* These have 4, 14, 24 and 46 points. */
static const Orbit tetrahedron_orbits[] = {
    {1, 1, {0.25, 0.25, 0.25, 0.25}},
    {2, 0.25, {0.13819660112501053, 0.13819660112501053, 0.13819660112501053, 0.5854101966249684}},
    {3, 0.11268792571801597, {0.067342242210098213, 0.31088591926330061, 0.31088591926330061, 0.31088591926330061}},
    {3, 0.073493043116362039, {0.092735250310891276, 0.092735250310891276, 0.092735250310891276, 0.72179424906732614}},
    {3, 0.042546020777081306, {0.045503704125649476, 0.045503704125649476, 0.45449629587435053, 0.45449629587435053}},
    {4, 0.039922750258167577, {0.21460287125915228, 0.21460287125915228, 0.21460287125915228, 0.3561913862225432}},
    {4, 0.010077211055320591, {0.040673958534611206, 0.040673958534611206, 0.040673958534611206, 0.8779781243961664}},
    {4, 0.055357181543654529, {0.032986329573173157, 0.3223378901422756, 0.3223378901422756, 0.3223378901422756}},
    {4, 0.048214285714285765, {0.063661001875017567, 0.063661001875017567, 0.26967233145831571, 0.60300566479164919}},
    {5, 0.043911136594264114, {0.058836408486490743, 0.31372119717116975, 0.31372119717116975, 0.31372119717116975}},
    {5, 0.03057637279934201, {0.11581779429639824, 0.11581779429639824, 0.11581779429639824, 0.6525466171108053}},
    {5, 0.046750145599301879, {0.18729710216638126, 0.18729710216638126, 0.18729710216638126, 0.43810869350085624}},
    {5, 0.0088491744551722901, {0.044988756145087211, 0.044988756145087211, 0.044988756145087211, 0.8650337315647384}},
    {5, 0.037019704714377259, {0.06571380361315203, 0.06571380361315203, 0.43428619638684796, 0.43428619638684796}},
    {5, 0.0071611775624195687, {0.021220080752987151, 0.021220080752987151, 0.24348597656867821, 0.7140738619253475}},
    {5, 0.014300026931031709, {0.0044573482376853634, 0.20385664595776351, 0.20385664595776351, 0.58782935984678752}},
    {0}};

static void add_point(PointList *list, const double at[3], double weight) {
  for (int d = 0; d < 3; d++) list->at[list->count][d] = at[d];
  list->weights[list->count++] = weight;
}

/* Tries every sequence of the coordinates, and keeps the permutations in which equal ones stay in their order. */
static void add_orbit(CellType type, const Orbit *orbit, PointList *list) {
  const int corners = type.dim + 1;
  for (int code = 0; code < integer_power(corners, corners); code++) {
    int order[4] = {0};
    bool is_new = true;
    for (int k = 0, rest = code; k < corners; k++, rest /= corners) {
      order[k] = rest % corners;
      for (int j = 0; j < k; j++)
        is_new &= order[j] < order[k] || orbit->coordinates[order[j]] != orbit->coordinates[order[k]];
    }
    double at[3] = {0};
    for (int d = 0; d < type.dim; d++) at[d] = orbit->coordinates[order[d]];
    if (is_new) add_point(list, at, orbit->weight / cells_per_cube(type));
  }
}

static void add_product_rule(CellType type, int count, PointList *list) {
  while (integer_power(count, type.dim) > MAX_LISTED_POINTS) count--;
  const Rule rule = gauss_rule(count);
  for (int point = 0; point < integer_power(count, type.dim); point++) {
    double in_cube[3] = {0}, at[3], weight = 1;
    for (int d = 0, rest = point; d < type.dim; d++, rest /= count) {
      in_cube[d] = rule.points[rest % count];
      weight *= rule.weights[rest % count] * pow(1 - in_cube[d], d);
    }
    point_from_cube(type, in_cube, at);
    add_point(list, at, weight);
  }
}

static void add_lattice(CellType type, const Rule *rule, PointList *list) {
  const int degree = rule->count - 1, count = node_count(type, degree);
  const double margin = 2 * rule->points[0];
  for (int node = 0, steps[3] = {0}; node < count; node++, next_node(type, degree, steps)) {
    double at[3] = {0};
    for (int d = 0; d < type.dim; d++) at[d] = margin / (type.dim + 1) + (1 - margin) * steps[d] / degree;
    add_point(list, at, 1.0 / count / cells_per_cube(type));
  }
}

void list_simplex_points(int dim, const Rule *rule, PointList *list) {
  const CellType type = cell_type(dim, true);
  list->count = 0;
  if (dim == 0)
    add_point(list, (double[3]){0}, 1);
  else if (!rule->is_gauss)
    add_lattice(type, rule, list);
  else if (dim == 1 || rule->count > LARGEST_SYMMETRIC_RULE)
    add_product_rule(type, rule->count, list);
  else
    for (const Orbit *orbit = dim == 2 ? triangle_orbits : tetrahedron_orbits; orbit->rule; orbit++)
      if (orbit->rule == rule->count) add_orbit(type, orbit, list);
}
