/* The shape of one of the file's cells. */
#pragma once
#include "partition/import/readers/mesh_file.h"

/* A node counts as lying on the straight cell if it is off by less than this share of an edge's length. */
static const double STRAIGHTNESS = 1e-9;

/* A cell's map is the straight one through its corners, plus a polynomial bulge. */
typedef struct {
  const ElementShape *shape;
  const int32_t *nodes;
  double corners[8][3];
  bool is_curved;
  Interpolation interpolation;
  double bulge[MAX_FILE_ELEMENT_NODES][3]; /* by monomial */
} CellMap;

/* `map` starts zeroed, and may be used for one cell after another. */
void map_cell(const MeshFile *file, const FileElement *element, CellMap *map);
Node mapped_point(const CellMap *map, const double at[3]);
