/* What a report draws: the boundary as triangles, or in 2D the cells and the boundary's segments. */
#pragma once
#include "physics/physics.h"

typedef struct {
  int64_t cell, face, label; /* as in the field file's FACE_LABELS_ARRAY */
} LabelRow;

/* Cells with equidistant nodes, which any thread may read. */
typedef struct {
  CellType type;
  int degree;
  int value_count; /* at a node */
  int64_t cell_count;
  size_t row_count;
  const void *context;
  LabelRow (*read_row)(const void *context, size_t row);
  int (*material_of)(const void *context, int64_t cell);
  void (*read_node)(const void *context, int64_t cell, int node, double x[3], float values[MAX_FIELD_VALUES]);
} SurfaceSource;

/* A patch is all that has one material and the same labels. Each vertex belongs to one. */
typedef struct {
  double x[3];
  int32_t patch;
  float values[MAX_FIELD_VALUES];
} SurfaceVertex;

typedef struct {
  int value_count;
  int32_t vertex_count, triangle_count, segment_count;
  SurfaceVertex *vertices;
  int32_t *corners; /* three for each triangle, and then two for each segment */
  json_t *patches;  /* each with its `material` and `labels` */
  bool is_simplified;
} Surface;

static inline int32_t corner_total(const Surface *surface) {
  return 3 * surface->triangle_count + 2 * surface->segment_count;
}

/* In single precision. */
static inline double surface_bytes(const Surface *surface) {
  return 4.0 * corner_total(surface) + 4.0 * surface->vertex_count * (4 + surface->value_count);
}

/* Leaves out nodes within the cells if the surface would pass the budget. */
PetscErrorCode surface_create(const SurfaceSource *source, double most_bytes, Surface *surface);
PetscErrorCode surface_destroy(Surface *surface);
