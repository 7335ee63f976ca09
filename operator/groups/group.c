/* Sorts the elements into groups, and lays out each group's data for its kernel. */
#include "operator/groups/group.h"
#include "device/gpu.h"
#include "device/memory.h"
#include "host/claims.h"
#include "operator/groups/coefficient_loops.h"
#include "operator/groups/kernel_tables.h"
#include "operator/laws/stored_tangent.h"
#include "operator/simplex/clusters.h"

/* An element's kind is the number of its variant, or NO_KERNEL if the apply skips it. After the isotropic variants come
 * the orthotropic ones of three geometries: first with parameters at the points, and then for each of the first few
 * uniform materials. The nonlinear ones of cells and of faces follow, and that with a stored tangent. SELF_TOUCHING is
 * added for an element that is its own periodic neighbor. Those scatter slowly on the GPU, so they get their own
 * groups. */
enum {
  GEOMETRIES = 3,
  MOST_UNIFORM_LAWS = 8,
  ORTHOTROPIC = 4 * FORM_COUNT,
  NONLINEAR = ORTHOTROPIC + GEOMETRIES * (1 + MOST_UNIFORM_LAWS),
  STORED_TANGENT = NONLINEAR + 2,
  NO_KERNEL,
  SELF_TOUCHING,
  KINDS = 2 * SELF_TOUCHING
};

/* The number of nodes that one wave should give each multiprocessor. With fewer, batches wait for their
 * predecessors. With more, a window no longer fits in the cache. */
static const int wave_nodes_per_multiprocessor[FORM_COUNT] = {
    [FORM_KRONECKER] = 5000, [FORM_AFFINE] = 3500,  [FORM_TRILINEAR] = 3000,  [FORM_STORED] = 1800,
    [FORM_MASS] = 3500,      [FORM_COUPLED] = 3000, [FORM_ANISOTROPIC] = 2400};
/* Groups without a kernel do not depend on the cache, so they take larger waves, which need fewer launches. */
enum { NO_KERNEL_WAVE_NODES = 20000, HOST_WINDOW = 512 };
/* A window of simplices, for each multiprocessor; and a cluster of those that have no kernel. */
enum { SIMPLEX_WINDOW = 8192, NO_KERNEL_CLUSTER = 64 };

/* What is known about each entry of a vector while the groups are built. */
typedef struct {
  const bool *constrained;
  bool *written;           /* [DoF]: an earlier element adds to it */
  uint32_t *first_batches; /* [DoF]: the claims of the batches that add to it first */
  uint32_t *scratch;       /* for schedule_create */
} EntryState;

static int variant_number(Form form, bool conductivity, bool reaction) {
  return 4 * (int)form + 2 * conductivity + reaction;
}
static Variant variant_from(int number) {
  if (number == STORED_TANGENT) return (Variant){FORM_STORED, .has_tangent = true};
  if (number >= NONLINEAR) return (Variant){number == NONLINEAR ? FORM_STORED : FORM_MASS, .is_nonlinear = true};
  if (number >= ORTHOTROPIC)
    return (Variant){(Form)(FORM_AFFINE + (number - ORTHOTROPIC) % GEOMETRIES), number < ORTHOTROPIC + GEOMETRIES,
                     .is_orthotropic = true};
  return (Variant){(Form)(number / 4), number & 2, number & 1, false, false, false};
}

/* Counted from 1, or 0 if the material's parameters must be stored at the points. */
static int uniform_law_number(const Region *region, const Material *material) {
  int number = 1;
  for (const Material *earlier = region->materials; earlier < material && number <= MOST_UNIFORM_LAWS; earlier++)
    number += earlier->is_orthotropic;
  return number <= MOST_UNIFORM_LAWS && is_uniformly_orthotropic(material) ? number : 0;
}

static int orthotropic_kind(const Region *region, const Material *material, Shape shape) {
  const int law = uniform_law_number(region, material);
  const bool is_stored =
      shape == SHAPE_CURVED || region->elements.is_axisymmetric || (region->elements.is_simplex && law == 0);
  const Form form = is_stored ? FORM_STORED : shape == SHAPE_TRILINEAR ? FORM_TRILINEAR : FORM_AFFINE;
  return ORTHOTROPIC + GEOMETRIES * law + (int)form - FORM_AFFINE;
}

/* The cheapest variant that is exact for the element. */
static int kind_of(const Region *region, int32_t element) {
  const Elements *elements = &region->elements;
  const Material *material = &region->materials[elements->materials[element]];
  const Shape shape = elements->shapes[element];
  const bool conductivity = stiffness_varies(material), reaction = reaction_varies(material);
  if (material->law == LAW_NONE && (!has_reaction(material) || material->has_springs)) return NO_KERNEL;
  if (is_nonlinear(material)) return NONLINEAR + (material->law == LAW_NONE);
  if (is_separable(region, element)) return variant_number(FORM_KRONECKER, false, false);
  if (material->law == LAW_NONE) return variant_number(FORM_MASS, false, false);
  if (needs_tangent(material)) return STORED_TANGENT;
  if (material->is_orthotropic) return orthotropic_kind(region, material, shape);
  if (shape == SHAPE_CURVED || elements->is_axisymmetric ||
      (conductivity && (material->law == LAW_FOURIER_TENSOR || elements->is_simplex)))
    return variant_number(FORM_STORED, conductivity && elements->is_vector, false);
  return variant_number(shape == SHAPE_TRILINEAR ? FORM_TRILINEAR : FORM_AFFINE, conductivity, reaction);
}

/* A region's elements, sorted by phase and then by kind. Within a kind they keep the order of the space-filling
 * curve. */
typedef struct {
  int32_t start[PHASE_COUNT * KINDS + 1];
  int32_t *members;
} SortedElements;

/* `is_structured` flags the elements that a tile or a brick replaces. It may be NULL. */
static PetscErrorCode sort_elements(const Region *region, const GhostPattern *pattern, const bool *is_structured,
                                    SortedElements *sorted) {
  PetscFunctionBeginUser;
  const int32_t count = region->elements.count;
  uint16_t *keys;
  PetscCall(PetscMalloc1(count, &keys));
  PetscCall(PetscMalloc1(count, &sorted->members));
#pragma omp parallel for
  for (int32_t e = 0; e < count; e++) {
    int kind = is_structured && is_structured[e] ? NO_KERNEL : kind_of(region, e);
    if (!region->elements.is_simplex && touches_itself(&region->elements, e)) kind += SELF_TOUCHING;
    keys[e] = (uint16_t)(KINDS * phase_of(&region->elements, e, pattern) + kind);
  }
  int32_t next[PHASE_COUNT * KINDS];
  for (int32_t e = 0; e < count; e++) sorted->start[keys[e] + 1]++;
  for (int key = 0; key < PHASE_COUNT * KINDS; key++) {
    next[key] = sorted->start[key];
    sorted->start[key + 1] += sorted->start[key];
  }
  for (int32_t e = 0; e < count; e++) sorted->members[next[keys[e]]++] = e;
  PetscCall(PetscFree(keys));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void write_batch_indices(const Group *group, int32_t batch, const bool *constrained, uint32_t *indices) {
  const BatchLayout layout = group->index_layout;
  const int components = components_of(&group->region->elements), lines = layout.lines / components;
  for (int cell = 0; cell < layout.cells; cell++)
    for (int component = 0; component < components; component++) {
      const int32_t element = group->schedule.slots[(size_t)batch * layout.cells + cell];
      const int32_t *dofs = group->region->elements.dofs + (size_t)PetscMax(element, 0) * lines * layout.items;
      for (int item = 0; item < layout.items; item++)
        for (int line = 0; line < lines; line++, dofs++) {
          const uint32_t entry = (uint32_t)(*dofs * components + component);
          indices[offset_in_batch(layout, cell, component * lines + line, item)] =
              element == IDLE_SLOT ? group->args.spare_entry : entry | (constrained[entry] ? INDEX_CONSTRAINED : 0);
        }
    }
}

/* Flags the first write to each entry. The loops must follow the order in which the kernels write. */
static void mark_first_writes(BatchLayout layout, uint32_t batch, const EntryState *entry_state, uint32_t *indices) {
  for (int line = 0; line < layout.lines; line++)
    for (int item = 0; item < layout.items; item++)
      for (int cell = 0; cell < layout.cells; cell++) {
        uint32_t *index = &indices[offset_in_batch(layout, cell, line, item)], entry = *index & INDEX_ENTRY;
        if (first_claimant(entry_state->first_batches[entry]) != batch || entry_state->written[entry]) continue;
        *index |= INDEX_FIRST_WRITE;
        entry_state->written[entry] = true;
      }
}

static PetscErrorCode create_indices(const Operator *op, Group *group, const EntryState *entry_state) {
  PetscFunctionBeginUser;
  const size_t per_batch = batch_size(group->index_layout), count = per_batch * group->schedule.batch_count;
  uint32_t *indices;
  PetscCall(memory_allocate(ON_HOST, count * sizeof *indices, &indices));
  const bool stores_first = group->kernel && !adds_in_any_order(op);
#pragma omp parallel for
  for (int32_t batch = 0; batch < group->schedule.batch_count; batch++) {
    write_batch_indices(group, batch, entry_state->constrained, &indices[batch * per_batch]);
    for (size_t k = 0; stores_first && k < per_batch; k++)
      stake_claim(&entry_state->first_batches[indices[batch * per_batch + k] & INDEX_ENTRY], (uint32_t)batch);
  }
#pragma omp parallel for
  for (int32_t batch = 0; batch < (stores_first ? group->schedule.batch_count : 0); batch++)
    mark_first_writes(group->index_layout, (uint32_t)batch, entry_state, &indices[batch * per_batch]);
  group->indices = indices;
  PetscCall(memory_move(op->layout->device, count * sizeof *indices, &group->indices));
  group->bytes += group->kernel ? count * sizeof *indices : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode allocate_per_slot(const Operator *op, Group *group, int numbers, void **data) {
  PetscFunctionBeginUser;
  const size_t bytes =
      bytes_of(op->layout, (size_t)group->schedule.batch_count * group->schedule.cells_per_batch * numbers);
  PetscCall(memory_allocate(op->layout->device, bytes, data));
  group->bytes += bytes;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode create_masks(const Operator *op, Group *group) {
  PetscFunctionBeginUser;
  const Elements *elements = &group->region->elements;
  if (!elements->masks) PetscFunctionReturn(PETSC_SUCCESS);
  const size_t count = (size_t)group->schedule.batch_count * group->schedule.cells_per_batch;
  HangingMask *masks;
  bool any = false;
  PetscCall(PetscMalloc1(count, &masks));
  for (size_t slot = 0; slot < count; slot++) {
    masks[slot] = group->schedule.slots[slot] == IDLE_SLOT ? 0 : elements->masks[group->schedule.slots[slot]];
    any |= masks[slot] != 0;
  }
  if (any) PetscCall(memory_clone(op->layout->device, masks, count * sizeof *masks, &group->masks));
  group->args.masks = group->masks;
  PetscCall(PetscFree(masks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode allocate_tangents(const Operator *op, Group *group) {
  PetscFunctionBeginUser;
  const Elements *elements = &group->region->elements;
  const Basis basis = basis_of(elements, op->rule);
  const int terms = tangent_terms(elements->dim, has_hoop_strain(elements));
  PetscCall(allocate_per_slot(op, group, constant_count(elements, FORM_STORED), &group->constants));
  PetscCall(allocate_per_slot(op, group, point_count(&basis) * symmetric_entries(terms), &group->tangents));
  PetscCall(allocate_per_slot(op, group, point_count(&basis) * terms, &group->forces));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The data of the cells and points. */
static PetscErrorCode allocate_kernel_data(const Operator *op, Group *group) {
  PetscFunctionBeginUser;
  const Variant variant = group->variant;
  const Elements *elements = &group->region->elements;
  const Basis basis = basis_of(elements, op->rule);
  const int points = point_count(&basis);
  const bool stored = variant.form == FORM_STORED || variant.form == FORM_MASS;
  PetscCall(allocate_per_slot(op, group, constant_count(elements, variant.form), &group->constants));
  if (variant.form == FORM_STORED)
    PetscCall(allocate_per_slot(op, group, points * stiffness_entries(elements, variant.form), &group->stiffness));
  if (variant.stiffness_varies)
    PetscCall(elements->is_vector
                  ? allocate_per_slot(op, group, points * parameter_count(variant.is_orthotropic), &group->parameters)
                  : allocate_per_slot(op, group, points, &group->stiffness));
  if (variant.reaction_varies || (stored && group->has_mass))
    PetscCall(allocate_per_slot(op, group, points, &group->mass));
  if (has_hoop_strain(elements)) PetscCall(allocate_per_slot(op, group, points, &group->hoop));
  if (group->has_drift) PetscCall(allocate_per_slot(op, group, points * elements->dim, &group->drift));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode upload_batch_order(Device device, Group *group) {
  PetscFunctionBeginUser;
  const Schedule *schedule = &group->schedule;
  const size_t batches = (size_t)schedule->batch_count;
  if (schedule->predecessor_width == 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(memory_clone(device, schedule->predecessors, batches * schedule->predecessor_width * sizeof(int32_t),
                         &group->predecessors));
  PetscCall(memory_allocate(device, batches * sizeof(uint32_t), &group->finished));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A stored tangent includes the hoop's factor, but the kernels take that array as the sign of a body of revolution. */
static const void *hoop_data(const Group *group) {
  return group->tangents && has_hoop_strain(&group->region->elements) ? group->tangents : group->hoop;
}

static PetscErrorCode prepare_cube_kernel(const Operator *op, Group *group) {
  PetscFunctionBeginUser;
  const Schedule *schedule = &group->schedule;
  const Variant variant = group->variant;
  const Elements *elements = &group->region->elements;
  CellArgs *args = &group->args;
  args->has_mass = group->has_mass;
  args->indices = group->indices;
  args->batch_count = schedule->batch_count;
  args->constants = group->constants;
  args->stiffness = group->stiffness;
  args->mass = group->mass;
  args->parameters = group->parameters;
  args->hoop = hoop_data(group);
  args->is_anisotropic = variant.is_orthotropic || variant.has_tangent;
  args->geometry = variant.form;
  args->predecessors = group->predecessors;
  args->predecessor_width = schedule->predecessor_width;
  args->finished = group->finished;
  PetscCall(create_masks(op, group));
  const int cells = is_brick_group(op, group) ? op->bricks.side : 1;
  set_kernel_tables(op->layout->precision, &op->rule, elements->degree / cells, cells, variant.form, args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static Form form_of_kernel(const Group *group) {
  if (group->variant.is_orthotropic || group->variant.has_tangent) return FORM_ANISOTROPIC;
  return group->region->elements.is_vector ? FORM_COUPLED : group->variant.form;
}

static int32_t window_for(const Operator *op, const Group *group) {
  const Elements *elements = &group->region->elements;
  if (op->settings.window) return op->settings.window;
  if (op->layout->device == ON_HOST) return HOST_WINDOW;
  if (elements->is_simplex) return gpu_info()->multiprocessors * SIMPLEX_WINDOW;
  int nodes = group->kernel ? wave_nodes_per_multiprocessor[form_of_kernel(group)] / components_of(elements)
                            : NO_KERNEL_WAVE_NODES;
  if (op->layout->precision == FP32) nodes += nodes / 2; /* more blocks run at once */
  return (gpu_info()->multiprocessors * nodes / dofs_per_element(elements)) << elements->dim;
}

static PetscErrorCode prepare_cubes(const Operator *op, Group *group, const EntryState *entry_state) {
  PetscFunctionBeginUser;
  const Elements *elements = &group->region->elements;
  const int nodes = elements->degree + 1, lines = lines_per_element(elements, nodes);
  group->index_layout =
      (BatchLayout){op->layout->device, group->schedule.cells_per_batch, components_of(elements) * lines, nodes};
  group->args.spare_entry = (uint32_t)local_length(op->layout);
  group->args.scatter_rounds = group->self_touching ? lines : 1;
  PetscCall(create_indices(op, group, entry_state));
  if (group->is_applied) PetscCall(prepare_cube_kernel(op, group));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode prepare_simplices(const Operator *op, Group *group, const EntryState *entry_state) {
  PetscFunctionBeginUser;
  group->simplex_args = (SimplexArgs){.spare_entry = (uint32_t)local_length(op->layout),
                                      .constants = group->constants,
                                      .stiffness = group->stiffness,
                                      .mass = group->mass,
                                      .parameters = group->parameters,
                                      .hoop = hoop_data(group),

                                      .has_mass = group->has_mass,
                                      .predecessors = group->predecessors,
                                      .predecessor_width = group->schedule.predecessor_width,
                                      .finished = group->finished};
  PetscCall(clusters_create(op->layout->device, &group->region->elements, &group->schedule, entry_state->constrained,
                            group->is_applied && !adds_in_any_order(op) ? entry_state->written : NULL,
                            &group->simplex_args.clusters, group->is_applied ? &group->bytes : &(size_t){0}));
  group->shared_bytes = cluster_shared_bytes(&group->simplex_args.clusters, &group->region->elements,
                                             group->schedule.cells_per_batch, op->layout->precision);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static SimplexForm simplex_form(const Group *group) {
  const bool is_affine = group->variant.form == FORM_AFFINE;
  if (group->variant.is_orthotropic || group->variant.has_tangent)
    return is_affine ? ORTHOTROPIC_AFFINE : ANISOTROPIC_STORED;
  if (group->region->elements.is_vector) return is_affine ? COUPLED_AFFINE : COUPLED_STORED;
  return is_affine ? SCALAR_AFFINE : group->variant.form == FORM_STORED ? SCALAR_STORED : SCALAR_MASS;
}

/* Returns the number of cells in a batch. */
static int choose_kernel(const Operator *op, Group *group) {
  const Elements *elements = &group->region->elements;
  const GhostLayout *layout = op->layout;
  if (!group->is_applied) return elements->is_simplex ? NO_KERNEL_CLUSTER : 1;
  if (elements->is_simplex) {
    group->simplex_kernel =
        simplex_kernel(layout->device, layout->precision, elements->dim, elements->degree, simplex_form(group));
    return group->simplex_kernel->cells_per_cluster;
  }
  group->kernel = cell_kernel(layout->device, layout->precision, elements->dim, elements->degree,
                              op->settings.quadrature, form_of_kernel(group));
  return group->kernel->cells_per_batch;
}

static PetscErrorCode create_group(Operator *op, const Region *region, const SortedElements *sorted, int key,
                                   const EntryState *entry_state) {
  PetscFunctionBeginUser;
  const int32_t count = sorted->start[key + 1] - sorted->start[key];
  if (count == 0 || (op->settings.no_integrals && key % SELF_TOUCHING == NO_KERNEL)) PetscFunctionReturn(PETSC_SUCCESS);
  const int32_t *members = &sorted->members[sorted->start[key]];
  const Elements *elements = &region->elements;
  const Device device = op->layout->device;
  Group *group = &op->groups[op->group_count++];
  *group = (Group){.region = region,
                   .is_simplex = elements->is_simplex,
                   .phase = (Phase)(key / KINDS),
                   .is_applied = key % SELF_TOUCHING != NO_KERNEL,
                   .self_touching = key % KINDS >= SELF_TOUCHING};
  if (group->is_applied) group->variant = variant_from(key % SELF_TOUCHING);
  for (int32_t i = 0; i < count; i++) {
    const Material *material = &region->materials[elements->materials[members[i]]];
    group->has_mass |= has_reaction(material);
    group->has_affine_shapes |= elements->shapes[members[i]] <= SHAPE_AFFINE;
    group->has_other_shapes |= elements->shapes[members[i]] > SHAPE_AFFINE;
    group->has_drift |= group->variant.is_nonlinear && conductivity_is_nonlinear(material);
  }
  const int cells_per_batch = choose_kernel(op, group);
  const ScheduleSettings settings = {cells_per_batch, window_for(op, group), device == ON_GPU && !op->settings.atomic,
                                     !group->is_applied};
  PetscCall(schedule_create(elements, count, members, settings, entry_state->scratch, &group->schedule));
  const size_t slots = (size_t)group->schedule.batch_count * settings.cells_per_batch;
  PetscCall(memory_clone(device, group->schedule.slots, slots * sizeof(int32_t), &group->slots));
  if (group->is_applied) PetscCall((group->variant.has_tangent ? allocate_tangents : allocate_kernel_data)(op, group));
  if (group->is_applied) PetscCall(upload_batch_order(device, group));
  PetscCall((elements->is_simplex ? prepare_simplices : prepare_cubes)(op, group, entry_state));
  law_of_group(group)->tangents = group->tangents;
  group->first_material = elements->materials[members[0]];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode choose_structures(Operator *op, const Region *cells, const bool *constrained,
                                        bool **is_structured) {
  PetscFunctionBeginUser;
  const int32_t count = cells->elements.count;
  const bool is_wanted = op->settings.structure != STRUCTURE_NONE;
  PetscCall(PetscMalloc1(count, is_structured));
  if (is_wanted) PetscCall(tiles_create(op->layout, cells, &op->rule, constrained, &op->tiles));
#pragma omp parallel for
  for (int32_t e = 0; e < count; e++)
    (*is_structured)[e] =
        is_wanted && !is_tiled(&op->tiles, e) && !mask_of(&cells->elements, e) && is_separable(cells, e);
  PetscCall(bricks_create(cells, *is_structured, &op->bricks));
  PetscCall(region_upload(&op->bricks.region, op->layout->device));
#pragma omp parallel for
  for (int32_t e = 0; e < count; e++) (*is_structured)[e] |= is_tiled(&op->tiles, e);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode create_groups(Operator *op, int region_count, const Region *regions, const bool *constrained) {
  PetscFunctionBeginUser;
  const size_t length = local_length(op->layout);
  PetscCheck(length < INDEX_ENTRY, PETSC_COMM_SELF, PETSC_ERR_SUP, "a rank has more than 2^30 DoFs; use more ranks");
  EntryState entry_state = {.constrained = constrained};
  PetscCall(memory_allocate(ON_HOST, length + 1, &entry_state.written));
  entry_state.written[length] = true;
  if (!regions->elements.is_simplex)
    PetscCall(memory_allocate(ON_HOST, (length + 1) * sizeof(uint32_t), &entry_state.first_batches));
  if (op->layout->device == ON_GPU)
    PetscCall(
        memory_allocate(ON_HOST, length / components_of(&regions->elements) * sizeof(uint32_t), &entry_state.scratch));
  bool *is_structured;
  PetscCall(choose_structures(op, regions, constrained, &is_structured));
  SortedElements *sorted; /* one for each region, and a last one for the bricks */
  PetscCall(PetscCalloc1(region_count + 1, &sorted));
  PetscCall(PetscMalloc1((size_t)(region_count + 1) * PHASE_COUNT * KINDS, &op->groups));
  for (int r = 0; r <= region_count; r++)
    PetscCall(sort_elements(r < region_count ? &regions[r] : &op->bricks.region, &op->layout->pattern,
                            r == 0 ? is_structured : NULL, &sorted[r]));
  for (int phase = 0; phase < PHASE_COUNT; phase++) {
    PetscCall(tiles_prepare_phase(&op->tiles, phase, constrained, adds_in_any_order(op) ? NULL : entry_state.written));
    for (int r = region_count; r >= 0; r--)
      for (int kind = 0; kind < KINDS; kind++)
        PetscCall(create_group(op, r < region_count ? &regions[r] : &op->bricks.region, &sorted[r],
                               phase * KINDS + kind, &entry_state));
  }
  for (int r = 0; r <= region_count; r++) PetscCall(PetscFree(sorted[r].members));
  PetscCall(PetscFree(is_structured));
  PetscCall(PetscFree(sorted));
  PetscCall(memory_free(ON_HOST, &entry_state.written));
  PetscCall(memory_free(ON_HOST, &entry_state.scratch));
  PetscCall(memory_free(ON_HOST, &entry_state.first_batches));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode free_indices(const Operator *op, Group *group) {
  return group->is_simplex ? clusters_destroy(op->layout->device, &group->simplex_args.clusters)
                           : memory_free(op->layout->device, &group->indices);
}

PetscErrorCode release_setup_arrays(Operator *op) {
  PetscFunctionBeginUser;
  for (Group *group = op->groups; group < op->groups + op->group_count; group++) {
    PetscCall(memory_free(op->layout->device, &group->slots));
    if (!group->is_applied) PetscCall(free_indices(op, group));
    PetscCall(schedule_destroy(&group->schedule));
  }
  PetscCall(bricks_release(&op->bricks));
  PetscCall(memory_free(op->layout->device, &op->scratch));
  op->scratch_bytes = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode destroy_groups(Operator *op) {
  PetscFunctionBeginUser;
  PetscCall(release_setup_arrays(op));
  for (int g = 0; g < op->group_count; g++) {
    Group *group = &op->groups[g];
    PetscCall(free_indices(op, group));
    void *arrays[] = {&group->masks,     &group->predecessors, &group->finished, &group->constants,
                      &group->stiffness, &group->mass,         &group->drift,    &group->parameters,
                      &group->hoop,      &group->tangents,     &group->forces};
    for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(arrays); a++)
      PetscCall(memory_free(op->layout->device, arrays[a]));
  }
  PetscCall(PetscFree(op->groups));
  PetscCall(tiles_destroy(&op->tiles));
  PetscFunctionReturn(PETSC_SUCCESS);
}
