/* Compares what the elements make of some data with a finer integration of the same data.
 *
 * The model's device bounds the error on every element. The host then integrates a few hundred elements finely: all
 * whose bound is large, and a weighted random sample of the rest. So the cost hardly grows with the mesh. */
#pragma once
#include "model/doubts/bound_loops.h"
#include "model/model.h"

typedef struct {
  int region;
  const Expression *expressions; /* [material] */
  Rule rule;                     /* by which the elements integrate it */
  bool is_nodal;                 /* it is evaluated right at the rule's points, even if it jumps there */
  bool only_at_jumps;            /* elements in which it is continuous are trusted */
  /* Unless this is NO_SELECTION, the expressions are a condition, and the elements take it as 1 where they have this
   * material and as 0 elsewhere. */
  int selection;
  const bool *is_trusted; /* [element], or NULL */
  /* Unless this is NULL, the datum and what is taken for it are zero outside these elements, which are in ascending
   * order. */
  const int32_t *support;
  int32_t support_count;
} Datum;

/* The element that errs most. */
typedef struct {
  double error;
  double point[3]; /* where the data differ most from what the element takes them for */
  double size;     /* of the element */
  double width;    /* of the data's feature at that point */
  int material;
} WorstElement;

/* Integrals over the whole region. */
typedef struct {
  double taken, taken_magnitude; /* by the elements */
  double missed;                 /* the finer integral, less `taken` */
  double uncertainty;            /* of `missed` */
  double magnitude;              /* by the finer integration */
  double misplaced;              /* the sum of the magnitudes of the elements' errors */
  WorstElement worst;
} Comparison;

/* Collective. Not after model_finish_setup. */
PetscErrorCode compare_with_finer(const Model *model, const Datum *datum, Comparison *comparison);
