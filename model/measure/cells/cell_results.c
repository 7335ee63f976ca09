#include "model/measure/cells/cell_results.h"
#include "device/memory.h"
#include "model/device_solution.h"
#include "model/measure/cells/loops.h"
#include "model/measure/peaks.h"
#include <omp.h>

enum { CELLS_PER_RUN = 16 };
/* The scratch memory for the cells that are worked on at a time. A thread's stays in its core's cache. */
enum { GPU_SCRATCH_BYTES = 1 << 28, THREAD_SCRATCH_BYTES = 1 << 19 };

static PetscErrorCode list_runs(const Elements *cells, int32_t **run_start, int32_t *run_count) {
  PetscFunctionBeginUser;
  int32_t *start, count = 0;
  PetscCall(PetscMalloc1(cells->count + 1, &start));
  for (int32_t cell = 0; cell < cells->count; cell++)
    if (cell == 0 || cell - start[count - 1] == CELLS_PER_RUN || cells->materials[cell] != cells->materials[cell - 1])
      start[count++] = cell;
  start[count] = cells->count;
  *run_start = start;
  *run_count = count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode measure_runs(const Model *model, const int32_t *run_start, int32_t run_count,
                                   CellResultArgs *args) {
  PetscFunctionBeginUser;
  const Device device = model->hardware.device;
  const size_t components = (size_t)components_of(&args->cells), slice_bytes = args->slices * sizeof(CellResults),
               nodal_bytes = components * dofs_per_element(&args->cells) * sizeof(double);
  /* On a GPU the scratch takes less memory than the solver has freed. */
  const size_t bytes = device == ON_GPU
                           ? PetscMin((size_t)GPU_SCRATCH_BYTES, 4 * sizeof(double) * local_length(&model->layout))
                           : (size_t)THREAD_SCRATCH_BYTES * omp_get_max_threads();
  const int32_t most =
      (int32_t)PetscMin((size_t)args->cells.count, CELLS_PER_RUN + bytes / (nodal_bytes + slice_bytes));
  PetscCall(memory_allocate(device, most * nodal_bytes, &args->nodal));
  PetscCall(memory_allocate(device, most * slice_bytes, &args->of_slices));
  for (int32_t end = 0; end < run_count;) {
    args->first_run = end;
    args->first_cell = run_start[end];
    while (end < run_count && run_start[end + 1] - args->first_cell <= most) end++;
    const size_t count = (size_t)(run_start[end] - args->first_cell);
    RUN_SETUP_LOOP(device, gather_nodal_values, count * components, args);
    if (model->problem->exact_origin)
      RUN_SETUP_LOOP(device, measure_slice_with_errors, count * args->slices, args);
    else
      RUN_SETUP_LOOP(device, measure_slice, count * args->slices, args);
    RUN_SETUP_LOOP(device, add_up_run, end - args->first_run, args);
  }
  PetscCall(memory_free(device, &args->nodal));
  PetscCall(memory_free(device, &args->of_slices));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* `of_materials` starts without results, and gets this rank's. */
static PetscErrorCode measure_materials(const Solution *solution, const Basis *basis, const Basis *at_nodes,
                                        CellResults *of_materials) {
  PetscFunctionBeginUser;
  const Model *model = solution->model;
  const Elements *cells = &model->regions[CELLS].elements;
  const Device device = model->hardware.device;
  DeviceSolution on_device;
  Instruction *exact_code;
  int32_t *run_start = NULL, run_count = 0;
  PetscCall(list_runs(cells, &run_start, &run_count));
  PetscCall(device_solution_create(solution, &on_device));
  CellResultArgs args = {.cells = on_device.cells,
                         .materials = on_device.region.device_materials,
                         .halving = on_device.halving,
                         .solution = on_device.values,
                         .temperatures = on_device.region.states.values,
                         .plastic_strains = on_device.plastic_strains,
                         .finds_intensity = solution->quantities->largest_intensity_key != NULL,
                         .slices = cells->dim == 3 ? basis->per_line : 1};
  PetscCall(upload_expressions(device, 3, model->exact, &args.exact, &exact_code));
  PetscCall(memory_mirror(device, basis, sizeof *basis, &args.basis));
  PetscCall(memory_mirror(device, at_nodes, sizeof *at_nodes, &args.at_nodes));
  PetscCall(memory_mirror(device, run_start, (run_count + 1) * sizeof *run_start, &args.run_start));
  PetscCall(memory_allocate(device, run_count * sizeof(CellResults), &args.of_runs));
  PetscCall(measure_runs(model, run_start, run_count, &args));
  PetscCall(memory_fetch(device, run_count * sizeof(CellResults), &args.of_runs));
  for (int32_t run = 0; run < run_count; run++)
    add_results(&of_materials[cells->materials[run_start[run]]], &args.of_runs[run]);
  void *mirrored[] = {&args.basis, &args.at_nodes, &args.run_start};
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(mirrored); a++) PetscCall(memory_unmirror(device, mirrored[a]));
  PetscCall(memory_free(ON_HOST, &args.of_runs));
  PetscCall(memory_free(device, &args.exact));
  PetscCall(memory_free(device, &exact_code));
  PetscCall(device_solution_destroy(&on_device));
  PetscCall(PetscFree(run_start));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static Peak locate(const Elements *cells, const Basis *basis, Extreme extreme) {
  Peak peak = {.value = extreme.value};
  if (extreme.value > -INFINITY)
    memcpy(peak.at, map_element_point(cells, basis, extreme.cell, extreme.point).x, sizeof peak.at);
  return peak;
}

static PetscErrorCode integrate_materials(const Solution *solution, double (*integrals)[INTEGRAL_COUNT],
                                          Peak (*peaks)[PEAK_COUNT]) {
  PetscFunctionBeginUser;
  const Model *model = solution->model;
  const Problem *problem = model->problem;
  const Elements *cells = &model->regions[CELLS].elements;
  const int count = problem->materials.count;
  /* The errors need one more point, because their leading term nearly vanishes at the Gauss points of a lower rule. */
  const Basis basis = model_basis(model, gauss_rule(problem->degree + (problem->exact_origin ? 3 : 2))),
              at_nodes = basis_at_nodes(cells);
  char message[MESSAGE_BYTES] = "";
  CellResults *of_materials;
  PetscCall(PetscMalloc1(count, &of_materials));
  for (int m = 0; m < count; m++) of_materials[m] = no_results();
  PetscCall(measure_materials(solution, &basis, &at_nodes, of_materials));
  for (int m = 0; m < count; m++) {
    const Extreme *extremes = of_materials[m].extremes;
    memcpy(integrals[m], of_materials[m].integrals, sizeof integrals[m]);
    for (int k = 0; k < PEAK_COUNT; k++) peaks[m][k] = locate(cells, &at_nodes, extremes[k]);
    if (extremes[UNSOUND_EXACT].value > 0 && !*message)
      snprintf(message, sizeof message, "%s is not finite at %s", value_label(problem->exact_origin).text,
               point_phrase(problem->mesh.dim, locate(cells, &basis, extremes[UNSOUND_EXACT]).at).text);
  }
  PetscCall(PetscFree(of_materials));
  PetscCall(fail_together(PETSC_ERR_USER_INPUT, message));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, integrals, count * INTEGRAL_COUNT, MPI_DOUBLE, MPI_SUM, model->mesh->comm));
  PetscCall(reduce_peaks(model->mesh->comm, PEAK_COUNT * count, peaks[0]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void add_peaks(const Solution *solution, const Peak peaks[PEAK_COUNT], json_t *object) {
  const Problem *problem = solution->model->problem;
  json_object_set_new(object, "min", json_peak(problem->mesh.dim, &peaks[MINIMUM], -1));
  json_object_set_new(object, "max", json_peak(problem->mesh.dim, &peaks[MAXIMUM], 1));
  if (solution->quantities->largest_intensity_key)
    json_object_set_new(object, solution->quantities->largest_intensity_key,
                        json_peak(problem->mesh.dim, &peaks[LARGEST_INTENSITY], 1));
}

static void describe_mass(const Model *model, const double *integrals, json_t *object) {
  if (!(integrals[MASS] > 0)) return;
  double center[3];
  for (int c = 0; c < 3; c++) center[c] = integrals[MASS_MOMENT + c] / integrals[MASS];
  if (model->regions[CELLS].elements.is_axisymmetric) center[0] = 0;
  json_object_update_new(object, json_pack("{so so}", "mass", json_number(integrals[MASS]), "center",
                                           json_point(model->mesh->dim, center)));
}

static json_t *describe_material(const Solution *solution, const double *integrals, const Peak peaks[PEAK_COUNT]) {
  double mean[3];
  for (int k = 0; k < 3; k++) mean[k] = integrals[INTEGRAL + k] / integrals[VOLUME];
  json_t *material = json_pack("{so so}", "volume", json_number(integrals[VOLUME]), "mean",
                               json_components(solution->model->problem, mean));
  describe_mass(solution->model, integrals, material);
  add_peaks(solution, peaks, material);
  if (deforms_much(solution->model))
    json_object_set_new(material, "max_strain", json_peak(solution->model->mesh->dim, &peaks[LARGEST_STRAIN], 1));
  return material;
}

static Kinematics kinematics_of(const double *integrals, const Peak peaks[PEAK_COUNT]) {
  Kinematics kinematics = {peaks[LARGEST_STRAIN], peaks[LARGEST_ROTATION], {0}};
  for (int d = 0; d < 3 && integrals[STRAIN_SQUARE] > 0; d++) {
    const double mean = integrals[QUADRATIC_STRAIN + d] / integrals[VOLUME];
    kinematics.stiffening[d] = 2 * mean * mean * integrals[VOLUME] / integrals[STRAIN_SQUARE];
  }
  return kinematics;
}

PetscErrorCode add_cell_results(const Solution *solution, json_t *summary) {
  PetscFunctionBeginUser;
  const Problem *problem = solution->model->problem;
  const int count = problem->materials.count;
  double(*integrals)[INTEGRAL_COUNT], totals[INTEGRAL_COUNT] = {0};
  Peak(*peaks)[PEAK_COUNT]; /* by material, then over all */
  PetscCall(PetscCalloc2(count, &integrals, count + 1, &peaks));
  for (int k = 0; k < PEAK_COUNT * (count + 1); k++) peaks[k / PEAK_COUNT][k % PEAK_COUNT].value = -INFINITY;
  PetscCall(integrate_materials(solution, integrals, peaks));

  json_t *materials = json_object();
  bool all_have_mass = true;
  for (int m = 0; m < count; m++) {
    if (integrals[m][VOLUME] == 0) continue; /* a default that is only inherited from */
    all_have_mass &= problem->materials.entries[m].property_origins[DENSITY] != NULL;
    for (int k = 0; k < INTEGRAL_COUNT; k++) totals[k] += integrals[m][k];
    for (int k = 0; k < PEAK_COUNT; k++)
      if (peaks[m][k].value > peaks[count][k].value) peaks[count][k] = peaks[m][k];
    json_object_set_new(materials, problem->materials.entries[m].name,
                        describe_material(solution, integrals[m], peaks[m]));
  }
  json_object_update_new(summary, json_pack("{so so so so}", "volume", json_number(totals[VOLUME]), "integral",
                                            json_components(problem, &totals[INTEGRAL]), "l2_norm",
                                            json_number(sqrt(totals[SQUARE])), "energy", json_number(totals[ENERGY])));
  if (all_have_mass) describe_mass(solution->model, totals, summary);
  add_peaks(solution, peaks[count], summary);
  json_object_set_new(summary, "materials", materials);
  if (solution->quantities->add_kinematics) {
    const Kinematics kinematics = kinematics_of(totals, peaks[count]);
    PetscCall(solution->quantities->add_kinematics(solution->model, &kinematics, summary));
  }
  if (problem->exact_origin) {
    json_object_set_new(summary, "l2_error", json_number(sqrt(totals[ERROR_SQUARE])));
    json_object_set_new(summary, "h1_error", json_number(sqrt(totals[GRADIENT_ERROR_SQUARE])));
  }
  PetscCall(PetscFree2(integrals, peaks));
  PetscFunctionReturn(PETSC_SUCCESS);
}
