#include "operator/structured/tiles.h"
#include "device/memory.h"
#include "device/tile_launch.h"
#include "operator/geometry/line_matrices.h"

enum { UNCOLORED = -1, LEAST_TILE_HEIGHT = 4 };
/* The lengths of a sweep, in planes. Each sweep reads one layer below its own, which favors long ones, but it takes
 * many sweeps to fill the GPU. */
enum { SHORTEST_SWEEP = 4, LONGEST_SWEEP = 32, HOST_SWEEP = 256 };

static TileBytes bytes_of_kernel(const StencilKernel *kernel) {
  return (TileBytes){kernel->bytes_per_row, kernel->fixed_bytes};
}

static int launch_of(const Tiles *tiles, int32_t patch) {
  return tiles->colors[patch] == UNCOLORED
             ? -1
             : (int)tiles->cells->patches.list[patch].phase * PATCH_COLORS + tiles->colors[patch];
}

static bool has_free_interior(const Lattice *lattice, const bool *constrained) {
  return !memchr(&constrained[lattice->first_entry], true,
                 (size_t)inner_plane_nodes(lattice) * inner_nodes(lattice, 2));
}

/* `taken` has, for each entry, a bit for each color that touches it. A patch that meets itself across periodic sides
 * stays uncolored. */
static int8_t take_color(const int32_t *surface, int count, uint16_t *taken) {
  unsigned around = 0;
  for (int slot = 0; slot < count; slot++) around |= taken[surface[slot]];
  const int color = __builtin_ctz(~around);
  bool is_usable = color < PATCH_COLORS;
  for (int slot = 0; slot < count && is_usable; slot++) {
    is_usable = !(taken[surface[slot]] >> color & 1);
    taken[surface[slot]] |= 1u << color;
  }
  return (int8_t)(is_usable ? color : UNCOLORED);
}

static PetscErrorCode color_patches(Tiles *tiles, const bool *constrained) {
  PetscFunctionBeginUser;
  const Patches *patches = &tiles->cells->patches;
  uint16_t *taken;
  PetscCall(PetscMalloc1(patches->count, &tiles->colors));
  PetscCall(memory_allocate(ON_HOST, local_length(tiles->layout) * sizeof *taken, &taken));
  tiles->inner_count = patches->inner_count;
  for (int32_t p = 0; p < patches->count; p++) {
    const Patch *patch = &patches->list[p];
    tiles->colors[p] = UNCOLORED;
    if (has_free_interior(&patch->lattice, constrained))
      tiles->colors[p] = take_color(&patches->surface[patch->lattice.first_slot], slot_count(&patch->lattice), taken);
    if (tiles->colors[p] == UNCOLORED) tiles->inner_count = 0;
    if (tiles->colors[p] != UNCOLORED)
      tiles->cell_count += (int64_t)patch->cells[0] * patch->cells[1] * patch->cells[2];
  }
  PetscCall(memory_free(ON_HOST, &taken));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static Sweep whole_sweep(const Region *cells, const Patch *patch) {
  const Material *material = &cells->materials[cells->elements.materials[patch->first_cell]];
  const double anywhere[3] = {0}, volume = patch->sizes[0] * patch->sizes[1] * patch->sizes[2];
  double tensor[SYMMETRIC_ENTRIES];
  conductivity_at(material, anywhere, tensor);
  Sweep sweep = {patch->lattice, .mass = volume * reaction_at(material, anywhere),
                 .end_layer = patch->cells[patch->axes[2]]};
  for (int d = 0; d < 3; d++) {
    const int axis = patch->axes[d];
    sweep.stiffness[d] = tensor[symmetric_index(axis, axis)] * (volume / patch->sizes[axis]) / patch->sizes[axis];
  }
  return sweep;
}

/* Returns the number of the patch's sweeps, and lists them unless `sweeps` is NULL. Neighboring tiles are
 * consecutive, so that they find their halos in the cache. */
static size_t cut_into_sweeps(const Tiles *tiles, const Patch *patch, Sweep *sweeps) {
  const Sweep whole = whole_sweep(tiles->cells, patch);
  const int *nodes = whole.lattice.nodes, domain[2] = {nodes[0] - 1, PetscMax(nodes[1] - 1, 1)};
  const int count = tile_count(tiles->tiling, domain), layers = whole.end_layer;
  int planes = HOST_SWEEP;
  if (tiles->layout->device == ON_GPU) {
    const int at_once = gpu_info()->multiprocessors * tiles->kernel->blocks;
    planes = PetscClipInterval((count * (nodes[2] - 1) + at_once - 1) / at_once, SHORTEST_SWEEP, LONGEST_SWEEP);
  }
  const int parts = (nodes[2] - 2) / planes + 1;
  for (int part = 0; sweeps && part < parts; part++)
    for (int tile = 0; tile < count; tile++, sweeps++) {
      *sweeps = whole;
      sweeps->tile = tile;
      sweeps->first_layer = (int)((int64_t)layers * part / parts);
      sweeps->end_layer = (int)((int64_t)layers * (part + 1) / parts);
    }
  return (size_t)parts * count;
}

PetscErrorCode tiles_update(Tiles *tiles) {
  PetscFunctionBeginUser;
  if (!tiles->kernel) PetscFunctionReturn(PETSC_SUCCESS);
  enum { LAUNCHES = PHASE_COUNT * PATCH_COLORS };
  const Patches *patches = &tiles->cells->patches;
  size_t next[LAUNCHES], *first = memset(tiles->first_sweep, 0, sizeof tiles->first_sweep);
  for (int32_t p = 0; p < patches->count; p++)
    if (launch_of(tiles, p) >= 0) first[launch_of(tiles, p) + 1] += cut_into_sweeps(tiles, &patches->list[p], NULL);
  for (int launch = 0; launch < LAUNCHES; launch++) first[launch + 1] += next[launch] = first[launch];
  Sweep *sweeps;
  PetscCall(memory_allocate(ON_HOST, first[LAUNCHES] * sizeof *sweeps, &sweeps));
  for (int32_t p = 0; p < patches->count; p++) {
    const int launch = launch_of(tiles, p);
    if (launch >= 0) next[launch] += cut_into_sweeps(tiles, &patches->list[p], &sweeps[next[launch]]);
  }
  PetscCall(memory_free(tiles->layout->device, &tiles->args.sweeps));
  tiles->args.sweeps = sweeps;
  PetscCall(memory_move(tiles->layout->device, first[LAUNCHES] * sizeof *sweeps, &tiles->args.sweeps));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void set_matrices(const Rule *rule, int degree, StencilArgs *args) {
  const LineMatrices matrices = line_matrices(rule, degree, 1);
  for (int i = 0; i <= degree; i++)
    for (int j = 0; j <= degree; j++) {
      args->fp64.mass[i][j] = matrices.mass[i][j];
      args->fp64.stiffness[i][j] = matrices.stiffness[i][j];
      args->fp32.mass[i][j] = (float)args->fp64.mass[i][j];
      args->fp32.stiffness[i][j] = (float)args->fp64.stiffness[i][j];
    }
}

PetscErrorCode tiles_create(const GhostLayout *layout, const Region *cells, const Rule *rule, const bool *constrained,
                            Tiles *tiles) {
  PetscFunctionBeginUser;
  *tiles = (Tiles){layout, .cells = cells};
  if (cells->patches.count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  const StencilKernel *kernel = tiles->kernel =
      stencil_kernel(layout->device, layout->precision, cells->elements.dim, cells->elements.degree);
  tiles->tiling = kernel->tiling;
  if (layout->device == ON_GPU)
    tiles->tiling = tiling_that_fits(kernel->tiling, bytes_of_kernel(kernel), LEAST_TILE_HEIGHT,
                                     gpu_info()->shared_bytes / (size_t)kernel->blocks);
  else
    PetscCall(memory_allocate(ON_HOST, tile_bytes(tiles->tiling, bytes_of_kernel(kernel)), &tiles->workspace));
  tiles->args.tile_height = tiles->tiling.size[1];
  set_matrices(rule, cells->elements.degree, &tiles->args);
  PetscCall(color_patches(tiles, constrained));
  PetscCall(tiles_update(tiles));
  PetscCall(memory_allocate(layout->device, cells->patches.slot_count * sizeof(uint32_t), &tiles->args.indices));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void find_even_steps(const Lattice *lattice, uint32_t *list) {
  const uint32_t ring = (uint32_t)ring_nodes(lattice), first = 2 * (uint32_t)plane_nodes(lattice),
                 end = (uint32_t)slot_count(lattice);
  uint32_t *steps = &list[end];
  for (uint32_t k = 0; k < ring; k++) steps[k] = first + ring < end ? list[first + ring + k] - list[first + k] : 1;
  for (uint32_t start = first + ring; start < end; start += ring)
    for (uint32_t k = 0; k < ring; k++) {
      const uint32_t here = list[start + k], below = list[start + k - ring];
      if (here - below != steps[k] || (here ^ below) & ~INDEX_ENTRY) steps[k] = 0;
    }
}

static PetscErrorCode upload_indices(Tiles *tiles, const Lattice *lattice, const bool *constrained, bool *written) {
  PetscFunctionBeginUser;
  const int32_t *surface = &tiles->cells->patches.surface[lattice->first_slot];
  const size_t bytes = (size_t)list_length(lattice) * sizeof(uint32_t);
  uint32_t *list;
  PetscCall(PetscMalloc(bytes, &list));
  for (int slot = 0; slot < slot_count(lattice); slot++) {
    const int32_t entry = surface[slot];
    list[slot] = (uint32_t)entry | (constrained[entry] ? INDEX_CONSTRAINED : 0) |
                 (written && !written[entry] ? INDEX_FIRST_WRITE : 0);
    if (written) written[entry] = true;
  }
  find_even_steps(lattice, list);
  PetscCall(memory_transfer(tiles->layout->device, (uint32_t *)tiles->args.indices + lattice->first_slot, list, bytes));
  PetscCall(PetscFree(list));
  tiles->bytes += bytes;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode tiles_prepare_phase(Tiles *tiles, Phase phase, const bool *constrained, bool *written) {
  PetscFunctionBeginUser;
  for (int color = 0; tiles->kernel && color < PATCH_COLORS; color++)
    for (int32_t p = 0; p < tiles->cells->patches.count; p++)
      if (launch_of(tiles, p) == (int)phase * PATCH_COLORS + color)
        PetscCall(upload_indices(tiles, &tiles->cells->patches.list[p].lattice, constrained, written));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode tiles_destroy(Tiles *tiles) {
  PetscFunctionBeginUser;
  if (!tiles->kernel) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(memory_free(tiles->layout->device, &tiles->args.sweeps));
  PetscCall(memory_free(tiles->layout->device, &tiles->args.indices));
  PetscCall(memory_free(ON_HOST, &tiles->workspace));
  PetscCall(PetscFree(tiles->colors));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode tiles_apply(Tiles *tiles, Phase phase, const Product *product) {
  PetscFunctionBeginUser;
  const size_t *first = &tiles->first_sweep[(size_t)phase * PATCH_COLORS];
  for (int color = 0; color < PATCH_COLORS; color++) {
    const size_t count = first[color + 1] - first[color];
    if (count == 0) continue;
    StencilArgs args = tiles->args;
    args.src = product->src->entries;
    args.dst = product->dst->entries;
    args.sweeps += first[color];
    args.zero_flags = product->zero_flags;
    if (product->step) args.step = *product->step;
    if (tiles->layout->device == ON_HOST)
      tiles->kernel->run_on_cpu(&args, count, tiles->workspace);
    else
      PetscCall(launch_tiles(LAUNCH_SITE, &tiles->kernel->on_gpu, tiles->tiling, bytes_of_kernel(tiles->kernel), count,
                             &args));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
