/* The elements that one launch of one kernel takes, and the operator as a list of them. Private to operator/. */
#pragma once
#include "operator/kernels/args.h"
#include "operator/operator.h"
#include "operator/schedule.h"
#include "operator/structured/bricks.h"
#include "operator/structured/tiles.h"

typedef struct {
  Form form;
  bool stiffness_varies, reaction_varies; /* where the form can do without data at the points */
} Variant;

typedef struct {
  const Region *region;
  Phase phase;
  Variant variant;
  bool self_touching;
  CellKernel *kernel; /* NULL if the elements are only here for the integrals */
  Schedule schedule;
  BatchLayout index_layout; /* its lines are those of one component after the other */
  CellArgs args;
  /* At the operator's place. */
  int32_t *slots, *predecessors;
  uint32_t *indices, *finished;
  HangingMask *masks;
  void *constants, *stiffness, *mass, *parameters;
  size_t bytes;
} Group;

struct Operator {
  const GhostLayout *layout;
  OperatorSettings settings;
  Rule rule;
  /* These two stand in for their cells in the apply, but not in the integrals. */
  Tiles tiles;
  Bricks bricks;
  int group_count;
  Group *groups; /* in the order of their launches */
  void *scratch; /* of the integrals, at the operator's place */
  size_t scratch_bytes;
  int32_t constrained_count;
  int32_t *constrained; /* the owned ones, at the operator's place */
};

/* The CPU adds in order anyway. */
static inline bool adds_in_any_order(const Operator *op) { return op->settings.atomic && op->layout->device == ON_GPU; }

static inline bool is_of_bricks(const Operator *op, const Group *group) { return group->region == &op->bricks.region; }

PetscErrorCode create_groups(Operator *op, int region_count, const Region *regions, const bool *constrained);
PetscErrorCode release_setup_arrays(Operator *op);
PetscErrorCode destroy_groups(Operator *op);

/* Fills in the 1D matrices, points and weights, for a row of `cells` cells of `degree`. Only bricks have more than one.
 */
void set_kernel_matrices(Precision precision, const Rule *rule, int degree, int cells, Form form, CellArgs *args);
