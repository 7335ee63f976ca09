/* The equations that the program solves. */
#pragma once
#include "physics/physics.h"

const Equations *all_equations(void);
const Physics *physics_of(const Equation *equation);
