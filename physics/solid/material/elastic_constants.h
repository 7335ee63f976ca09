/* A solid's moduli, Poisson ratios, expansion and axes. */
#pragma once
#include "problem/entry.h"

/* The material is orthotropic if any of them is a list, or if it has shear moduli or axes. */
PetscErrorCode read_elastic_constants(const ProblemReader *reader, const Entry *inherited, Entry *entry);
