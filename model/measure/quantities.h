/* What an equation calls its results, and what it derives from a flux. physics/ fills in one such table for each. */
#pragma once
#include "model/measure/peaks.h"
#include "model/model.h"

/* The solution at a probe. Gradients and fluxes are [component][direction]. */
typedef struct {
  double value[3], gradient[3][3], flux[3][3];
  double in_axes[3][3], has_axes; /* the flux in an orthotropic material's own axes; 0 in any other */
} ProbeReading;

/* How far a vector field is from being small. */
typedef struct {
  Peak strain, rotation; /* over a cell, or a plane of its points */
  /* For each axis: by what share the body would be stiffer than linear theory says, if it could not shorten along that.
   */
  double stiffening[3];
} Kinematics;

typedef struct {
  const char *inflow_key; /* of a boundary: what enters the body there */
  const char *moment_key; /* of that inflow's moment, or NULL if it has none */

  /* The key of the largest von Mises value of the raw flux, or NULL if that is not reported. */
  const char *largest_intensity_key;

  /* Adds what the equation reports at a probe besides the value. */
  void (*describe_probe)(int dim, const ProbeReading *reading, json_t *probe);
  /* Collective. May be NULL. */
  PetscErrorCode (*add_kinematics)(const Model *model, const Kinematics *kinematics, json_t *summary);
} Quantities;
