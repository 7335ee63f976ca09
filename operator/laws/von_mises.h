/* Von Mises plasticity with isotropic hardening, for small strains. A step is integrated by the radial return, and the
 * moduli are the derivative of that very step, which keeps Newton's method quadratic. */
#pragma once
#include "operator/laws/law.h"
#include "operator/laws/moduli.h"

/* What a point remembers: the plastic strain as a symmetric tensor, and then the equivalent plastic strain. */
enum { EQUIVALENT_STRAIN = SYMMETRIC_ENTRIES, PLASTIC_ENTRIES };

typedef struct {
  double flow;      /* the growth of the equivalent plastic strain; NaN if the curve has fallen to zero */
  double hardening; /* the slope of the curve at the end */
} PlasticStep;

/* Solves trial - stiffness flow = yield stress(earlier + flow). A curve may have kinks and infinite slopes, so Newton's
 * method falls back on bisection. */
PORTABLE_CALLED PlasticStep return_to_curve(const Expression *curve, const double x[3], double earlier, double trial,
                                            double stiffness) {
  enum { MOST_ITERATIONS = 200 };
  PlasticStep step = {0, 0};
  double low = 0, high = trial / stiffness;
  for (int k = 0; k < MOST_ITERATIONS; k++) {
    const Tangent strength = expression_tangent(curve, x, earlier + step.flow);
    const double excess = trial - stiffness * step.flow - strength.value;
    step.hardening = strength.slope;
    if ((k == 0 && excess <= 0) || fabs(excess) <= 1e-14 * trial) return step;
    if (excess > 0)
      low = step.flow;
    else
      high = step.flow;
    if (high - low <= 1e-15 * high) {
      if (strength.value > 0 && !(excess > 0 && high == trial / stiffness)) return step; /* the curve jumps here */
      break;
    }
    const double next = step.flow + excess / (stiffness + strength.slope);
    step.flow = next > low && next < high && k % 8 != 7 ? next : (low + high) / 2;
  }
  step.flow = NAN;
  return step;
}

/* Moves `plastic` on to this strain. Without a curve, the step is taken to cause no plastic flow. */
PORTABLE_INLINE void von_mises_stress(const Response *response, const Expression *curve, const double x[3],
                                      const double strain[3][3], double plastic[PLASTIC_ENTRIES], double stress[3][3],
                                      Moduli moduli) {
  const double lambda = response->parameters[LAME_LAMBDA], mu = response->parameters[LAME_MU];
  double elastic[3][3], direction[SYMMETRIC_ENTRIES];
  FOR_EACH_PAIR (a, b) elastic[a][b] = elastic[b][a] = strain[a][b] - plastic[symmetric_index(a, b)];
  hooke_stress(response->parameters, elastic, stress);
  UNROLLED_FOR (a, 3) stress[a][a] -= response->thermal_pressure;
  const double trial = von_mises(stress), mean = trace_of(stress) / 3;
  PlasticStep step = {0, 0};
  if (curve && (expression_varies(curve) || trial > curve->constant))
    step = return_to_curve(curve, x, plastic[EQUIVALENT_STRAIN], trial, 3 * mu);
  if (step.flow == 0) {
    isotropic_moduli(lambda, mu, moduli);
    return;
  }

  FOR_EACH_PAIR (a, b) {
    const double along = direction[symmetric_index(a, b)] = 1.5 * (stress[a][b] - (a == b ? mean : 0)) / trial;
    plastic[symmetric_index(a, b)] += step.flow * along;
    stress[b][a] = stress[a][b] -= 2 * mu * step.flow * along;
  }
  plastic[EQUIVALENT_STRAIN] += step.flow;
  /* On a plateau of the curve, the true slope would leave Newton's method no way to its far end. */
  if (step.hardening == 0 && curve->uses_field) step.hardening = 1e-5 * mu;
  const double lost = 3 * mu * step.flow / trial; /* the share of the shear modulus, across the direction of flow */
  const double along_flow = 4 * mu / 3 * (3 * mu / (3 * mu + step.hardening) - lost);
  isotropic_moduli(lambda + 2 * mu * lost / 3, mu * (1 - lost), moduli);
  UNROLLED_FOR (v, SYMMETRIC_ENTRIES)
    UNROLLED_FOR (w, SYMMETRIC_ENTRIES) moduli[v][w] -= along_flow * (direction[v] * direction[w]);
}
