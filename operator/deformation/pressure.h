/* The pressure on a solid's faces that follows their large deformation. Its derivative is not symmetric, unless the rim
 * of the pressed faces is held. */
#pragma once
#include "operator/deformation/pressure_loops.h"
#include "operator/supports/face_rows.h"

/* A zeroed one is empty. Its arrays are on the layout's device. */
typedef struct {
  PressureArgs args;
  int32_t face_count;
} FollowerPressure;

/* It borrows the region's uploaded materials. */
PetscErrorCode pressure_create(const GhostLayout *layout, const Region *faces, Rule rule, const bool *constrained,
                               FollowerPressure *pressure);
/* Finds the forces at the points, from `src` with its ghosts. pressure_add then takes them to some rows of dst. */
PetscErrorCode pressure_evaluate(const FollowerPressure *pressure, bool reads_constrained, const GhostedVector *src);
PetscErrorCode pressure_add(const FollowerPressure *pressure, RowKind kind, GhostedVector *dst);
PetscErrorCode pressure_destroy(Device device, FollowerPressure *pressure);

/* For the results, on the host: adds what the displacement `u` changes of the force on one face, and of that force's
 * moment about the pivot. */
void add_follower_load(const Region *faces, const Basis *basis, int32_t face, const double *u, const double pivot[3],
                       double force[3], double moment[3]);
