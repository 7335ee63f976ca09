#include "app/output/field/vtk_cells.h"
#include <petscsys.h>

enum { LAGRANGE_CURVE = 68, LAGRANGE_TRIANGLE, LAGRANGE_QUADRILATERAL, LAGRANGE_TETRAHEDRON, LAGRANGE_HEXAHEDRON };

typedef struct {
  char at[4]; /* per direction: '0', '1', or '*' for the interior nodes */
} CellPart;

/* The order of corners, edges, faces and interior in VTK's files of version 1.0, which other programs read too. From
 * version 2.1 on, the last two edges are swapped; VTK does that as it reads. */
static const CellPart hexahedron_parts[] = {{"000"}, {"100"}, {"110"}, {"010"}, {"001"}, {"101"}, {"111"},
                                            {"011"}, {"*00"}, {"1*0"}, {"*10"}, {"0*0"}, {"*01"}, {"1*1"},
                                            {"*11"}, {"0*1"}, {"00*"}, {"10*"}, {"01*"}, {"11*"}, {"0**"},
                                            {"1**"}, {"*0*"}, {"*1*"}, {"**0"}, {"**1"}, {"***"}};

static void order_cube(int dim, int degree, bool mirrored, int *order) {
  const int n = degree + 1;
  for (size_t p = 0; p < PETSC_STATIC_ARRAY_LENGTH(hexahedron_parts); p++) {
    const char *at = hexahedron_parts[p].at;
    /* A quadrilateral is ordered like the bottom face, and a curve like its first edge. */
    if ((dim < 3 && at[2] != '0') || (dim < 2 && at[1] != '0')) continue;
    int first[3], last[3];
    for (int d = 0; d < 3; d++) {
      first[d] = at[d] == '0' ? 0 : at[d] == '1' ? degree : 1;
      last[d] = at[d] == '*' ? degree - 1 : first[d];
    }
    for (int k = first[2]; k <= last[2]; k++)
      for (int j = first[1]; j <= last[1]; j++)
        for (int i = first[0]; i <= last[0]; i++) *order++ = (k * n + j) * n + (mirrored ? degree - i : i);
  }
}

/* VTK's order of a simplex's parts, by their corners. */
static const char *const triangle_parts[] = {"0", "1", "2", "01", "12", "20", "012", NULL};
static const char *const tetrahedron_parts[] = {"0",  "1",  "2",   "3",   "01",  "12",  "20",   "03",
                                                "13", "23", "013", "231", "032", "021", "0123", NULL};

/* A node inside a part gives each of its corners a weight of 1, and has some weight to spare. Along an edge that passes
 * from the first corner to the second. Up to degree 4, other parts have at most 1 to spare, which each corner gets in
 * turn. */
static void order_simplex(CellType type, int degree, bool mirrored, int *order) {
  for (const char *const *part = type.dim == 2 ? triangle_parts : tetrahedron_parts; *part; part++) {
    const int corners = (int)strlen(*part), spare = degree - corners;
    for (int node = 0; spare >= 0 && node < node_count(cell_type(corners - 1, true), spare); node++) {
      int weights[4] = {0};
      for (int k = 0; k < corners; k++)
        weights[(*part)[k] - '0'] = 1 + (corners == 2 ? (k ? node : spare - node) : spare * (k == node));
      *order++ = node_at_steps(type, degree, (int[]){weights[1 + mirrored], weights[2 - mirrored], weights[3]});
    }
  }
}

uint8_t vtk_cell_code(CellType type) {
  if (type.dim == 1) return LAGRANGE_CURVE;
  if (type.is_simplex) return type.dim == 2 ? LAGRANGE_TRIANGLE : LAGRANGE_TETRAHEDRON;
  return type.dim == 2 ? LAGRANGE_QUADRILATERAL : LAGRANGE_HEXAHEDRON;
}

void order_vtk_nodes(CellType type, int degree, bool mirrored, int *order) {
  if (type.is_simplex && type.dim > 1)
    order_simplex(type, degree, mirrored, order);
  else
    order_cube(type.dim, degree, mirrored, order);
}
