/* Run by the build: plan_blocks DIM DEGREE SET HEADER. Chooses each GPU kernel's block size, and searches for
 * the padding of its shared memory with the fewest bank conflicts. */
#include "operator/kernels/args.h"
#include <stdio.h>
#include <stdlib.h>

/* Shared memory has 32 banks. An FP64 number takes two of them, so an access serves half a warp at a time. */
enum { WARP = 32, BANKS = 32, MOST_PADDING = 15, REGISTER_FILE = 65536, CELL = 3 };

typedef struct {
  int max_threads, registers;
} Budget;

/* Measured on an H100; docs/performance.md has the method. */
static Budget budget_of(Precision precision, Form form, int points) {
  if (form == FORM_ANISOTROPIC) return (Budget){160, precision == FP32 ? 96 : 128}; /* not tuned */
  if (form == FORM_COUPLED) return (Budget){160, precision == FP32 ? 64 : points <= 8 ? 96 : 128};
  if (precision == FP32 && (form == FORM_KRONECKER || form == FORM_MASS)) return (Budget){128, points <= 6 ? 40 : 56};
  if (precision == FP32) return (Budget){points <= 6 ? 128 : 256, points <= 6 ? 64 : 80};
  if (form == FORM_KRONECKER || form == FORM_MASS) return (Budget){128, points <= 6 ? 48 : 80};
  if (points <= (form == FORM_STORED ? 4 : 5)) return (Budget){128, 96};
  return (Budget){points <= 6 ? 128 : 256, 128};
}

typedef struct {
  int dim, nodes, banks;
  int extent[4]; /* of x, y, z and the cells */
} Block;

typedef struct {
  int stride[4], size;
} Padding;

static int whole_warps(int threads) { return (threads + WARP - 1) / WARP * WARP; }

static int best_cell_count(int lines, int max_threads) {
  int best = 1;
  for (int cells = 2; cells * lines <= max_threads; cells++)
    if (cells * whole_warps(best * lines) + max_threads / lines >= best * whole_warps(cells * lines)) best = cells;
  return best;
}

/* How many passes shared memory needs when every line along `direction` accesses one number. Bank conflicts add
 * passes. */
static int bank_passes(const Block *block, const Padding *padding, int direction) {
  const int first = first_across(direction), second = second_across(direction);
  const int width = first < direction ? block->nodes : block->extent[first];
  const int height = second < direction ? block->nodes : block->extent[second];
  const int threads = width * height * block->extent[CELL];
  int total = 0;
  for (int start = 0; start < threads; start += block->banks) {
    int hits[BANKS] = {0}, most = 0;
    for (int t = start; t < start + block->banks && t < threads; t++) {
      const int address = t % width * padding->stride[first] + t / width % height * padding->stride[second] +
                          t / width / height * padding->stride[CELL];
      if (++hits[address & (block->banks - 1)] > most) most++;
    }
    total += most;
  }
  return total;
}

/* In 3D the lines along y count twice, because their phases access more fields. Padding has a small cost too,
 * because it lowers the occupancy. */
static double cost_of(const Block *block, const Padding *padding) {
  double total = 0;
  for (int d = 0; d < block->dim; d++)
    total += (d == 1 && block->dim == 3 ? 2.0 : 1.0) * bank_passes(block, padding, d);
  const int needed = block->extent[0] * block->extent[1] * block->extent[2] * block->extent[CELL];
  return total * (1 + 0.5 * (padding->size - needed) / needed);
}

/* Tries every order of the directions whose bits are not yet set in `ordered`, each with every padding. */
static void search(const Block *block, Padding padding, int ordered, Padding *best, double *best_cost) {
  if (ordered == 15) {
    const double cost = cost_of(block, &padding);
    if (cost < *best_cost) *best = padding, *best_cost = cost;
    return;
  }
  for (int d = 0; d < 4; d++) {
    if (ordered >> d & 1) continue;
    const int most_padding = padding.size == 1 || block->extent[d] == 1 ? 0 : padding.size / 3 + 1;
    for (int extra = 0; extra <= most_padding && extra <= MOST_PADDING; extra++) {
      Padding next = padding;
      next.stride[d] = padding.size + extra;
      next.size = next.stride[d] * (block->extent[d] - 1) + padding.size;
      search(block, next, ordered | 1 << d, best, best_cost);
    }
  }
}

static void print_plan(FILE *header, Precision precision, int dim, int nodes, int points, Form form) {
  const int extent = form == FORM_KRONECKER ? nodes : points, lines = integer_power(extent, dim - 1);
  const Budget budget = budget_of(precision, form, extent);
  const int components = COMPONENTS_OF(form, dim), cells = best_cell_count(components * lines, budget.max_threads);
  const int threads = whole_warps(cells * components * lines), length = IS_COUPLED(form) ? points : nodes;
  const Block block = {dim,
                       nodes,
                       precision == FP32 ? BANKS : BANKS / 2,
                       {length, dim > 1 ? extent : 1, dim > 2 ? extent : 1, cells * components}};
  Padding best = {{0}, 0};
  double best_cost = 1e300;
  search(&block, (Padding){.size = 1}, 0, &best, &best_cost);
  const int min_blocks = REGISTER_FILE / (threads * budget.registers);
  fprintf(header, "    {%d, %d, %d, {{%d, %d, %d}, %d, %d}}, /* passes", cells, threads,
          min_blocks < 32 ? min_blocks : 32, best.stride[0], best.stride[1], best.stride[2], best.stride[CELL],
          best.size);
  for (int d = 0; d < dim; d++) fprintf(header, " %d", bank_passes(&block, &best, d));
  fprintf(header, " */\n");
}

int main(int argc, char **argv) {
  FILE *header = argc == 5 ? fopen(argv[4], "w") : NULL;
  if (!header) return EXIT_FAILURE;
  const int dim = (int)strtol(argv[1], NULL, 10), nodes = (int)strtol(argv[2], NULL, 10) + 1;
  const int set = (int)strtol(argv[3], NULL, 10), points = nodes + (set == QUADRATURE_GAUSS_EXTRA);
  fprintf(header, "constexpr BlockPlan block_plans[FORM_COUNT] = {\n");
  for (Form form = 0; form < FORM_COUNT; form++)
    print_plan(header, set == FP32_SET ? FP32 : FP64, dim, nodes, points, form);
  fprintf(header, "};\n");
  return fclose(header) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
