/* The products of blocks of vectors, against plain sums. The GPU's loop bodies run on the host too. */
#include "device/memory.h"
#include "solver/eigen/block.h"
#include "solver/eigen/block_loops.h"
#include "tests/unit/support.h"

enum { ROWS = 75, STRIDE = 96, LEFT = 6, RIGHT = 3, PARTS = 32 };

static double numbers[(LEFT + RIGHT) * STRIDE], weights[LEFT * RIGHT];
static double *const right = &numbers[(size_t)LEFT * STRIDE];

static VectorBlock make_block(GhostLayout *layout) {
  VectorBlock block;
  for (int k = 0; k < (LEFT + RIGHT) * STRIDE; k++) numbers[k] = k * 7 % 11 - 5;
  for (int k = 0; k < LEFT * RIGHT; k++) weights[k] = k * 5 % 7 - 3;
  OK(ghost_layout_create(PETSC_COMM_SELF, (Hardware){.device = test_device}, FP64, (GhostPattern){.owned_count = ROWS},
                         layout));
  assert_int_equal(block_stride(layout), STRIDE);
  OK(block_create(layout, LEFT + RIGHT, &block));
  OK(memory_transfer(test_device, block.values, numbers, sizeof numbers));
  return block;
}

TEST(a_gram_matrix_has_each_pair_of_columns) {
  GhostLayout layout;
  VectorBlock block = make_block(&layout);
  double gram[LEFT * RIGHT], sums[LEFT * RIGHT * (PARTS + 1)] = {0};
  const GramArgs args = {ROWS, STRIDE, PARTS, LEFT, RIGHT, numbers, right, sums};
  OK(block_gram(block_part(block, 0, LEFT), block_part(block, LEFT, RIGHT), gram));
  for (int item = 0; item < column_tiles(LEFT) * column_tiles(RIGHT) * PARTS; item++)
    sum_gram_tile(&args, (size_t)item);
  for (int entry = 0; entry < LEFT * RIGHT; entry++) {
    double expected = 0;
    for (int row = 0; row < ROWS; row++)
      expected += numbers[entry % LEFT * STRIDE + row] * right[entry / LEFT * STRIDE + row];
    sum_gram_parts(&args, (size_t)entry);
    assert_true(gram[entry] == expected && sums[LEFT * RIGHT * PARTS + entry] == expected);
  }
  OK(block_destroy(&block));
  OK(ghost_layout_destroy(&layout));
}

TEST(mixing_changes_only_the_owned_entries) {
  GhostLayout layout;
  VectorBlock block = make_block(&layout);
  double mixed[RIGHT * STRIDE], by_loop[RIGHT * STRIDE];
  const MixArgs args = {ROWS, STRIDE, LEFT, RIGHT, numbers, weights, 2, memcpy(by_loop, right, sizeof by_loop)};
  OK(block_mix(block_part(block, 0, LEFT), weights, 2, block_part(block, LEFT, RIGHT)));
  OK(memory_transfer(test_device, mixed, block_column(block, LEFT).values, sizeof mixed));
  for (int item = 0; item < ROWS * column_tiles(RIGHT); item++) mix_columns(&args, (size_t)item);
  for (int entry = 0; entry < RIGHT * STRIDE; entry++) {
    const int row = entry % STRIDE;
    double expected = (row < ROWS ? 2 : 1) * right[entry];
    for (int k = 0; k < LEFT && row < ROWS; k++)
      expected += numbers[k * STRIDE + row] * weights[entry / STRIDE * LEFT + k];
    assert_true(mixed[entry] == expected && by_loop[entry] == expected);
  }
  OK(block_destroy(&block));
  OK(ghost_layout_destroy(&layout));
}

int run_block_tests(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_gram_matrix_has_each_pair_of_columns),
                                     cmocka_unit_test(mixing_changes_only_the_owned_entries)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
