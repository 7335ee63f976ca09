#include "study/transient/checks/initial_heat.h"
#include "device/memory.h"
#include "ghost/exchange.h"
#include "model/cell_values.h"
#include "model/measure/peaks.h"
#include "problem/warnings.h"
#include "study/transient/checks/hidden_spot.h"
#include "study/transient/checks/initial_heat_loops.h"

/* The error that is let pass, as a share of the heat that lies above or below the mean: that is what will move. */
static const double HEAT_SHARE = 0.02;
/* A state that is everywhere within this share of the data's range has only the usual error of a coarse mesh. */
static const double GAP_SHARE = 0.05;
/* A small mesh gets more points in each cell, up to this many in all. */
static const double AFFORDABLE_POINTS = 3e5;

static Rule fine_rule(const Model *model) {
  int points = MAX_POINTS;
  while (points > model->problem->degree + 2 &&
         (double)model->mesh->global_cell_count * integer_power(points, model->mesh->dim) > AFFORDABLE_POINTS)
    points--;
  return gauss_rule(points);
}

static PetscErrorCode integrate_cells(const Model *model, const double *state, double mean, CellHeat *sums) {
  PetscFunctionBeginUser;
  const Region *region = &model->regions[CELLS];
  const Device device = region->device;
  const Expression *data = &model->problem->time.initial;
  const size_t count = (size_t)region->elements.count, state_bytes = count * model->dofs.per_cell * sizeof(double);
  CellHeatArgs args = {region->device_elements, region->device_materials, .data = *data, .mean = mean};
  Basis *basis;
  PetscCall(upload_basis(region, fine_rule(model), &basis));
  args.basis = basis;
  PetscCall(memory_clone(device, data->code, data->length * sizeof(Instruction), &args.data.code));
  PetscCall(memory_mirror(device, state, state_bytes, &args.state));
  PetscCall(memory_allocate(device, count * sizeof *sums, &args.sums));
  RUN_SETUP_LOOP(device, integrate_initial_heat, count, &args);
  PetscCall(memory_transfer(device, sums, args.sums, count * sizeof *sums));
  PetscCall(memory_free(device, &args.sums));
  PetscCall(memory_unmirror(device, &args.state));
  PetscCall(memory_free(device, &args.data.code));
  PetscCall(memory_free(device, &basis));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode add_up(const Model *model, const CellHeat *sums, CellHeat *total) {
  PetscFunctionBeginUser;
  double added[4] = {0}, largest[3] = {-INFINITY, -INFINITY, 0};
  for (const CellHeat *cell = sums; cell < sums + model->mesh->cell_count; cell++) {
    added[0] += cell->capacity, added[1] += cell->heat, added[2] += cell->surplus, added[3] += cell->uneven_heat;
    largest[0] = fmax(largest[0], -cell->low), largest[1] = fmax(largest[1], cell->high);
    largest[2] = fmax(largest[2], cell->gap);
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, added, 4, MPI_DOUBLE, MPI_SUM, model->mesh->comm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, largest, 3, MPI_DOUBLE, MPI_MAX, model->mesh->comm));
  *total = (CellHeat){added[0], added[1], added[2], added[3], -largest[0], largest[1], largest[2]};
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The cells' own means give a lower bound on the uneven heat, which mostly spares a second integration. */
static PetscErrorCode find_whether_off(const Model *model, const double *state, CellHeat *sums, CellHeat *total,
                                       bool *is_off) {
  PetscFunctionBeginUser;
  const double mean = total->heat / total->capacity, rounding = 1e-9 * fabs(total->heat);
  for (CellHeat *cell = sums; cell < sums + model->mesh->cell_count; cell++)
    cell->uneven_heat = fabs(cell->heat - mean * cell->capacity);
  for (int pass = 0; pass < 2; pass++) {
    if (pass == 1) PetscCall(integrate_cells(model, state, mean, sums));
    PetscCall(add_up(model, sums, total));
    *is_off = fabs(total->surplus) > fmax(HEAT_SHARE * total->uneven_heat, rounding) &&
              total->gap > GAP_SHARE * (total->high - total->low);
    if (!*is_off) break;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode warn_of_heat(const Model *model, const CellHeat *sums, const CellHeat *total) {
  PetscFunctionBeginUser;
  const Basis at_center = model_basis(model, gauss_rule(1));
  Peak worst = {-INFINITY, {0}};
  for (int32_t cell = 0; cell < model->mesh->cell_count; cell++) {
    if (fabs(sums[cell].surplus) <= worst.value) continue;
    worst.value = fabs(sums[cell].surplus);
    memcpy(worst.at, map_element_point(&model->regions[CELLS].elements, &at_center, cell, 0).x, sizeof worst.at);
  }
  PetscCall(reduce_peaks(model->mesh->comm, 1, &worst));
  warn(WARNING_UNRESOLVED_DATA,
       "%s is not resolved by the cells, least of all by the one at %s: the run starts with about %.3g too %s heat, "
       "which shifts the mean of %.6g by %.2g. Refine the mesh there, or let a jump lie between cells",
       value_label(model->problem->time.initial_origin).text, point_phrase(model->mesh->dim, worst.at).text,
       fabs(total->surplus), total->surplus > 0 ? "much" : "little", total->heat / total->capacity,
       total->surplus / total->capacity);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode warn_of_hidden_spot(const Model *model, const GhostedVector *state, Interval sampled) {
  PetscFunctionBeginUser;
  const TimeSettings *time = &model->problem->time;
  for (int32_t i = 0; i < state->layout->pattern.owned_count; i++)
    sampled = interval_hull(sampled, interval_at(state->values[i]));
  double ends[2] = {-sampled.low, sampled.high};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, ends, 2, MPI_DOUBLE, MPI_MAX, model->mesh->comm));
  const double margin = fmax((ends[0] + ends[1]) / 2, 1e-6 * fabs(ends[1]));
  for (int side = 1; side >= 0; side--) {
    const double sign = side ? 1 : -1;
    Peak spot = find_spot_above(&model->regions[CELLS].elements, &time->initial, sign, ends[side] + margin);
    PetscCall(reduce_peaks(model->mesh->comm, 1, &spot));
    if (!isfinite(spot.value)) continue;
    warn(WARNING_UNRESOLVED_DATA,
         "%s reaches %.4g at %s, but the nodes see nothing %s %.4g, so the run starts without that spot. Refine the "
         "mesh there",
         value_label(time->initial_origin).text, sign * spot.value, point_phrase(model->mesh->dim, spot.at).text,
         side ? "above" : "below", sign * ends[side]);
    break;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode check_initial_heat(const Model *model, GhostedVector *state, Interval *range) {
  PetscFunctionBeginUser;
  const Expression *data = &model->problem->time.initial;
  *range = interval_at(data->constant);
  if (!expression_varies(data)) PetscFunctionReturn(PETSC_SUCCESS);
  const size_t count = (size_t)model->mesh->cell_count;
  double *values;
  CellHeat *sums, total;
  bool is_off = false;
  PetscCall(PetscMalloc2(count * model->dofs.per_cell, &values, count, &sums));
  PetscCall(update_ghosts(state));
  values_of_cells(model, state->values, values);
  PetscCall(zero_out_ghosts(state));
  PetscCall(integrate_cells(model, values, 0, sums));
  PetscCall(add_up(model, sums, &total));
  PetscCall(find_whether_off(model, values, sums, &total, &is_off));
  *range = (Interval){total.low, total.high};
  PetscCall(is_off ? warn_of_heat(model, sums, &total) : warn_of_hidden_spot(model, state, *range));
  PetscCall(PetscFree2(values, sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}
