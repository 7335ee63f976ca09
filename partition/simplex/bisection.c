#include "partition/simplex/bisection.h"

/* The face opposite the midpoint is the parent's own, and its mark becomes the child's edge. The two halved faces are
 * marked opposite the midpoint. So is the new face, unless the marks would lie in one plane for a third time. */
static void mark_tetrahedron(const Simplex *parent, int kept, int midpoint, Simplex *child) {
  const uint8_t *peaks = parent->marking.peaks, peak = peaks[midpoint];
  const bool is_planar = peaks[kept] == peak;
  for (int face = 0; face < 4; face++) child->marking.peaks[face] = face == midpoint ? peak : (uint8_t)midpoint;
  if (is_planar && parent->is_flagged) child->marking.peaks[kept] = peak;
  child->is_flagged = is_planar && !parent->is_flagged;
}

Simplex bisect_simplex(const Simplex *parent, int child) {
  const int kept = parent->marking.ends[child], midpoint = parent->marking.ends[1 - child];
  Simplex half = *parent;
  for (int k = 0; k < 4; k++) half.corners[midpoint][k] = (parent->corners[kept][k] + parent->corners[midpoint][k]) / 2;
  if (parent->dim == 3) mark_tetrahedron(parent, kept, midpoint, &half);
  for (int corner = 0, end = 0; corner <= parent->dim; corner++)
    if (corner != midpoint && (parent->dim == 2 || corner != half.marking.peaks[midpoint]))
      half.marking.ends[end++] = (uint8_t)corner;
  return half;
}

static Simplex whole_tree(const CoarseMesh *coarse, int32_t tree) {
  Simplex simplex = {.dim = coarse->dim, .marking = coarse->markings[tree]};
  for (int k = 0; k <= coarse->dim; k++) simplex.corners[k][k] = BARYCENTRIC_UNIT;
  return simplex;
}

Simplex simplex_of_cell(const CoarseMesh *coarse, const Cell *cell) {
  Simplex simplex = whole_tree(coarse, cell->tree);
  for (int bit = cell->level - 1; bit >= 0; bit--)
    simplex = bisect_simplex(&simplex, (int)(cell_path(cell) >> bit & 1));
  return simplex;
}

bool simplex_touches_part(const CoarseMesh *coarse, const Cell *cell, TreePart part) {
  Simplex simplex = whole_tree(coarse, cell->tree);
  for (int bit = cell->level - 1; bit >= 0; bit--) {
    const int child = (int)(cell_path(cell) >> bit & 1);
    const uint8_t *ends = simplex.marking.ends;
    if (!(part >> ends[child] & 1) && (child == 1 || part >> ends[1] & 1)) return false;
    simplex = bisect_simplex(&simplex, child);
  }
  return true;
}
