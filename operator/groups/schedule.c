#include "operator/groups/schedule.h"
#include "device/memory.h"
#include "operator/geometry/geometry.h"

/* Some 20 to 50 cells share a corner of a hanging face. That many colors would make small waves, which stall the GPU
 * because each waits for the one before. So the colors are limited, and elements that a window cannot color move to
 * the next window. To leave few of them over at the end, the hanging cells of the last EARLY_WINDOWS windows are
 * taken early. */
enum { COLORS = 10, UNCOLORED = COLORS, EARLY_WINDOWS = 3, FAMILY = 64, CLUSTER_COLORS = 31 };

/* Two elements share a DoF only if they share a corner. That holds at a hanging face too, since its DoFs include the
 * parent's corners. */
typedef struct {
  int count;
  const int32_t *dofs;
} Corners;

typedef struct {
  const Elements *elements;
  uint32_t *at_corner;
  Schedule *schedule;
  size_t batch_capacity;
  int corner_count;
  int32_t *corner_dofs; /* of all elements; only for coloring */
} Builder;

static Corners corners_of(const Builder *builder, int32_t element) {
  if (element == IDLE_SLOT) return (Corners){0};
  return (Corners){builder->corner_count, &builder->corner_dofs[(size_t)element * builder->corner_count]};
}

bool touches_itself(const Elements *elements, int32_t element) {
  int32_t dofs[8];
  for (int k = 0; k < corners_per_element(elements); k++) {
    dofs[k] = corner_dof(elements, element, k);
    for (int earlier = 0; earlier < k; earlier++)
      if (dofs[k] == dofs[earlier]) return true;
  }
  return false;
}

static void mark_corners(const Builder *builder, int32_t element, uint32_t mark) {
  const Corners corners = corners_of(builder, element);
  for (int k = 0; k < corners.count; k++) builder->at_corner[corners.dofs[k]] = mark;
}

/* Gives some elements the first of `limit` colors that none of their corners has yet. Returns `limit` if all are taken.
 */
static uint8_t take_first_free_color(const Builder *builder, int count, const int32_t *members, int limit) {
  uint32_t taken = 0;
  for (int i = 0; i < count; i++) {
    const Corners corners = corners_of(builder, members[i]);
    for (int k = 0; k < corners.count; k++) taken |= builder->at_corner[corners.dofs[k]];
  }
  const int color = __builtin_ctz(~taken | 1u << limit);
  for (int i = 0; i < count && color < limit; i++) {
    const Corners corners = corners_of(builder, members[i]);
    for (int k = 0; k < corners.count; k++) builder->at_corner[corners.dofs[k]] |= 1u << color;
  }
  return (uint8_t)color;
}

/* Reserves the slots of a wave of `count` elements, and returns the first of them. */
static PetscErrorCode append_wave(Builder *builder, int32_t count, size_t *first_slot) {
  PetscFunctionBeginUser;
  Schedule *schedule = builder->schedule;
  const size_t width = (size_t)schedule->cells_per_batch;
  *first_slot = schedule->batch_count * width;
  if (count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  schedule->batch_count += (int32_t)((count + width - 1) / width);
  if ((size_t)schedule->batch_count > builder->batch_capacity) {
    builder->batch_capacity = 2 * (size_t)schedule->batch_count;
    PetscCall(PetscRealloc(builder->batch_capacity * width * sizeof(int32_t), &schedule->slots));
    PetscCall(PetscRealloc((builder->batch_capacity + 1) * sizeof(int32_t), &schedule->wave_start));
  }
  schedule->wave_start[++schedule->wave_count] = schedule->batch_count;
  for (size_t slot = *first_slot + count; slot < schedule->batch_count * width; slot++)
    schedule->slots[slot] = IDLE_SLOT;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Leaves in `pending` the elements for which the colors ran out. */
static PetscErrorCode append_waves(Builder *builder, bool colored, int32_t *count, int32_t *pending, uint8_t *colors) {
  PetscFunctionBeginUser;
  int32_t sizes[COLORS + 1] = {0};
  size_t next_slot[COLORS];
  for (int32_t i = 0; i < *count; i++) {
    colors[i] = colored ? take_first_free_color(builder, 1, &pending[i], COLORS) : 0;
    sizes[colors[i]]++;
  }
  for (int32_t i = 0; colored && i < *count; i++) mark_corners(builder, pending[i], 0);
  for (int color = 0; color < COLORS; color++) PetscCall(append_wave(builder, sizes[color], &next_slot[color]));
  for (int hanging = builder->elements->masks != NULL; hanging >= 0; hanging--)
    for (int32_t i = 0; i < *count; i++)
      if (colors[i] != UNCOLORED && (mask_of(builder->elements, pending[i]) != 0) == hanging)
        builder->schedule->slots[next_slot[colors[i]]++] = pending[i];
  int32_t left = 0;
  for (int32_t i = 0; i < *count; i++)
    if (colors[i] == UNCOLORED) pending[left++] = pending[i];
  *count = left;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For each corner of each slot, finds the latest batch that touched the same DoF before, or -1. */
static void trace_corners(const Builder *builder, int32_t *last) {
  const Schedule *schedule = builder->schedule;
  const int32_t *slot = schedule->slots;
  for (int32_t batch = 0; batch < schedule->batch_count; batch++)
    for (int cell = 0; cell < schedule->cells_per_batch; cell++) {
      const Corners corners = corners_of(builder, *slot++);
      for (int k = 0; k < builder->corner_count; k++) {
        *last++ = k < corners.count ? (int32_t)builder->at_corner[corners.dofs[k]] - 1 : -1;
        if (k < corners.count) builder->at_corner[corners.dofs[k]] = (uint32_t)batch + 1;
      }
    }
#pragma omp parallel for
  for (size_t k = 0; k < (size_t)builder->elements->count * builder->corner_count; k++)
    __atomic_store_n(&builder->at_corner[builder->corner_dofs[k]], 0, __ATOMIC_RELAXED);
}

static PetscErrorCode find_predecessors(const Builder *builder) {
  PetscFunctionBeginUser;
  Schedule *schedule = builder->schedule;
  const int32_t per_batch = schedule->cells_per_batch * builder->corner_count;
  int32_t *last, *listed_for, *lengths;
  PetscCall(memory_allocate(ON_HOST, (size_t)schedule->batch_count * per_batch * sizeof *last, &last));
  trace_corners(builder, last);
  PetscCall(PetscCalloc2(schedule->batch_count, &listed_for, schedule->batch_count, &lengths));
  for (int32_t batch = 0; batch < schedule->batch_count; batch++) {
    int32_t *list = &last[(size_t)batch * per_batch];
    listed_for[batch] = batch;
    for (int32_t k = 0; k < per_batch; k++) {
      if (list[k] < 0 || listed_for[list[k]] == batch) continue;
      listed_for[list[k]] = batch;
      list[lengths[batch]++] = list[k];
    }
    schedule->predecessor_width = PetscMax(schedule->predecessor_width, lengths[batch]);
  }
  const size_t width = (size_t)schedule->predecessor_width;
  PetscCall(PetscMalloc1(schedule->batch_count * width, &schedule->predecessors));
  for (int32_t batch = 0; batch < schedule->batch_count; batch++)
    for (int32_t k = 0; k < schedule->predecessor_width; k++)
      schedule->predecessors[batch * width + k] = k < lengths[batch] ? last[(size_t)batch * per_batch + k] : -1;
  PetscCall(PetscFree2(listed_for, lengths));
  PetscCall(memory_free(ON_HOST, &last));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode schedule_one_by_one(Builder *builder, int32_t count, const int32_t *members,
                                          ScheduleSettings settings) {
  PetscFunctionBeginUser;
  const Elements *elements = builder->elements;
  /* All windows have the same size, because a short last one would make a chain of small waves. The size is a
   * multiple of FAMILY, so that cells refined from one ancestor stay together and greedy coloring needs the fewest
   * colors. */
  const int32_t windows = PetscMax(1, (count + settings.window / 2) / settings.window);
  const int32_t window = (count / windows / FAMILY + 1) * FAMILY;
  int32_t *pending;
  uint8_t *colors;
  PetscCall(PetscMalloc2(count, &pending, count, &colors));
  for (int32_t next = 0, next_hanging = 0, waiting = 0; next < count || waiting > 0;) {
    const int32_t end = next + PetscMin(window, count - next);
    const bool near_the_end = settings.colored && (count - next) / EARLY_WINDOWS <= window;
    for (; next_hanging < (near_the_end ? count : end); next_hanging++)
      if (mask_of(elements, members[next_hanging])) pending[waiting++] = members[next_hanging];
    for (; next < end; next++)
      if (!mask_of(elements, members[next])) pending[waiting++] = members[next];
    PetscCall(append_waves(builder, settings.colored, &waiting, pending, colors));
  }
  PetscCall(PetscFree2(pending, colors));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A batch is a run of consecutive members, and has one color. `pending` lists the first member of each that has no
 * wave yet. The last run may be short. */
static PetscErrorCode schedule_clusters(Builder *builder, int32_t count, const int32_t *members,
                                        ScheduleSettings settings) {
  PetscFunctionBeginUser;
  const int32_t width = settings.cells_per_batch, clusters = (count + width - 1) / width;
  const int32_t window = clusters / PetscMax(1, (count + settings.window / 2) / settings.window) + 1;
  int32_t *pending;
  uint8_t *colors;
  PetscCall(PetscMalloc2(clusters, &pending, clusters, &colors));
  for (int32_t next = 0, waiting = 0; next < clusters || waiting > 0;) {
    for (const int32_t end = PetscMin(clusters, next + window); next < end; next++) pending[waiting++] = next * width;
    int32_t sizes[CLUSTER_COLORS + 1] = {0}, left = 0;
    size_t next_slot[CLUSTER_COLORS];
    for (int32_t i = 0; i < waiting; i++) {
      const int size = PetscMin(width, count - pending[i]);
      colors[i] = settings.colored ? take_first_free_color(builder, size, &members[pending[i]], CLUSTER_COLORS) : 0;
      sizes[colors[i]] += size;
    }
    for (int color = 0; color < CLUSTER_COLORS; color++)
      PetscCall(append_wave(builder, sizes[color], &next_slot[color]));
    for (int32_t i = 0; i < waiting; i++) {
      if (colors[i] == CLUSTER_COLORS) pending[left++] = pending[i];
      for (int32_t k = pending[i]; colors[i] < CLUSTER_COLORS && k < PetscMin(count, pending[i] + width); k++) {
        builder->schedule->slots[next_slot[colors[i]]++] = members[k];
        if (settings.colored) mark_corners(builder, members[k], 0);
      }
    }
    waiting = left;
  }
  PetscCall(PetscFree2(pending, colors));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode schedule_create(const Elements *elements, int32_t count, const int32_t *members,
                               ScheduleSettings settings, uint32_t *scratch, Schedule *schedule) {
  PetscFunctionBeginUser;
  *schedule = (Schedule){.cells_per_batch = settings.cells_per_batch};
  PetscCall(PetscCalloc1(1, &schedule->wave_start));
  Builder builder = {elements, scratch, schedule, .corner_count = corners_per_element(elements)};
  if (settings.colored) PetscCall(list_corner_dofs(elements, &builder.corner_dofs));
  PetscCall((elements->is_simplex ? schedule_clusters : schedule_one_by_one)(&builder, count, members, settings));
  if (settings.colored && !settings.wave_by_wave) PetscCall(find_predecessors(&builder));
  PetscCall(memory_free(ON_HOST, &builder.corner_dofs));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode schedule_destroy(Schedule *schedule) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(schedule->slots));
  PetscCall(PetscFree(schedule->wave_start));
  PetscCall(PetscFree(schedule->predecessors));
  PetscFunctionReturn(PETSC_SUCCESS);
}
