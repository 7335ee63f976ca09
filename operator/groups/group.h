/* The inside of an operator. It is a list of groups, each holding the elements that one launch of one kernel works
 * on. Private to operator/. */
#pragma once
#include "operator/deformation/pressure.h"
#include "operator/groups/schedule.h"
#include "operator/joints/coupling.h"
#include "operator/kernels/args.h"
#include "operator/settings.h"
#include "operator/simplex/args.h"
#include "operator/structured/bricks.h"
#include "operator/structured/tiles.h"
#include "operator/supports/springs.h"

typedef struct {
  Form form;
  bool stiffness_varies, reaction_varies; /* these ask for data at the points in a form that otherwise has none */
  bool is_nonlinear;                      /* operator_linearize fills in the data */
  bool is_orthotropic;                    /* unless its stiffness varies, all its elements have one material */
  bool has_tangent;                       /* operator_deform fills in the data */
} Variant;

typedef struct {
  const Region *region; /* it may be gone after the set-up */
  bool is_simplex;
  Phase phase;
  Variant variant;
  bool is_applied; /* otherwise the elements take part only in the integrals */
  bool has_mass, has_drift;
  bool has_affine_shapes, has_other_shapes;
  int32_t first_material; /* that of its first element */
  Schedule schedule;
  /* The kernel's arguments point at the arrays below. */
  union {
    struct { /* of cubes */
      CellKernel *kernel;
      bool self_touching;
      BatchLayout index_layout; /* the lines of the first component, then those of the next */
      CellArgs args;
    };
    struct { /* of simplices */
      SimplexKernel *simplex_kernel;
      SimplexArgs simplex_args;
      size_t shared_bytes;
    };
  };

  /* These arrays are on the operator's device. */
  int32_t *slots, *predecessors;
  uint32_t *indices, *finished;
  HangingMask *masks;
  void *constants, *stiffness, *mass, *drift, *parameters, *hoop, *tangents, *forces;
  size_t bytes;
} Group;

typedef struct Operator {
  const GhostLayout *layout;
  OperatorSettings settings;
  Rule rule;
  /* In the apply, tiles and bricks replace the cells that they cover. The integrals still use the cells. */
  Tiles tiles;
  Bricks bricks;
  int group_count;
  Group *groups; /* in the order of their launches */
  void *scratch; /* for the integrals, on the operator's device */
  size_t scratch_bytes;
  int32_t constrained_count;
  int32_t *constrained; /* the owned constrained entries, on the operator's device */
  Springs springs;
  FollowerPressure pressure;
  Coupling *coupling;
  int32_t sliding_count;
  SlidingArgs sliding;
} Operator;

static inline AnisotropicLaw *law_of_group(Group *group) {
  return group->is_simplex ? &group->simplex_args.law : &group->args.law;
}

/* The CPU always adds in a fixed order, whatever the settings say. */
static inline bool adds_in_any_order(const Operator *op) { return op->settings.atomic && op->layout->device == ON_GPU; }

static inline bool is_brick_group(const Operator *op, const Group *group) {
  return group->region == &op->bricks.region;
}

PetscErrorCode create_groups(Operator *op, int region_count, const Region *regions, const bool *constrained);
PetscErrorCode release_setup_arrays(Operator *op);
PetscErrorCode destroy_groups(Operator *op);
