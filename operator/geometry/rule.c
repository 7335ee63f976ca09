#include "operator/geometry/rule.h"
#include <math.h>

enum { NEWTON_STEPS = 12 };

/* P_n and P_(n-1) at x in [-1, 1]. */
static void legendre(int n, long double x, long double *value, long double *previous) {
  *previous = 0;
  *value = 1;
  for (int k = 1; k <= n; k++) {
    const long double next = ((2 * k - 1) * x * *value - (k - 1) * *previous) / k;
    *previous = *value;
    *value = next;
  }
}

static void set_mirrored_pair(Rule *rule, int i, long double x, long double weight) {
  const int mirror = rule->count - 1 - i;
  if (i == mirror) x = 0;
  rule->points[i] = (double)((1 - x) / 2);
  rule->points[mirror] = (double)((1 + x) / 2);
  rule->weights[i] = rule->weights[mirror] = (double)weight;
}

Rule gauss_rule(int count) {
  Rule rule = {.count = count, .is_gauss = true};
  for (int i = 0; 2 * i < count; i++) {
    long double x = cos(M_PI * (i + 0.75) / (count + 0.5)), value, previous, slope = 1;
    for (int step = 0; step < NEWTON_STEPS; step++) {
      legendre(count, x, &value, &previous);
      slope = count * (x * value - previous) / (x * x - 1);
      x -= value / slope;
    }
    set_mirrored_pair(&rule, i, x, 1 / ((1 - x * x) * slope * slope));
  }
  return rule;
}

/* The points are the roots of x P_n - P_(n-1), whose derivative is (n + 1) P_n. */
Rule lobatto_rule(int count) {
  Rule rule = {.count = count};
  const int n = count - 1;
  for (int i = 0; 2 * i < count; i++) {
    long double x = cos(M_PI * i / n), value = 1, previous;
    for (int step = 0; step < NEWTON_STEPS; step++) {
      legendre(n, x, &value, &previous);
      x -= (x * value - previous) / (count * value);
    }
    set_mirrored_pair(&rule, i, x, 1 / (n * count * value * value));
  }
  return rule;
}

Rule equidistant_rule(int count) {
  Rule rule = {.count = count};
  for (int i = 0; i < count; i++) {
    rule.points[i] = (double)i / (count - 1);
    rule.weights[i] = 1.0 / count;
  }
  return rule;
}

Rule quadrature_rule(Quadrature quadrature, int degree) {
  if (quadrature == QUADRATURE_LOBATTO) return lobatto_rule(degree + 1);
  return gauss_rule(degree + (quadrature == QUADRATURE_GAUSS_EXTRA ? 2 : 1));
}

Table lagrange_table(int degree, const Rule *rule) {
  static _Thread_local Rule nodes_of_degree[MAX_DEGREE + 1];
  if (nodes_of_degree[degree].count == 0) nodes_of_degree[degree] = lobatto_rule(degree + 1);
  const double *nodes = nodes_of_degree[degree].points;
  Table table = {.nodes = degree + 1};
  for (int q = 0; q < rule->count; q++)
    for (int i = 0; i <= degree; i++) {
      long double value = 1, derivative = 0;
      for (int j = 0; j <= degree; j++) {
        if (j == i) continue;
        const long double gap = (long double)nodes[i] - nodes[j],
                          factor = ((long double)rule->points[q] - nodes[j]) / gap;
        derivative = derivative * factor + value / gap;
        value *= factor;
      }
      table.value[q][i] = (double)value;
      table.derivative[q][i] = (double)derivative;
    }
  return table;
}
