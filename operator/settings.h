/* The choices that a caller makes about how an operator runs. */
#pragma once
#include "operator/geometry/rule.h"

/* Which regular parts of the mesh run as patches and bricks. STRUCTURE_LARGE takes a patch only where that is faster.
 */
typedef enum { STRUCTURE_LARGE, STRUCTURE_ALL, STRUCTURE_NONE } Structure;

typedef struct {
  Quadrature quadrature;
  bool atomic; /* the GPU may add in any order, so results differ in rounding from run to run */
  Structure structure;
  /* Neither integrals nor the diagonal will be asked for. Set-up then skips the elements that only they need. */
  bool no_integrals;
  int32_t window; /* how many elements are colored together (see groups/schedule.h), or 0 for a tuned default */
} OperatorSettings;
