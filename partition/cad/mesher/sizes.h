/* Tells Gmsh how large the cells are to be. */
#pragma once
#include "partition/cad/mesher/part.h"

/* The largest size, unless the request has one. */
double usual_size(void);
/* Returns the largest size, in the file's unit. Refuses sizes that would make more than the request's `most_cells`. */
double choose_sizes(const Part *part, const json_t *request);
