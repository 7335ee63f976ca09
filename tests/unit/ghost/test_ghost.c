/* Every rank but the last of several owns OWNED entries, and has entries 3 and 1 of each other such rank as ghosts. */
#include "device/memory.h"
#include "ghost/algebra.h"
#include "ghost/exchange.h"
#include "ghost/remote_entries.h"
#include "tests/unit/support.h"

enum { OWNED = 5000, MAX_RANKS = 8 };

static struct {
  int rank, owners, ranks[MAX_RANKS];
  int32_t start[MAX_RANKS], exports[2 * MAX_RANKS];
  GhostLayout layout;
  GhostedVector vector;
  double host[OWNED + 2 * MAX_RANKS];
} ring;

static int set_up(__attribute__((unused)) void **state) {
  MPI_Comm_rank(PETSC_COMM_WORLD, &ring.rank);
  MPI_Comm_size(PETSC_COMM_WORLD, &ring.owners);
  ring.owners -= ring.owners > 1;
  int count = 0;
  for (int other = 0; other < ring.owners && ring.rank < ring.owners; other++) {
    if (other == ring.rank) continue;
    ring.ranks[count] = other;
    ring.exports[ring.start[count]] = 3;
    ring.exports[ring.start[count] + 1] = 1;
    count++;
    ring.start[count] = 2 * count;
  }
  const GhostPattern pattern = {
      ring.rank < ring.owners ? OWNED : 0, 2 * count, count, ring.ranks, ring.start, ring.start, ring.exports};
  memset(ring.host, 0, sizeof ring.host);
  return ghost_layout_create(PETSC_COMM_WORLD, (Hardware){.device = test_device}, FP64, pattern, &ring.layout) ||
         vector_create(&ring.layout, &ring.vector);
}

static int tear_down(__attribute__((unused)) void **state) {
  return vector_destroy(&ring.vector) || ghost_layout_destroy(&ring.layout);
}

static void upload(void) {
  OK(memory_transfer(test_device, ring.vector.values, ring.host, local_length(&ring.layout) * sizeof(double)));
}
static void download(void) {
  OK(memory_transfer(test_device, ring.host, ring.vector.values, local_length(&ring.layout) * sizeof(double)));
}

static void assert_ghosts_are_zero(void) {
  download();
  for (int g = 0; g < ring.layout.pattern.ghost_count; g++) assert_true(ring.host[OWNED + g] == 0);
}

TEST(ghosts_take_their_owners_values) {
  for (int i = 0; i < OWNED; i++) ring.host[i] = 10 * ring.rank + i;
  upload();
  OK(update_ghosts(&ring.vector));
  download();
  for (int g = 0; g < ring.layout.pattern.ghost_count; g++) {
    const int owner = ring.ranks[g / 2];
    assert_true(ring.host[OWNED + g] == 10 * owner + ring.exports[g]);
  }
  OK(zero_out_ghosts(&ring.vector));
  assert_ghosts_are_zero();
}

/* Sums of these depend on their order. */
static double contribution(int rank) { return rank % 2 ? -1e17 : 1e17 + 64 * rank; }

TEST(compress_adds_in_the_order_of_the_ranks) {
  ring.host[3] = 1;
  for (int g = 0; g < ring.layout.pattern.ghost_count; g++) ring.host[OWNED + g] = g % 2 ? 2 : contribution(ring.rank);
  upload();
  OK(compress_sums(&ring.vector));
  assert_ghosts_are_zero();
  double expected = 1;
  for (int n = 0; n < ring.layout.pattern.neighbor_count; n++) expected += contribution(ring.ranks[n]);
  assert_true(ring.host[3] == expected && ring.host[1] == 2 * ring.layout.pattern.neighbor_count && ring.host[2] == 0);
}

TEST(all_copies_take_the_maximum) {
  for (size_t i = 0; i < local_length(&ring.layout); i++) ring.host[i] = ring.rank - 10;
  upload();
  OK(share_maximum(&ring.vector));
  download();
  for (size_t i = 0; i < local_length(&ring.layout); i++)
    assert_true(ring.host[i] == (i == 1 || i == 3 || i >= OWNED ? ring.owners - 1 : ring.rank) - 10);
}

TEST(algebra_covers_exactly_the_owned_entries) {
  for (size_t i = 0; i < local_length(&ring.layout); i++) ring.host[i] = i < OWNED ? (double)i : 1e9;
  upload();
  GhostedVector y;
  double dot, sum, largest;
  OK(vector_create(&ring.layout, &y));
  OK(vector_combine((Combination){.shift = NAN}, &y));
  OK(vector_combine((Combination){.a = -2, .x = &ring.vector, .b = 0, .y = &y, .shift = -1}, &y));
  OK(vector_reduce(REDUCE_DOT, &ring.vector, &y, &dot));
  OK(vector_reduce(REDUCE_ABSOLUTE_SUM, &y, NULL, &sum));
  OK(vector_reduce(REDUCE_ABSOLUTE_MAXIMUM, &y, NULL, &largest));
  const double n = OWNED;
  assert_true(dot == -ring.owners * ((n - 1) * n * (2 * n - 1) / 3 + (n - 1) * n / 2));
  assert_true(sum == ring.owners * n * n && largest == 2 * n - 1);
  OK(vector_reduce(REDUCE_SUM, &y, NULL, &sum));
  assert_true(sum == -ring.owners * n * n);
  /* All entries have one sign, so a zero from a rank without entries, or from past the end, would show. */
  OK(vector_reduce(REDUCE_MAXIMUM, &y, NULL, &largest));
  assert_true(largest == -1);
  OK(vector_take_magnitudes(&y));
  OK(vector_reduce(REDUCE_NEGATED_MINIMUM, &y, NULL, &largest));
  assert_true(largest == -1);
  OK(vector_destroy(&y));
}

#define ON_RING(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

TEST(a_derived_layout_inherits_the_route) {
  for (Route route = ROUTE_STAGED; route <= ROUTE_DIRECT; route++) {
    GhostLayout layout;
    RemoteEntries remote;
    const PetscInt wanted = 0;
    int32_t local;
    OK(ghost_layout_create(PETSC_COMM_WORLD, (Hardware){test_device, route}, FP64, ring.layout.pattern, &layout));
    OK(remote_entries_create(&layout, 1, &wanted, &local, &remote));
    assert_int_equal(remote.layout.route, route);
    OK(remote_entries_destroy(&remote));
    OK(ghost_layout_destroy(&layout));
  }
}

int run_ghost_tests(void) {
  const struct CMUnitTest tests[] = {
      ON_RING(a_derived_layout_inherits_the_route), ON_RING(ghosts_take_their_owners_values),
      ON_RING(compress_adds_in_the_order_of_the_ranks), ON_RING(all_copies_take_the_maximum),
      ON_RING(algebra_covers_exactly_the_owned_entries)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
