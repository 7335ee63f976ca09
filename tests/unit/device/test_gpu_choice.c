/* The choice of GPU, under each way in which launchers show them. It needs none. */
#include "device/gpu_choice.h"
#include "tests/unit/support.h"

enum { MOST_RANKS = 8 };

/* Each text has a letter for each GPU that a rank sees. `expected` has the one that each takes, and `sharers` a digit.
 */
static void assert_choices(const char *const *seen, const char *expected, const char *sharers, bool see_each_other) {
  const int ranks = (int)strlen(expected);
  VisibleGpus visible[MOST_RANKS] = {0};
  int taken[MOST_RANKS];
  for (int rank = 0; rank < ranks; rank++)
    for (const char *letter = seen[rank]; *letter; letter++)
      visible[rank].ids[visible[rank].count++][GPU_ID_BYTES - 1] = *letter;
  for (int rank = 0; rank < ranks; rank++) {
    const GpuChoice choice = choose_gpu(ranks, visible, rank, taken);
    assert_int_equal(seen[rank][choice.index], expected[rank]);
    assert_int_equal(choice.ranks_on_gpu, sharers[rank] - '0');
    assert_int_equal(choice.sees_all_taken, see_each_other);
  }
}

#define SEEN(...) ((const char *const[]){__VA_ARGS__})

TEST(all_are_visible) {
  assert_choices(SEEN("abcd", "abcd", "abcd", "abcd"), "abcd", "1111", true);
  assert_choices(SEEN("abcd", "abcd"), "ab", "11", true);
  assert_choices(SEEN("a"), "a", "1", true);
}

TEST(each_sees_its_own_first) { assert_choices(SEEN("abc", "bca", "cab"), "abc", "111", true); }

TEST(each_sees_one) { assert_choices(SEEN("c", "a", "d", "b"), "cadb", "1111", false); }

TEST(each_sees_those_of_its_socket) { assert_choices(SEEN("ab", "cd", "ab", "cd"), "acbd", "1111", false); }

TEST(more_ranks_than_gpus_share_them_evenly) {
  assert_choices(SEEN("ab", "ab", "ab", "ab", "ab"), "ababa", "32323", true);
  assert_choices(SEEN("a", "a", "a"), "aaa", "333", true);
  assert_choices(SEEN("a", "a", "b"), "aab", "221", false);
}

int run_gpu_choice_tests(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(all_are_visible), cmocka_unit_test(each_sees_its_own_first),
                                     cmocka_unit_test(each_sees_one), cmocka_unit_test(each_sees_those_of_its_socket),
                                     cmocka_unit_test(more_ranks_than_gpus_share_them_evenly)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
