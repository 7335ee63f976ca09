#include "study/transient/checks/timed_data.h"

/* The points are drawn from about this many candidates, however large the mesh is. */
enum { CANDIDATES = 8192 };

typedef struct {
  DatumPoint point;
  double strength; /* a bound on the datum's distance from its rest, over the whole run */
} Candidate;

typedef struct {
  size_t count;
  Candidate *list;
} Candidates;

/* The sum of `own` over the lower ranks, and over all. */
static PetscErrorCode sum_over_ranks(MPI_Comm comm, double own, double *before, double *total) {
  PetscFunctionBeginUser;
  int rank;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Exscan(&own, before, 1, MPI_DOUBLE, MPI_SUM, comm));
  PetscCallMPI(MPI_Allreduce(&own, total, 1, MPI_DOUBLE, MPI_SUM, comm));
  if (rank == 0) *before = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Every so many of some items are taken. They are counted over all ranks, so the partition does not matter. */
typedef struct {
  int64_t next, stride;
  double total;
} Thinning;

static PetscErrorCode begin_thinning(MPI_Comm comm, size_t own, Thinning *thinning) {
  PetscFunctionBeginUser;
  double before;
  PetscCall(sum_over_ranks(comm, (double)own, &before, &thinning->total));
  thinning->next = (int64_t)before;
  thinning->stride = (int64_t)(thinning->total / CANDIDATES) | 1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool takes_next(Thinning *thinning) { return thinning->next++ % thinning->stride == 0; }

static PetscErrorCode candidates_in_elements(const Model *model, int region, int entry, Candidates *candidates) {
  PetscFunctionBeginUser;
  const Elements *elements = &model->regions[region].elements;
  const double spread_over = model->regions[region].materials[entry].spread_over;
  size_t own = 0;
  Thinning thinning;
  for (int32_t e = 0; e < elements->count; e++) own += elements->materials[e] == entry;
  PetscCall(begin_thinning(model->mesh->comm, own, &thinning));
  int along = MAX_POINTS;
  while (along > 1 && thinning.total * integer_power(along, elements->dim) > CANDIDATES) along--;
  const Basis basis = basis_of(elements, gauss_rule(along));
  const int per_element = point_count(&basis);
  PetscCall(PetscMalloc1((own / thinning.stride + 1) * per_element, &candidates->list));
  for (int32_t e = 0; e < elements->count; e++) {
    if (elements->materials[e] != entry || !takes_next(&thinning)) continue;
    for (int q = 0; q < per_element; q++) {
      const MappedPoint at = map_element_point(elements, &basis, e, q);
      const double weight = at.volume * (double)thinning.stride / (spread_over != 0 ? spread_over : 1);
      candidates->list[candidates->count++] = (Candidate){{{at.x[0], at.x[1], at.x[2]}, weight, 0}, 1};
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode candidates_at_fixed_nodes(const Model *model, int entry, Candidates *candidates) {
  PetscFunctionBeginUser;
  const FixedPoint *points = model->timed_points;
  size_t own = 0;
  Thinning thinning;
  for (size_t p = 0; p < model->timed_count; p++) own += model->fixed_by[points[p].dof] == entry;
  PetscCall(begin_thinning(model->mesh->comm, own, &thinning));
  PetscCall(PetscMalloc1(own / thinning.stride + 1, &candidates->list));
  for (size_t p = 0; p < model->timed_count; p++)
    if (model->fixed_by[points[p].dof] == entry && takes_next(&thinning))
      candidates->list[candidates->count++] = (Candidate){{{points[p].x[0], points[p].x[1], points[p].x[2]}, 1, 0}, 1};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode find_strengths(const Model *model, const TimedDatum *datum, Candidates *candidates) {
  PetscFunctionBeginUser;
  const TimeSettings *time = &model->problem->time;
  const bool varies = expression_varies_in_space(&datum->expression);
  int is_bounded = true;
  for (size_t c = 0; c < candidates->count; c++) {
    DatumPoint *point = &candidates->list[c].point;
    if (datum->kind == DATUM_VALUE)
      point->rest = expression_value(time->starts_steady ? &datum->expression : &time->initial, point->x);
    if (!varies) continue;
    const Interval bounds = bounds_at_point(&datum->expression, point->x, (Interval){0, time->grid.end});
    candidates->list[c].strength = fmax(fabs(bounds.low - point->rest), fabs(bounds.high - point->rest));
    is_bounded &= isfinite(candidates->list[c].strength) != 0;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &is_bounded, 1, MPI_INT, MPI_LAND, model->mesh->comm));
  for (size_t c = 0; c < candidates->count && !is_bounded; c++) candidates->list[c].strength = 1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The points crowd where the datum is strong, so that a narrow spot gets its share. Each stands for an equal part of
 * the sum of weight times strength. Its place within that part shifts, so that it does not follow the rows of cells. */
static PetscErrorCode draw_points(const Model *model, const Candidates *candidates, TimedDatum *datum) {
  PetscFunctionBeginUser;
  static const double GOLDEN_RATIO = 0.6180339887498949;
  const Candidate *list = candidates->list;
  const int count = expression_varies_in_space(&datum->expression) ? MOST_DATUM_POINTS : 1;
  double own = 0, passed, total;
  for (size_t c = 0; c < candidates->count; c++) own += list[c].point.weight * list[c].strength;
  PetscCall(sum_over_ranks(model->mesh->comm, own, &passed, &total));
  size_t c = 0;
  for (int p = 0; p < count; p++) {
    const double mark = total * (p + fmod((p + 1) * GOLDEN_RATIO, 1)) / count;
    for (; c < candidates->count && passed + list[c].point.weight * list[c].strength <= mark; c++)
      passed += list[c].point.weight * list[c].strength;
    if (c == candidates->count || mark < passed) continue;
    datum->points[p] = list[c].point;
    datum->points[p].weight = total / count / list[c].strength;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, datum->points, count * (int)(sizeof(DatumPoint) / sizeof(double)),
                             MPI_DOUBLE, MPI_SUM, model->mesh->comm));
  datum->point_count = total > 0 ? count : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode list_timed_data(const Model *model, int *count, TimedDatum **data) {
  PetscFunctionBeginUser;
  *count = 0;
  *data = NULL;
  for (int region = 0; region < REGION_COUNT; region++)
    for (int e = 0; e < region_entries(model, region)->count; e++) {
      const Entry *entry = &region_entries(model, region)->entries[e];
      const Expression *properties = entry->material.properties;
      const struct {
        DatumKind kind;
        const Value *origin;
        const Expression *expression;
      } keys[] = {{DATUM_LOAD, entry->property_origins[SOURCE], &properties[SOURCE]},
                  {DATUM_VALUE, entry->property_origins[AMBIENT], &properties[AMBIENT]},
                  {DATUM_VALUE, entry->property_origins[SURROUNDINGS], &properties[SURROUNDINGS]},
                  {DATUM_COEFFICIENT, entry->property_origins[EMISSIVITY], &properties[EMISSIVITY]},
                  {DATUM_COEFFICIENT, entry->property_origins[REACTION], &properties[REACTION]},
                  {DATUM_VALUE, entry->value_origins[0], entry->values},
                  /* Only a solid has the rest. */
                  {DATUM_VALUE, entry->value_origins[1], &entry->values[1]},
                  {DATUM_VALUE, entry->value_origins[2], &entry->values[2]},
                  {DATUM_LOAD, entry->origin, &properties[SOURCE + 1]},
                  {DATUM_LOAD, entry->origin, &properties[SOURCE + 2]},
                  {DATUM_LOAD, entry->origin, &properties[PRESSURE]},
                  {DATUM_LOAD, entry->origin, &properties[TEMPERATURE_CHANGE]},
                  {DATUM_LOAD, entry->origin, &entry->force[0]},
                  {DATUM_LOAD, entry->origin, &entry->force[1]},
                  {DATUM_LOAD, entry->origin, &entry->force[2]},
                  {DATUM_LOAD, entry->origin, &entry->moment[0]},
                  {DATUM_LOAD, entry->origin, &entry->moment[1]},
                  {DATUM_LOAD, entry->origin, &entry->moment[2]}};
      for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(keys); k++) {
        if (!keys[k].origin || !expression_uses(keys[k].expression, OP_TIME)) continue;
        TimedDatum datum = {.kind = keys[k].kind, .origin = keys[k].origin, .expression = *keys[k].expression};
        Candidates candidates = {0};
        const bool is_fixed = keys[k].expression == entry->values || keys[k].expression == &entry->values[1] ||
                              keys[k].expression == &entry->values[2];
        PetscCall(is_fixed ? candidates_at_fixed_nodes(model, e, &candidates)
                           : candidates_in_elements(model, region, e, &candidates));
        PetscCall(find_strengths(model, &datum, &candidates));
        PetscCall(draw_points(model, &candidates, &datum));
        PetscCall(PetscFree(candidates.list));
        if (datum.point_count == 0) continue;
        PetscCall(PetscRealloc((*count + 1) * sizeof datum, data));
        (*data)[(*count)++] = datum;
      }
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}
