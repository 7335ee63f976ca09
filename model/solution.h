/* A solved model, as results and output read it. */
#pragma once
#include "model/measure/quantities.h"
#include "model/model.h"

/* The vectors are on the host, and their ghosts are current. */
typedef struct {
  const Model *model;
  const Quantities *quantities;
  GhostedVector values;
  GhostedVector reactions; /* A u - load. At a fixed DoF it is what flows in, or the force on the body */
  double earlier_energy;   /* of a higher load that the body has borne; its errors are measured against that */
} Solution;
