/* The tile launcher: who runs in each stage, and what a barrier waits for. */
#include "device/loop.h"
#include "device/memory.h"
#include "device/tile_launch.h"
#include "tests/unit/device/tile_probes.h"
#include "tests/unit/support.h"

typedef struct {
  void (*on_host)(const ProbeArgs *args, int number, int *shared);
  GpuKernel *on_gpu;
  Extent stages[PROBE_STAGES];
} TileProbe;

static const TileProbe probes[] = {
    {probe_plain, GPU_KERNEL(probe_plain_kernel), {{NO_HALO}, {NO_HALO}, {NO_HALO}}},
    {probe_even, GPU_KERNEL(probe_even_kernel), {{NO_HALO}, {SMALL_EVEN_HALO}, {EVEN_HALO}}},
    {probe_lopsided, GPU_KERNEL(probe_lopsided_kernel), {{NO_HALO}, {SMALL_LOPSIDED_HALO}, {LOPSIDED_HALO}}}};
static const int domains[][2] = {{128, 128}, {123, 50}, {5, 5}};

enum { MOST_TILES = 64 };

typedef struct {
  const TileProbe *probe;
  const int *domain;
  Tiling tiling;
  int tiles, visits[MOST_TILES][PROBE_STAGES][PROBE_POINTS], sums[MOST_TILES][PROBE_POINTS];
} Outcome;

static void run_probe(Outcome *outcome) {
  ProbeArgs args = {{outcome->domain[0], outcome->domain[1]}, NULL, NULL};
  int shared[PROBE_POINTS];
  OK(memory_allocate(test_device, sizeof outcome->visits, &args.visits));
  OK(memory_allocate(test_device, sizeof outcome->sums, &args.sums));
  if (test_device == ON_GPU)
    OK(launch_tiles(LAUNCH_SITE, outcome->probe->on_gpu, outcome->tiling, (TileBytes){0, sizeof shared},
                    (size_t)outcome->tiles, &args));
  for (int tile = 0; test_device == ON_HOST && tile < outcome->tiles; tile++)
    outcome->probe->on_host(&args, tile, shared);
  OK(memory_transfer(test_device, outcome->visits, args.visits, sizeof outcome->visits));
  OK(memory_transfer(test_device, outcome->sums, args.sums, sizeof outcome->sums));
  OK(memory_free(test_device, &args.visits));
  OK(memory_free(test_device, &args.sums));
}

static void for_each_tile(void (*check)(const Outcome *outcome, int tile, const int origin[2])) {
  static Outcome outcome;
  for (size_t p = 0; p < PETSC_STATIC_ARRAY_LENGTH(probes); p++)
    for (size_t d = 0; d < PETSC_STATIC_ARRAY_LENGTH(domains); d++) {
      outcome.probe = &probes[p];
      outcome.domain = domains[d];
      outcome.tiling = (Tiling){{PROBE_WIDTH, PROBE_HEIGHT}, probes[p].stages[PROBE_STAGES - 1]};
      outcome.tiles = tile_count(outcome.tiling, domains[d]);
      run_probe(&outcome);
      int tile = 0;
      for (int y = 0; y < domains[d][1]; y += PROBE_HEIGHT)
        for (int x = 0; x < domains[d][0]; x += PROBE_WIDTH) check(&outcome, tile++, (int[]){x, y});
      assert_int_equal(tile, outcome.tiles);
    }
}

/* By the definition: some point of the tile that is in the domain reaches (x, y) with the extent. */
static bool is_reached(const int domain[2], const int origin[2], Extent extent, int x, int y) {
  for (int j = y - extent.above_y; j <= y + extent.below_y; j++)
    for (int i = x - extent.above_x; i <= x + extent.below_x; i++)
      if (i >= 0 && i < PROBE_WIDTH && origin[0] + i < domain[0] && j >= 0 && j < PROBE_HEIGHT &&
          origin[1] + j < domain[1])
        return true;
  return false;
}

static void check_stages(const Outcome *outcome, int number, const int origin[2]) {
  const Tile tile = tile_of(outcome->tiling, outcome->domain, number);
  for (int stage = 0; stage < PROBE_STAGES; stage++) {
    const Extent extent = outcome->probe->stages[stage];
    int threads_within[PROBE_POINTS] = {0};
    for (int thread = 0; thread < tile_threads(outcome->tiling); thread++) {
      const TilePoint point = point_of_thread(outcome->tiling, thread);
      threads_within[probe_point(point.x, point.y)] += is_within(&tile, point, extent);
    }
    for (int point = 0; point < PROBE_POINTS; point++) {
      const bool expected = is_reached(outcome->domain, origin, extent, point % PROBE_ROW - PROBE_MARGIN,
                                       point / PROBE_ROW - PROBE_MARGIN);
      assert_int_equal(threads_within[point], expected);
      assert_int_equal(outcome->visits[number][stage][point], expected);
    }
  }
}

static void check_sums(const Outcome *outcome, int tile, const int origin[2]) {
  const Extent halo = outcome->tiling.largest;
  for (int y = 0; y < PROBE_HEIGHT && origin[1] + y < outcome->domain[1]; y++)
    for (int x = 0; x < PROBE_WIDTH && origin[0] + x < outcome->domain[0]; x++) {
      int expected = 0;
      for (int j = -halo.below_y; j <= halo.above_y; j++)
        for (int i = -halo.below_x; i <= halo.above_x; i++)
          expected += probe_label(origin[0] + x + i, origin[1] + y + j);
      assert_int_equal(outcome->sums[tile][probe_point(x, y)], expected);
    }
}

TEST(each_stage_runs_once_on_its_clipped_and_grown_tile) { for_each_tile(check_stages); }
TEST(the_halo_takes_part_in_a_barrier) { for_each_tile(check_sums); }

TEST(tiles_shrink_to_the_shared_memory) {
  const Tiling tiling = {{32, 16}, {EVEN_HALO}};
  const TileBytes bytes = {1000, 500};
  assert_int_equal(tiling_that_fits(tiling, bytes, 4, 20500).size[1], 16);
  assert_int_equal(tiling_that_fits(tiling, bytes, 4, 20499).size[1], 8);
  assert_int_equal(tiling_that_fits(tiling, bytes, 4, 1).size[1], 4);
  if (test_device == ON_HOST) return;
  OK(capture_errors());
  assert_int_not_equal(launch_tiles(LAUNCH_SITE, probes->on_gpu, tiling, (TileBytes){50000, 0}, 1, &(ProbeArgs){0}), 0);
  assert_non_null(strstr(last_error_message().text, "1000000 bytes of shared memory"));
}

int run_launcher_tests(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_stage_runs_once_on_its_clipped_and_grown_tile),
                                     cmocka_unit_test(the_halo_takes_part_in_a_barrier),
                                     cmocka_unit_test(tiles_shrink_to_the_shared_memory)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
