/* Tells the user what the mesh holds. */
#pragma once
#include "problem/problem.h"
#include <jansson.h>

/* Prints the file's cell types and periodic joins. */
void say_mesh_file(const Problem *problem);
/* Tells the user if the cells' shapes have a lower degree than the mesh asks for. */
void say_lowered_shape(const Problem *problem);

/* Each prints its lines, and returns the same as JSON. */
json_t *describe_mesh_file(const Problem *problem);
json_t *describe_groups(const CoarseMesh *coarse);
