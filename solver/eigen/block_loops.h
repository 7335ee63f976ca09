/* The loop bodies of blocks of vectors. A block's columns are `stride` entries apart. */
#pragma once
#include "device/loop.h"

enum { BLOCK_TILE = 4 };

typedef struct {
  size_t rows, stride, parts;
  int left_count, right_count;
  const double *left, *right;
  double *sums; /* [right][left][part] */
} GramArgs;

PORTABLE_INLINE int column_tiles(int columns) { return (columns + BLOCK_TILE - 1) / BLOCK_TILE; }

/* One item for each part of the rows, in each tile of the result. A tile past the last column repeats that. */
PORTABLE void sum_gram_tile(const GramArgs *args, size_t item) {
  const size_t part = item % args->parts;
  const int tile = (int)(item / args->parts), first_left = tile % column_tiles(args->left_count) * BLOCK_TILE,
            first_right = tile / column_tiles(args->left_count) * BLOCK_TILE;
  double sums[BLOCK_TILE][BLOCK_TILE] = {{0}};
  for (size_t row = part; row < args->rows; row += args->parts) {
    double left[BLOCK_TILE], right[BLOCK_TILE];
    UNROLLED_FOR (k, BLOCK_TILE) {
      left[k] = args->left[(first_left + k < args->left_count ? first_left + k : first_left) * args->stride + row];
      right[k] =
          args->right[(first_right + k < args->right_count ? first_right + k : first_right) * args->stride + row];
    }
    UNROLLED_FOR (j, BLOCK_TILE)
      UNROLLED_FOR (i, BLOCK_TILE) sums[j][i] += left[i] * right[j];
  }
  UNROLLED_FOR (j, BLOCK_TILE)
    UNROLLED_FOR (i, BLOCK_TILE)
      if (first_left + i < args->left_count && first_right + j < args->right_count)
        args->sums[((size_t)(first_right + j) * args->left_count + first_left + i) * args->parts + part] = sums[j][i];
}
DECLARE_LOOP(sum_gram_tile);

/* One item for each entry of the result. Those follow the parts' sums. */
PORTABLE void sum_gram_parts(const GramArgs *args, size_t entry) {
  double sum = 0;
  for (size_t part = 0; part < args->parts; part++) sum += args->sums[entry * args->parts + part];
  args->sums[(size_t)args->left_count * args->right_count * args->parts + entry] = sum;
}
DECLARE_LOOP(sum_gram_parts);

/* to = kept to + from weights */
typedef struct {
  size_t rows, stride;
  int from_count, to_count;
  const double *from, *weights; /* [to][from] */
  double kept, *to;
} MixArgs;

/* One item for each row, in each tile of the result's columns. */
PORTABLE void mix_columns(const MixArgs *args, size_t item) {
  const size_t row = item % args->rows;
  const int first = (int)(item / args->rows) * BLOCK_TILE;
  double sums[BLOCK_TILE] = {0};
  for (int k = 0; k < args->from_count; k++)
    UNROLLED_FOR (j, BLOCK_TILE)
      if (first + j < args->to_count)
        sums[j] += args->from[k * args->stride + row] * args->weights[(first + j) * args->from_count + k];
  UNROLLED_FOR (j, BLOCK_TILE) {
    if (first + j >= args->to_count) break;
    double *entry = &args->to[(first + j) * args->stride + row];
    *entry = args->kept == 0 ? sums[j] : args->kept * *entry + sums[j];
  }
}
DECLARE_LOOP(mix_columns);
