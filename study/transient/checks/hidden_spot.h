/* Looks for a peak of an expression that is too narrow for any samples. Bounds on the expression lead the way. */
#pragma once
#include "model/measure/peaks.h"

/* The highest point that a short search of this rank's cells finds where sign * data passes `level`. The peak's value
 * is minus infinity if it finds none. The time is 0. */
Peak find_spot_above(const Elements *cells, const Expression *data, double sign, double level);
