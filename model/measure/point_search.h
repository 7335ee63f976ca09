/* Finds the cells that hold some points, and reads the solution there. All of it is collective. */
#pragma once
#include "model/solution.h"

typedef struct {
  int probe, side;
  int32_t cell;
  double reference[3];
  double distance; /* from the cell; 0 within rounding */
} ProbeHit;

enum { NO_SIDE = INT_MAX };

/* A probe has a side for each material that it touches, in the order of their names. */
typedef struct {
  int probe_count;
  bool *is_outside; /* [probe] */
  size_t count;
  ProbeHit *hits; /* this rank's */
  int most_sides;
  int *materials; /* [side][probe], or NO_SIDE. NULL if the model has no materials yet */
} Probes;

/* It is fastest if points that follow each other are close. */
PetscErrorCode locate_points(const Model *model, int count, const double (*points)[3], Probes *probes);
/* *readings is a new array, [side][probe], with at least one side. A side that a probe lacks is NaN. */
PetscErrorCode read_points(const Solution *solution, const Probes *probes, ProbeReading **readings);
PetscErrorCode probes_destroy(Probes *probes);

/* "(0, 0) to (1, 2)", from which a user sees a mistake of units. */
PetscErrorCode describe_extent(const Model *model, Label *extent);
