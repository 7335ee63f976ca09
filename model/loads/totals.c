/* The operator's own quadrature makes each total come out exactly. */
#include "model/loads/totals.h"
#include "problem/warnings.h"

/* The integrals of 1, of r and of r r^T, where r is measured from some point. */
typedef struct {
  double size, first[3], second[3][3];
  double plain, square; /* `size` is weighted by the distribution; these are by 1, and by its square */
} Moments;

static void add_element(const Region *region, const Basis *basis, int32_t element, const Entry *entry,
                        const double origin[3], Moments *sums) {
  const Elements *elements = &region->elements;
  for (int line = 0; line < basis->lines; line++) {
    MappedLine mapped;
    map_line(elements, basis, element, line, &mapped);
    for (int q = 0; q < basis->per_line; q++) {
      MappedPoint point = map_point(&mapped, q);
      if (entry->distribution_origin) move_off_border(elements, element, &entry->material, &basis->rule, point.x);
      const double weight = entry->distribution_origin ? expression_value(&entry->distribution, point.x) : 1;
      sums->plain += point.volume;
      sums->size += point.volume * weight;
      sums->square += point.volume * weight * weight;
      for (int a = 0; a < 3 && entry->is_remote; a++) {
        sums->first[a] += point.volume * (point.x[a] - origin[a]);
        for (int b = 0; b < 3; b++)
          sums->second[a][b] += point.volume * (point.x[a] - origin[a]) * (point.x[b] - origin[b]);
      }
    }
  }
}

/* `origins` and `moments` are indexed by entry. */
static PetscErrorCode measure_entries(const Model *model, int region, const double (*origins)[3], Moments *moments) {
  PetscFunctionBeginUser;
  const Elements *elements = &model->regions[region].elements;
  const Entries *list = region_entries(model, region);
  const Basis basis = basis_of(elements, operator_rule(model->problem));
  PetscCall(PetscArrayzero(moments, list->count));
  for (int32_t e = 0; e < elements->count; e++) {
    const int entry = elements->materials[e];
    if (entry < list->count && list->entries[entry].total)
      add_element(&model->regions[region], &basis, e, &list->entries[entry], origins[entry], &moments[entry]);
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, moments, list->count * (int)(sizeof *moments / sizeof(double)), MPI_DOUBLE,
                             MPI_SUM, model->mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct RemoteLoad {
  double center[3];
  Moments moments;                /* about the faces' center */
  Expression force[3], moment[3]; /* at the model's time */
  Instruction code[3][LINEAR_STEPS];
} RemoteLoad;

/* The traction force / area + spin x r has the force and the moment that are asked for. Of all that do, it has the
 * least square. */
static void carry_to_faces(const Model *model, const Entry *entry, RemoteLoad *load, Material *material) {
  const Moments *moments = &load->moments;
  const double polar = moments->second[0][0] + moments->second[1][1] + moments->second[2][2];
  double arm[3], force[3], moment[3], inertia[3][3], spin[3] = {0};
  for (int c = 0; c < 3; c++) {
    arm[c] = entry->pivot[c] - load->center[c];
    force[c] = expression_value(&load->force[c], load->center);
  }
  cross_product(arm, force, moment);
  for (int a = 0; a < 3; a++) {
    moment[a] = (moment[a] + expression_value(&load->moment[a], load->center)) / polar;
    for (int b = 0; b < 3; b++) inertia[a][b] = (a == b) - moments->second[a][b] / polar;
  }
  for (int c = 0; c < 3; c++)
    spin[c] = model->mesh->dim == 2 ? (c == 2) * moment[2]
                                    : triple_product(moment, inertia[(c + 1) % 3], inertia[(c + 2) % 3]) /
                                          triple_product(inertia[0], inertia[1], inertia[2]);
  for (int c = 0; c < model->mesh->dim; c++) {
    double slopes[3] = {0};
    slopes[(c + 2) % 3] = spin[(c + 1) % 3], slopes[(c + 1) % 3] = -spin[(c + 2) % 3];
    material->properties[SOURCE + c] = expression_linear(force[c] / moments->size - dot_product(slopes, load->center),
                                                         slopes, has_steps(model->problem), load->code[c]);
  }
}

void update_remote_loads(Model *model) {
  const Entries *list = &model->problem->boundaries;
  for (int e = 0; e < list->count; e++)
    if (list->entries[e].is_remote)
      carry_to_faces(model, &list->entries[e], &model->remote_loads[e], &model->regions[FACES].materials[e]);
}

static PetscErrorCode keep_remote_load(Model *model, int e, const double center[3], const Moments *moments) {
  PetscFunctionBeginUser;
  const Entries *list = &model->problem->boundaries;
  if (!model->remote_loads) PetscCall(PetscCalloc1(list->count, &model->remote_loads));
  RemoteLoad *load = &model->remote_loads[e];
  load->moments = *moments;
  for (int c = 0; c < 3; c++)
    load->center[c] = center[c], load->force[c] = list->entries[e].force[c],
    load->moment[c] = list->entries[e].moment[c];
  PetscCall(timed_code_adopt(&model->code, 3, load->force));
  PetscCall(timed_code_adopt(&model->code, 3, load->moment));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A map in millimeters on a mesh in meters is read only in one corner. */
static void warn_if_map_is_flat(const Entry *entry, const Moments *moments) {
  const double deviation = sqrt(fmax(0, moments->plain * moments->square / (moments->size * moments->size) - 1));
  FOR_EACH_INSTRUCTION (step, &entry->distribution) {
    if (step->operation != OP_GRID) continue;
    const double low = grid_entry(step, GRID_LOWEST), high = grid_entry(step, GRID_HIGHEST);
    if (deviation < 0.005 * (high - low) / fmax(fabs(low), fabs(high)))
      warn(WARNING_IDLE_SETTING,
           "%s is uniform to %.2g%%, though its table goes from %g to %g; check the table's units against mesh.scale",
           value_label(entry->distribution_origin).text, 100 * deviation, low, high);
    return;
  }
}

static PetscErrorCode require_positive_distribution(const Entry *entry, double size) {
  PetscFunctionBeginUser;
  if (entry->distribution_origin && !(size > 0 && isfinite(size)))
    RefuseValue(entry->distribution_origin,
                " must have a positive integral, but it comes to %g; check its units against mesh.scale", size);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode spread_totals(Model *model, int region) {
  PetscFunctionBeginUser;
  const Entries *list = region_entries(model, region);
  Material *materials = model->regions[region].materials;
  Moments *moments;
  double(*centers)[3];
  bool any_remote = false;
  PetscCall(PetscCalloc2(list->count, &moments, list->count, &centers));
  PetscCall(measure_entries(model, region, (const double(*)[3])centers, moments));
  for (int e = 0; e < list->count; e++) {
    any_remote |= list->entries[e].is_remote;
    for (int c = 0; c < 3 && list->entries[e].is_remote; c++) centers[e][c] = moments[e].first[c] / moments[e].size;
  }
  if (any_remote) PetscCall(measure_entries(model, region, (const double(*)[3])centers, moments));
  for (int e = 0; e < list->count; e++) {
    const Entry *entry = &list->entries[e];
    if (entry->is_remote)
      PetscCall(keep_remote_load(model, e, centers[e], &moments[e]));
    else if (entry->total)
      materials[e].spread_over = moments[e].size;
    if (moments[e].size > 0) warn_if_map_is_flat(entry, &moments[e]);
  }
  PetscCall(PetscFree2(moments, centers));
  for (int e = 0; e < list->count; e++)
    PetscCall(require_positive_distribution(&list->entries[e], materials[e].spread_over));
  PetscFunctionReturn(PETSC_SUCCESS);
}
