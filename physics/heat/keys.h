/* The keys of `equation: diffusion`. */
#pragma once
#include "problem/equation.h"

extern const Equation diffusion_equation;
