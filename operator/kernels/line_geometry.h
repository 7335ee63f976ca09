/* The geometry of a trilinear cell along one line in x, as polynomials in the reference coordinate. */
#pragma once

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

#if KERNEL_DIM == 3
PORTABLE_INLINE Number cross(const Number *a, const Number *b, int c) {
  return a[(c + 1) % 3] * b[(c + 2) % 3] - a[(c + 2) % 3] * b[(c + 1) % 3];
}

PORTABLE_INLINE void find_cofactors(const Batch *batch, Line line, LineGeometry *geometry, Number *along_x) {
  const Real y = batch->args->TABLES.points[line.index % POINTS], z = batch->args->TABLES.points[line.index / POINTS];
  Number along_y[2][3], along_z[2][3]; /* the tangents, by power of x */
  UNROLLED_FOR (c, 3) {
    UNROLLED_FOR (power, 2) {
      const Number mixed = map_term(batch, line, 6 + power, c);
      along_y[power][c] = map_term(batch, line, 2 + power, c) + mixed * z;
      along_z[power][c] = map_term(batch, line, 4 + power, c) + mixed * y;
    }
    along_x[c] = map_term(batch, line, 1, c) + map_term(batch, line, 5, c) * z + along_y[1][c] * y;
  }
  UNROLLED_FOR (c, 3) {
    geometry->cofactors[0][c][0] = cross(along_y[0], along_z[0], c);
    geometry->cofactors[0][c][1] = cross(along_y[0], along_z[1], c) + cross(along_y[1], along_z[0], c);
    geometry->cofactors[0][c][2] = cross(along_y[1], along_z[1], c);
    UNROLLED_FOR (power, 2) {
      geometry->cofactors[1][c][power] = cross(along_z[power], along_x, c);
      geometry->cofactors[2][c][power] = cross(along_x, along_y[power], c);
    }
  }
}
#else
PORTABLE_INLINE void find_cofactors(const Batch *batch, Line line, LineGeometry *geometry, Number *along_x) {
  const Real y = batch->args->TABLES.points[line.index];
  UNROLLED_FOR (c, DIM) {
    const Real sign = c == 0 ? -1 : 1;
    along_x[c] = map_term(batch, line, 1, c) + map_term(batch, line, 3, c) * y;
    UNROLLED_FOR (power, DIM) geometry->cofactors[0][LAST - c][power] = sign * map_term(batch, line, 2 + power, c);
    geometry->cofactors[LAST][LAST - c][0] = -sign * along_x[c];
  }
}
#endif

PORTABLE_INLINE void find_line_geometry(const Batch *batch, Line line, LineGeometry *geometry) {
  Number along_x[DIM];
  find_cofactors(batch, line, geometry, along_x);
  UNROLLED_FOR (power, DIM) {
    geometry->determinant[power] = along_x[0] * geometry->cofactors[0][0][power];
    UNROLLED_FOR (c, DIM - 1) geometry->determinant[power] += along_x[c + 1] * geometry->cofactors[0][c + 1][power];
  }
}
