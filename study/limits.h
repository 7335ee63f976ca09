/* What FP64 can hold, in any study. */
#pragma once

/* Beyond these loads, the squares in the solver overflow or vanish. */
static const double SMALLEST_LOAD = 1e-120, LARGEST_LOAD = 1e120;
/* If rounding keeps the relative residual above this, the user is warned. */
static const double HIGH_FLOOR = 1e-6;
