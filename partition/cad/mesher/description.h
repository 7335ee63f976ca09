/* Measures the solids and faces, for the user and for the forecast of the mesh's size. */
#pragma once
#include "partition/cad/mesher/part.h"

typedef struct {
  double size, center[3]; /* the size is a volume or an area */
} Measure;

/* Must come before the others. Gmsh's own kernel measures nothing, so its solids get a rough mesh for that. */
void prepare_measures(void);
Measure measure_entity(int dim, int entity);
/* The diagonal of the box around the solids. */
double measure_bounds(double lower[3], double upper[3]);

/* In the file's unit, of which each is so many millimeters. */
json_t *describe_part(const Part *part, double millimeters);
