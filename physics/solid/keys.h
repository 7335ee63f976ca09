/* The keys of `equation: elasticity`. */
#pragma once
#include "problem/equation.h"

extern const Equation elasticity_equation;
