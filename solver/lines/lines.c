#include "solver/lines/lines.h"
#include "device/memory.h"
#include "ghost/remote_entries.h"
#include "solver/lines/line_graph.h"
#include "solver/lines/loops.h"

struct Lines {
  RemoteEntries remote; /* the entries of other ranks that lie on this rank's lines */
  size_t bundle_count;
  LineArgs args;
};

static PetscErrorCode graph_create(const GhostLayout *layout, const Region *regions, const PetscInt *numbers,
                                   const double *grounded, LineGraph *graph) {
  PetscFunctionBeginUser;
  *graph = (LineGraph){.comm = layout->comm, .count = (PetscInt)local_length(layout)};
  PetscCall(share_create(layout->comm, layout->pattern.owned_count, &graph->owned));
  PetscCall(memory_allocate(ON_HOST, graph->count * sizeof(LineNode), &graph->nodes));
#pragma omp parallel for
  for (PetscInt k = 0; k < graph->count; k++)
    graph->nodes[k] = (LineNode){.number = numbers[k], .linked = {NO_LINK, NO_LINK}};
  for (int r = 0; r < REGION_COUNT; r++) add_conductors(&regions[r], graph);
  for (PetscInt k = 0; grounded && k < graph->owned.count; k++)
    graph->nodes[k].to_ground += (float)fmax(0, grounded[k]);
#pragma omp parallel for
  for (PetscInt k = 0; k < graph->owned.count; k++)
    if (numbers[k] < 0) graph->nodes[k] = (LineNode){.number = graph->owned.first + k, .linked = {NO_LINK, NO_LINK}};
  PetscCall(gather_lines(graph));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A walk along a line, from one of its ends. */
typedef struct {
  PetscInt place, from;
} Walk;

/* Returns false at the other end. */
static bool walk_on(const LineGraph *graph, Walk *walk) {
  const LineNode *node = &graph->nodes[walk->place];
  const PetscInt next = node->linked[side_away_from(node, walk->from)];
  if (next != NO_LINK) *walk = (Walk){place_of_node(graph, next), node->number};
  return next != NO_LINK;
}

enum { UNSEEN = 0, NOT_A_START = -1 };

/* A line starts at the end that comes first. That end gets the line's length, and its other nodes get NOT_A_START. */
static void measure_line(const LineGraph *graph, PetscInt end, int32_t *lengths) {
  Walk walk = {end, NO_LINK};
  int32_t length = 1;
  while (walk_on(graph, &walk)) length++;
  if (walk.place < end) return;
  for (walk = (Walk){end, NO_LINK}; walk_on(graph, &walk);) lengths[walk.place] = NOT_A_START;
  lengths[end] = length;
}

static void measure_lines(const LineGraph *graph, int32_t *lengths) {
#pragma omp parallel for schedule(dynamic, 4096)
  for (PetscInt k = 0; k < graph->count; k++)
    if (graph->nodes[k].linked[0] == NO_LINK || graph->nodes[k].linked[1] == NO_LINK) measure_line(graph, k, lengths);
  /* What is left are rings, which are cut open. */
  for (PetscInt k = 0; k < graph->count; k++) {
    if (lengths[k] != UNSEEN) continue;
    LineNode *first = &graph->nodes[k], *last = &graph->nodes[place_of_node(graph, first->linked[0])];
    ground_link(first, 0);
    ground_link(last, last->linked[1] == first->number);
    measure_line(graph, k, lengths);
  }
}

/* The new array lists the lines' starts, with the longest lines first. */
static PetscErrorCode sort_lines(PetscInt count, const int32_t *lengths, PetscInt *line_count, PetscInt **starts) {
  PetscFunctionBeginUser;
  int32_t longest = 0;
  PetscInt *next;
  for (PetscInt k = 0; k < count; k++) longest = PetscMax(longest, lengths[k]);
  PetscCall(PetscCalloc1(longest + 1, &next));
  for (PetscInt k = 0; k < count; k++)
    if (lengths[k] > 0) next[lengths[k] - 1]++;
  for (int32_t length = longest; length > 0; length--) next[length - 1] += next[length];
  *line_count = next[0];
  PetscCall(PetscMalloc1(*line_count, starts));
  for (PetscInt k = 0; k < count; k++)
    if (lengths[k] > 0) (*starts)[next[lengths[k]]++] = k;
  PetscCall(PetscFree(next));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Eliminating a node puts its way to the ground in series with its link to the next. In this form nothing is
 * subtracted, so the weak conductors keep their digits beside the strong ones. */
static void factor_line(const LineGraph *graph, PetscInt start, int32_t *entries, float *carries,
                        float *inverse_pivots) {
  Walk walk = {start, NO_LINK};
  double behind = 0;
  size_t slot = 0;
  do {
    const LineNode *node = &graph->nodes[walk.place];
    const double to_ground = node->to_ground + behind, link = node->conductances[side_away_from(node, walk.from)];
    const double inverse = to_ground + link > 0 ? 1 / (to_ground + link) : 0;
    entries[slot] = (int32_t)walk.place;
    carries[slot] = (float)(link * inverse);
    inverse_pivots[slot] = (float)inverse;
    behind = link * to_ground * inverse;
    slot += BUNDLE_LINES;
  } while (walk_on(graph, &walk));
}

static PetscErrorCode factor_lines(const LineGraph *graph, Device device, Lines *lines) {
  PetscFunctionBeginUser;
  PetscInt count, *starts;
  int32_t *lengths, *entries;
  int64_t *bundle_starts;
  float *carries, *inverse_pivots;
  PetscCall(memory_allocate(ON_HOST, graph->count * sizeof *lengths, &lengths));
  measure_lines(graph, lengths);
  PetscCall(sort_lines(graph->count, lengths, &count, &starts));
  const size_t bundles = lines->bundle_count = ((size_t)count + BUNDLE_LINES - 1) / BUNDLE_LINES;
  PetscCall(memory_allocate(ON_HOST, (bundles + 1) * sizeof *bundle_starts, &bundle_starts));
  for (size_t b = 0; b < bundles; b++)
    bundle_starts[b + 1] = bundle_starts[b] + (int64_t)lengths[starts[b * BUNDLE_LINES]] * BUNDLE_LINES;
  const size_t bytes = (size_t)bundle_starts[bundles] * sizeof(float);
  void *arrays[] = {&entries, &carries, &inverse_pivots};
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(arrays); a++) PetscCall(memory_allocate(ON_HOST, bytes, arrays[a]));
#pragma omp parallel for schedule(dynamic, 16)
  for (size_t b = 0; b < bundles; b++) {
    for (int64_t slot = bundle_starts[b]; slot < bundle_starts[b + 1]; slot++) entries[slot] = NO_ENTRY;
    for (size_t line = b * BUNDLE_LINES, slot = (size_t)bundle_starts[b];
         line < PetscMin((b + 1) * BUNDLE_LINES, (size_t)count); line++, slot++)
      factor_line(graph, starts[line], &entries[slot], &carries[slot], &inverse_pivots[slot]);
  }
  PetscCall(PetscFree(starts));
  PetscCall(memory_free(ON_HOST, &lengths));
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(arrays); a++) PetscCall(memory_move(device, bytes, arrays[a]));
  PetscCall(memory_move(device, (bundles + 1) * sizeof *bundle_starts, &bundle_starts));
  lines->args = (LineArgs){
      .bundle_starts = bundle_starts, .entries = entries, .carries = carries, .inverse_pivots = inverse_pivots};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode lines_create(const GhostLayout *layout, const Region regions[REGION_COUNT], const PetscInt *numbers,
                            const double *grounded, Lines **created) {
  PetscFunctionBeginUser;
  LineGraph graph;
  PetscInt *wanted;
  int32_t *places; /* they follow the owned entries in order, as in the graph */
  PetscCall(PetscNew(created));
  PetscCall(graph_create(layout, regions, numbers, grounded, &graph));
  const PetscInt foreign = graph.count - graph.owned.count;
  PetscCall(PetscMalloc2(foreign, &wanted, foreign, &places));
  for (PetscInt k = 0; k < foreign; k++) wanted[k] = graph.nodes[graph.owned.count + k].number;
  PetscCall(remote_entries_create(layout, (size_t)foreign, wanted, places, &(*created)->remote));
  PetscCall(PetscFree2(wanted, places));
  PetscCall(factor_lines(&graph, layout->device, *created));
  (*created)->args.seed = (uint64_t)graph.owned.first;
  PetscCall(memory_free(ON_HOST, &graph.nodes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode lines_destroy(Lines *lines) {
  PetscFunctionBeginUser;
  if (!lines) PetscFunctionReturn(PETSC_SUCCESS);
  void *arrays[] = {&lines->args.bundle_starts, &lines->args.entries, &lines->args.carries,
                    &lines->args.inverse_pivots};
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(arrays); a++)
    PetscCall(memory_free(lines->remote.layout.device, arrays[a]));
  PetscCall(remote_entries_destroy(&lines->remote));
  PetscCall(PetscFree(lines));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An owner sets an entry to zero if its line is elsewhere, so the sum over the ranks is the line's own result. */
static PetscErrorCode run_on_lines(Lines *lines, bool is_random, GhostedVector *vector) {
  PetscFunctionBeginUser;
  const Device device = vector->layout->device;
  const size_t items = lines->bundle_count * (device == ON_GPU ? BUNDLE_LINES : 1);
  LineArgs args = lines->args;
  PetscCall(remote_entries_gather(&lines->remote, vector));
  args.values = remote_entries_array(&lines->remote, vector);
  if (is_random)
    RUN_LOOP(device, randomize_lines, items, &args);
  else
    RUN_LOOP(device, solve_lines, items, &args);
  PetscCall(remote_entries_sum(&lines->remote, vector));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode lines_solve(Lines *lines, GhostedVector *vector) { return run_on_lines(lines, false, vector); }
PetscErrorCode lines_randomize(Lines *lines, GhostedVector *vector) { return run_on_lines(lines, true, vector); }

bool lines_are_local(const Lines *lines) { return has_no_neighbors(&lines->remote.layout); }
