/* Estimates what group.c allocates for an operator, before there is a mesh. */
#pragma once
#include "operator/operator.h"

/* The shares of the cells that have each shape. The rest are boxes. */
typedef struct {
  double affine, trilinear, curved;
} ShapeShares;

/* One rank's part of a discretization that has not been built yet. All memory estimates start from this. */
typedef struct {
  Device device;
  CellType type;
  int degree, components;
  OperatorSettings settings;
  int material_count;
  Material *materials; /* of the cells */
  ShapeShares shapes;
  int curved_degree;  /* 0 if no cell is curved */
  double cells, dofs; /* the DoFs count all components, and the ghosts */
  double cells_per_tree;
  bool is_split; /* its trees are hexahedra that a file's cells were split into */
} DiscretizationSize;

static inline double nodes_per_cell(const DiscretizationSize *size) { return node_count(size->type, size->degree); }

static inline bool has_only_boxes(const DiscretizationSize *size) {
  return size->shapes.affine + size->shapes.trilinear + size->shapes.curved == 0;
}

/* Whether the cells will run as bricks or tiles, which store nothing for a single cell. */
bool operator_will_be_structured(const DiscretizationSize *size);
/* The bytes of the kernels' indices alone. */
double operator_estimate_index_bytes(const DiscretizationSize *size);
/* All that the operator keeps on its device, as if every cell had the costliest material. */
double operator_estimate_bytes(const DiscretizationSize *size, Precision precision);
/* The host's lists of the bricks' DoFs, which set-up holds for both an FP64 and an FP32 operator. */
double operator_estimate_brick_list_bytes(const DiscretizationSize *size);
/* What the operator holds on its device until operator_finish_setup, on top of what it keeps. */
double operator_estimate_setup_bytes(const DiscretizationSize *size);
/* What operator_create needs on the host if the operator goes to a GPU. */
double operator_estimate_staging_bytes(const DiscretizationSize *size);
