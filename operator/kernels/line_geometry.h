/* The geometry of a trilinear cell along one line in x, as polynomials in the reference coordinate. */
#pragma once
#include "operator/kernels/backend.h"

typedef struct {
  Number cofactors[DIM][DIM][DIM]; /* [reference direction][space direction][power]: det(J) J^-1 */
  Number determinant[DIM];
} LineGeometry;

/* Only the derivative along x is constant on the line, so the cofactors of x have one degree more than the others. */
PORTABLE_INLINE int cofactor_degree(int direction) { return direction == 0 ? DIM - 1 : DIM - 2; }

PORTABLE_INLINE Number polynomial(const Number *coefficients, int degree, Real x) {
  Number value = coefficients[degree];
  UNROLLED_FOR (k, degree) value = value * x + coefficients[degree - 1 - k];
  return value;
}

PORTABLE_INLINE Number map_term(const Batch *batch, Line line, int term, int c) {
  return cell_constant(batch, line, map_constant(DIM, term, c));
}

PORTABLE_INLINE Real line_weight(const Batch *batch, Line line) {
  const Real *weights = batch->args->TABLES.weights;
  return weights[line.index % POINTS] * (DIM == 3 ? weights[line.index / POINTS] : 1);
}

/* The derivatives of the position on the line. That along x is constant. The others are linear in x, and are indexed
 * [direction - 1][power of x][space direction]. */
typedef struct {
  Number along_x[DIM], across[2][2][DIM];
} Tangents;

#if KERNEL_DIM == 3
PORTABLE_INLINE Number cross(const Number *a, const Number *b, int c) {
  return a[(c + 1) % 3] * b[(c + 2) % 3] - a[(c + 2) % 3] * b[(c + 1) % 3];
}

PORTABLE_INLINE Number cofactor(Number rows[DIM][DIM], int a, int c) {
  return cross(rows[(a + 1) % 3], rows[(a + 2) % 3], c);
}

PORTABLE_INLINE void find_tangents(const Batch *batch, Line line, Tangents *tangents) {
  const Real y = batch->args->TABLES.points[line.index % POINTS], z = batch->args->TABLES.points[line.index / POINTS];
  UNROLLED_FOR (c, 3) {
    UNROLLED_FOR (power, 2) {
      const Number mixed = map_term(batch, line, 6 + power, c);
      tangents->across[0][power][c] = map_term(batch, line, 2 + power, c) + mixed * z;
      tangents->across[1][power][c] = map_term(batch, line, 4 + power, c) + mixed * y;
    }
    tangents->along_x[c] =
        map_term(batch, line, 1, c) + map_term(batch, line, 5, c) * z + tangents->across[0][1][c] * y;
  }
}

PORTABLE_INLINE void find_cofactors(const Tangents *tangents, LineGeometry *geometry) {
  const Number(*along_y)[3] = tangents->across[0], (*along_z)[3] = tangents->across[1];
  UNROLLED_FOR (c, 3) {
    geometry->cofactors[0][c][0] = cross(along_y[0], along_z[0], c);
    geometry->cofactors[0][c][1] = cross(along_y[0], along_z[1], c) + cross(along_y[1], along_z[0], c);
    geometry->cofactors[0][c][2] = cross(along_y[1], along_z[1], c);
    UNROLLED_FOR (power, 2) {
      geometry->cofactors[1][c][power] = cross(along_z[power], tangents->along_x, c);
      geometry->cofactors[2][c][power] = cross(tangents->along_x, along_y[power], c);
    }
  }
}
#else
PORTABLE_INLINE Number cofactor(Number rows[DIM][DIM], int a, int c) {
  return a == c ? rows[LAST - a][LAST - c] : -rows[LAST - a][LAST - c];
}

PORTABLE_INLINE void find_tangents(const Batch *batch, Line line, Tangents *tangents) {
  const Real y = batch->args->TABLES.points[line.index];
  UNROLLED_FOR (c, DIM) {
    tangents->along_x[c] = map_term(batch, line, 1, c) + map_term(batch, line, 3, c) * y;
    UNROLLED_FOR (power, 2) tangents->across[0][power][c] = map_term(batch, line, 2 + power, c);
  }
}

PORTABLE_INLINE void find_cofactors(const Tangents *tangents, LineGeometry *geometry) {
  UNROLLED_FOR (c, DIM) {
    const Real sign = c == 0 ? -1 : 1;
    UNROLLED_FOR (power, DIM) geometry->cofactors[0][LAST - c][power] = sign * tangents->across[0][power][c];
    geometry->cofactors[LAST][LAST - c][0] = -sign * tangents->along_x[c];
  }
}
#endif

PORTABLE_INLINE void find_line_geometry(const Batch *batch, Line line, LineGeometry *geometry) {
  Tangents tangents;
  find_tangents(batch, line, &tangents);
  find_cofactors(&tangents, geometry);
  const Number *along_x = tangents.along_x;
  UNROLLED_FOR (power, DIM) {
    geometry->determinant[power] = along_x[0] * geometry->cofactors[0][0][power];
    UNROLLED_FOR (c, DIM - 1) geometry->determinant[power] += along_x[c + 1] * geometry->cofactors[0][c + 1][power];
  }
}
