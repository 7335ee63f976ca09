#include "physics/solid/stress_peaks.h"
#include "device/memory.h"
#include "model/measure/peaks.h"
#include "model/selection.h"
#include "physics/solid/peak_loops.h"
#include "physics/solid/singularities.h"
#include "problem/warnings.h"

/* Both are errors of the stress in one cell, over the stress there. Below the first, the stress is smooth, even at a
 * place whose shape could make it singular. Above the second, the cell does not resolve its peak. */
static const double SMOOTH_ERROR = 2e-3, UNRESOLVED_ERROR = 0.07;
/* A body bends if its strain has less than this share of the energy that its whole gradient would have. */
static const double BENDING_SHARE = 0.15;

/* For each of the two lowest degrees: the cells lock in plastic flow beyond both of these. */
static const double LOCKING_PLASTIC_STRAIN[] = {[1] = 0.003, [2] = 0.02}, LOCKING_ERROR[] = {[1] = 0.03, [2] = 0.15};

static const char *const measure_keys[STRESS_MEASURES] = {"peak_stress", "max_principal", "min_principal"};

/* The parts of each cell are the cell itself, then its boundary faces, then its inner parts. */
typedef struct {
  int32_t *start, *of_face, *of_inner; /* of_face and of_inner are positions in `list` */
  PartPeaks *list;
} CellParts;

static PartPeaks no_peaks(TreePart part) {
  return (PartPeaks){{-INFINITY, -INFINITY, -INFINITY}, {0}, (uint8_t)part_in_tree(0, part)};
}

static PetscErrorCode list_parts(const Model *model, CellParts *parts) {
  PetscFunctionBeginUser;
  const int32_t cells = model->mesh->cell_count, faces = model->regions[FACES].elements.count;
  const CellType type = mesh_type(model->mesh);
  PetscCall(PetscCalloc4(cells + 2, &parts->start, faces, &parts->of_face, model->inner_count, &parts->of_inner,
                         cells + faces + model->inner_count, &parts->list));
  /* A counting sort. next[cell] starts as the cell's first position, and ends as that of the following cell. */
  int32_t *next = parts->start + 1;
  for (int32_t face = 0; face < faces; face++) next[model->faces[face].cell + 1]++;
  for (size_t p = 0; p < model->inner_count; p++) next[model->inner_parts[p].cell + 1]++;
  for (int32_t cell = 0; cell < cells; cell++) next[cell + 1] += next[cell] + 1;
  for (int32_t cell = 0; cell < cells; cell++) parts->list[next[cell]++] = no_peaks(whole_part(type, 0));
  for (int32_t face = 0; face < faces; face++)
    parts->list[parts->of_face[face] = next[model->faces[face].cell]++] =
        no_peaks(face_part(type, 0, model->faces[face].face));
  for (size_t p = 0; p < model->inner_count; p++)
    parts->list[parts->of_inner[p] = next[model->inner_parts[p].cell]++] = no_peaks(model->inner_parts[p].part);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode visit_cells(void *context, Device device, const RecoveryArgs *recovery, int32_t count) {
  PetscFunctionBeginUser;
  StressPeakArgs *args = context;
  args->recovery = *recovery;
  RUN_SETUP_LOOP(device, find_stress_peaks, (size_t)count * recovery->spacing, args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode recover_stresses(const Solution *solution, const RecoveryVisitor *visitor, CellParts *parts,
                                       json_t *summary, ErrorEstimate *estimate) {
  PetscFunctionBeginUser;
  const Device device = solution->model->hardware.device;
  const size_t cells = (size_t)solution->model->mesh->cell_count, bytes = parts->start[cells] * sizeof(PartPeaks);
  StressPeakArgs args;
  PetscCall(memory_clone(device, parts->start, (cells + 1) * sizeof(int32_t), &args.part_start));
  PetscCall(memory_clone(device, parts->list, bytes, &args.parts));
  PetscCall(recover_fluxes(solution, &(RecoveryVisitor){visit_cells, &args, visitor}, summary, estimate));
  PetscCall(memory_transfer(device, parts->list, args.parts, bytes));
  PetscCall(memory_free(device, &args.part_start));
  PetscCall(memory_free(device, &args.parts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A candidate for a peak on this rank. */
typedef struct {
  double value;
  int32_t cell;
  int node;
} Candidate;

/* Each region has a peak for each measure: over all its cells, and over those away from singular places. */
enum { ANYWHERE, AWAY, SCOPES };
typedef Candidate RegionCandidates[STRESS_MEASURES][SCOPES];

/* All ranks agree on these. `doubts` travels as a Peak too, and holds three numbers in place of a point. */
enum { IS_SINGULAR, LOCAL_ERROR, CELL_SIZE };
typedef struct {
  Peak peak, doubts;
} StressPeak;
typedef StressPeak RegionPeaks[STRESS_MEASURES][SCOPES];

typedef struct {
  const Model *model;
  CellParts parts;
  ErrorEstimate estimate;
  CellSingularities *singularities;
} StressField;

static void consider(const StressField *field, int32_t cell, const PartPeaks *part, RegionCandidates best) {
  for (int k = 0; k < STRESS_MEASURES; k++)
    for (int scope = ANYWHERE; scope <= (field->singularities[cell].is_near ? ANYWHERE : AWAY); scope++)
      if (part->values[k] > best[k][scope].value) best[k][scope] = (Candidate){part->values[k], cell, part->nodes[k]};
}

/* The regions are the whole body, then the materials, then the boundaries. */
static void find_candidates(const StressField *field, RegionCandidates *best) {
  const Model *model = field->model;
  const Elements *cells = &model->regions[CELLS].elements;
  const CellParts *parts = &field->parts;
  RegionCandidates *of_boundaries = best + 1 + model->problem->materials.count;
  for (int32_t cell = 0; cell < cells->count; cell++) {
    consider(field, cell, &parts->list[parts->start[cell]], best[0]);
    consider(field, cell, &parts->list[parts->start[cell]], best[1 + cells->materials[cell]]);
  }
  for (int b = 0; b < model->problem->boundaries.count; b++)
    for (int32_t face = 0; face < model->regions[FACES].elements.count; face++)
      if (boundary_selects(model, b, face))
        consider(field, model->faces[face].cell, &parts->list[parts->of_face[face]], of_boundaries[b]);
  for (size_t p = 0; p < model->inner_count; p++)
    consider(field, model->inner_parts[p].cell, &parts->list[parts->of_inner[p]],
             of_boundaries[model->inner_parts[p].entry]);
}

/* A node is singular if it is no farther from its cell's singular corners than from the others. */
static StressPeak locate(const StressField *field, const Basis *at_nodes, Candidate candidate) {
  const Elements *cells = &field->model->regions[CELLS].elements;
  StressPeak found = {{.value = candidate.value}, {.value = candidate.value}};
  if (candidate.value == -INFINITY) return found;
  double at[3], singularity = 0;
  node_point(type_of(cells), &at_nodes->rule, candidate.node, at);
  for (int k = 0; k < corners_per_element(cells); k++)
    if (field->singularities[candidate.cell].singular_corners >> k & 1)
      singularity += corner_function(type_of(cells), k, at);
  memcpy(found.peak.at, map_element_point(cells, at_nodes, candidate.cell, candidate.node).x, sizeof found.peak.at);
  double *doubts = found.doubts.at;
  doubts[LOCAL_ERROR] = local_relative_error(&field->estimate, candidate.cell);
  doubts[IS_SINGULAR] = singularity > 0.49 && doubts[LOCAL_ERROR] > SMOOTH_ERROR;
  doubts[CELL_SIZE] = size_of_cell(cells, &field->estimate.of_cells[candidate.cell]);
  return found;
}

static PetscErrorCode find_peaks(const StressField *field, int regions, RegionPeaks *peaks) {
  PetscFunctionBeginUser;
  const Model *model = field->model;
  const Basis at_nodes = model_basis(model, lobatto_rule(model->problem->degree + 1));
  enum { PER_REGION = STRESS_MEASURES * SCOPES };
  RegionCandidates *best;
  PetscCall(PetscCalloc1(regions, &best));
  for (int i = 0; i < regions * PER_REGION; i++)
    best[i / PER_REGION][i / SCOPES % STRESS_MEASURES][i % SCOPES].value = -INFINITY;
  find_candidates(field, best);
  for (int r = 0; r < regions; r++)
    for (int i = 0; i < PER_REGION; i++)
      peaks[r][i / SCOPES][i % SCOPES] = locate(field, &at_nodes, best[r][i / SCOPES][i % SCOPES]);
  PetscCall(reduce_peaks(model->mesh->comm, 2 * regions * PER_REGION, (Peak *)peaks));
  PetscCall(PetscFree(best));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A material or a boundary that the summary leaves out has no object. */
static void add_peaks(int dim, RegionPeaks peaks, json_t *object) {
  for (int k = 0; object && k < STRESS_MEASURES; k++) {
    const double sign = k == NEGATED_MIN_PRINCIPAL ? -1 : 1;
    const bool is_singular = peaks[k][ANYWHERE].doubts.at[IS_SINGULAR] != 0;
    json_t *peak = json_peak(dim, &peaks[k][ANYWHERE].peak, sign);
    json_object_set_new(peak, "singular", json_boolean(is_singular));
    if (is_singular && isfinite(peaks[k][AWAY].peak.value))
      json_object_set_new(peak, "away", json_peak(dim, &peaks[k][AWAY].peak, sign));
    json_object_set_new(object, measure_keys[k], peak);
  }
}

static void warn_of_locking(const Model *model, const ErrorEstimate *estimate) {
  const double share = estimate->relative_error * estimate->relative_error;
  Label effect = {"may be several times too small"};
  if (share < 0.4) snprintf(effect.text, sizeof effect.text, "are about %.0f%% too small", 100 * share);
  warn(WARNING_LOCKING,
       "the cells are too stiff in bending, most of all at %s: the stresses are off by about %.0f%% (relative_error), "
       "and the displacements %s; raise degree to %d or more, or use shorter cells",
       point_phrase(model->mesh->dim, estimate->worst_at).text, 100 * estimate->relative_error, effect.text,
       model->problem->degree + 1);
}

/* Plastic flow keeps the volume. Cells of a low degree cannot, and answer with pressures that jump from cell to cell.
 */
static bool locks_in_flow(const StressField *field, const json_t *summary) {
  const int degree = field->model->problem->degree;
  const double flow = number_at(json_object_get(summary, "max_plastic_strain"), "value");
  return degree <= 2 && flow > LOCKING_PLASTIC_STRAIN[degree] && field->estimate.relative_error > LOCKING_ERROR[degree];
}

/* One warning is enough, because all have much the same remedy. */
static void warn_of_doubts(const StressField *field, const StressPeak *peak, const json_t *summary) {
  const Model *model = field->model;
  const ErrorEstimate *estimate = &field->estimate;
  const double *doubts = peak->doubts.at;
  if (locks_in_flow(field, summary)) {
    warn(WARNING_LOCKING,
         "cells of degree %d lock in plastic flow, most of all at %s: the stresses are off by about %.0f%% "
         "(relative_error), and the body may bear too much; raise degree to %d or more",
         model->problem->degree, point_phrase(model->mesh->dim, estimate->worst_at).text,
         100 * estimate->relative_error, model->problem->degree + 1);
  } else if (is_mesh_too_coarse(model, estimate)) {
    const bool bends = model->problem->degree <= 2 && estimate->energy < BENDING_SHARE * estimate->total.gradient;
    (bends ? warn_of_locking : warn_of_coarse_mesh)(model, estimate);
  } else if (doubts[IS_SINGULAR] == 0 && doubts[LOCAL_ERROR] > UNRESOLVED_ERROR) {
    warn(WARNING_UNRESOLVED_PEAK,
         "the mesh does not resolve the peak stress of %.4g at %s: the stress in that cell, of size %.2g, is uncertain "
         "by about %.0f%%; %s",
         peak->peak.value, point_phrase(model->mesh->dim, peak->peak.at).text, doubts[CELL_SIZE],
         100 * doubts[LOCAL_ERROR], refinement_advice(model->problem).text);
  }
}

PetscErrorCode assess_stresses(const Solution *solution, const RecoveryVisitor *visitor, json_t *summary) {
  PetscFunctionBeginUser;
  const Model *model = solution->model;
  const Entries *materials = &model->problem->materials, *boundaries = &model->problem->boundaries;
  const int regions = 1 + materials->count + boundaries->count, dim = model->mesh->dim;
  StressField field = {.model = model};
  RegionPeaks *peaks;
  PetscCall(PetscMalloc2(regions, &peaks, model->mesh->cell_count, &field.singularities));
  PetscCall(find_singularities(model, field.singularities));
  PetscCall(list_parts(model, &field.parts));
  PetscCall(recover_stresses(solution, visitor, &field.parts, summary, &field.estimate));
  PetscCall(find_peaks(&field, regions, peaks));
  add_peaks(dim, peaks[0], summary);
  for (int m = 0; m < materials->count; m++)
    add_peaks(dim, peaks[1 + m], json_object_get(json_object_get(summary, "materials"), materials->entries[m].name));
  for (int b = 0; b < boundaries->count; b++)
    add_peaks(dim, peaks[1 + materials->count + b],
              json_object_get(json_object_get(summary, "boundaries"), boundaries->entries[b].name));
  warn_of_doubts(&field, &peaks[0][VON_MISES][ANYWHERE], summary);
  PetscCall(error_estimate_destroy(&field.estimate));
  PetscCall(PetscFree4(field.parts.start, field.parts.of_face, field.parts.of_inner, field.parts.list));
  PetscCall(PetscFree2(peaks, field.singularities));
  PetscFunctionReturn(PETSC_SUCCESS);
}
