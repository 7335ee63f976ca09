/* Tells the user what the mesh holds. */
#pragma once
#include "problem/problem.h"
#include <jansson.h>

/* Prints the file's cell types and periodic joins. */
void say_mesh_file(const Problem *problem);
/* Tells the user if the cells' shapes have a lower degree than the mesh asks for. */
void say_lowered_shape(const Problem *problem);

/* Prints its lines, and returns the same as JSON. */
json_t *describe_mesh_file(const Problem *problem);

/* "1 solid and 12 faces, in millimeters" */
Label cad_phrase(const json_t *cad);
/* These print a line for each solid and face, or for each other group, that begins with the margin. */
void say_cad_entities(const char *margin, const json_t *cad, double scale);
void say_groups(const char *margin, const CoarseMesh *coarse, bool is_from_cad);
json_t *describe_groups(const CoarseMesh *coarse);
