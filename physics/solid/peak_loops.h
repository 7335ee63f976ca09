/* The loop body that finds the extremes of the recovered stress, on each cell and on some of its parts. */
#pragma once
#include "model/recovery/loops.h"

/* The least principal stress is negated, so that all three are maxima. */
enum { VON_MISES, MAX_PRINCIPAL, NEGATED_MIN_PRINCIPAL, STRESS_MEASURES };

/* The largest value of each measure on a part of a cell, and the cell's node that has it. */
typedef struct {
  double values[STRESS_MEASURES];
  int16_t nodes[STRESS_MEASURES];
  uint8_t part; /* of tree 0 */
} PartPeaks;

typedef struct {
  RecoveryArgs recovery;
  const int32_t *part_start; /* cell c has parts[part_start[c] .. part_start[c + 1]] */
  PartPeaks *parts;
} StressPeakArgs;

/* The principal stresses are the roots of a cubic. Its trigonometric solution needs only the invariants. */
PORTABLE void measure_stress(const double packed[SYMMETRIC_ENTRIES], double measures[STRESS_MEASURES]) {
  double stress[3][3], cofactors[3];
  UNROLLED_FOR (a, 3)
    UNROLLED_FOR (b, 3) stress[a][b] = packed[symmetric_index(a, b)];
  const double mean = (stress[0][0] + stress[1][1] + stress[2][2]) / 3, equivalent = von_mises(stress);
  const double scale = equivalent > 0 ? 1 / equivalent : 0;
  UNROLLED_FOR (a, 3)
    UNROLLED_FOR (b, 3) stress[a][b] = scale * (stress[a][b] - (a == b ? mean : 0));
  cross_product(stress[1], stress[2], cofactors);
  const double lode_angle = acos(fmax(-1.0, fmin(1.0, 13.5 * dot_product(stress[0], cofactors)))) / 3;
  const double cosine = cos(lode_angle), sine = sin(lode_angle);
  measures[VON_MISES] = equivalent;
  measures[MAX_PRINCIPAL] = mean + equivalent * 2 * cosine / 3;
  measures[NEGATED_MIN_PRINCIPAL] = equivalent * (cosine + sqrt(3.0) * sine) / 3 - mean;
}

PORTABLE void find_stress_peaks(const StressPeakArgs *args, size_t thread) {
  if (thread % args->recovery.spacing) return;
  const size_t item = thread / args->recovery.spacing;
  const Elements *cells = &args->recovery.cells;
  const int32_t cell = args->recovery.batch[item];
  const int count = dofs_per_element(cells);
  for (int i = 0, at[3] = {0}; i < count; i++, next_node(type_of(cells), cells->degree, at)) {
    double measures[STRESS_MEASURES];
    measure_stress(args->recovery.nodes[item * count + i].recovered, measures);
    for (PartPeaks *part = &args->parts[args->part_start[cell]]; part < &args->parts[args->part_start[cell + 1]];
         part++) {
      if (!steps_are_on_part(type_of(cells), cells->degree, part->part, at)) continue;
      UNROLLED_FOR (k, STRESS_MEASURES)
        if (measures[k] > part->values[k]) part->values[k] = measures[k], part->nodes[k] = (int16_t)i;
    }
  }
}
DECLARE_LOOP(find_stress_peaks);
