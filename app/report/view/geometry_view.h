/* The view of a problem that is not solved yet. */
#pragma once
#include "problem/problem.h"

/* Refuses the selections that a solve would refuse. */
PetscErrorCode view_geometry(const Problem *problem, double most_bytes, json_t **view);
