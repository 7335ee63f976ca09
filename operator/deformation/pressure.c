#include "operator/deformation/pressure.h"
#include "device/memory.h"
#include "operator/geometry/shape_functions.h"

/* A face's mask has four bits. */
enum { TABLE_COUNT = 16 };

static int table_of_face(const Elements *faces, int32_t face) {
  const unsigned mask = mask_of(faces, face);
  return is_upper_half(mask, 0) | is_upper_half(mask, 1) << 1 | edge_hangs(mask, 0) << 2 | edge_hangs(mask, 1) << 3;
}

static PressedPoint locate_point(const Region *region, const Basis *basis, int32_t face, int q) {
  const Elements *faces = &region->elements;
  PressedPoint point = {
      .weight = faces->sides[face], .material = faces->materials[face], .table = table_of_face(faces, face)};
  double at[3] = {0}, tangents[3][3];
  if (faces->is_simplex) point.weight *= basis->listed.weights[q];
  for (int d = 0, rest = q; d < faces->dim; d++, rest /= basis->per_line) {
    at[d] = faces->is_simplex ? basis->listed.at[q][d] : basis->rule.points[rest % basis->per_line];
    if (!faces->is_simplex) point.weight *= basis->rule.weights[rest % basis->per_line];
  }
  shape_through(faces, face, at, point.x, tangents);
  for (int k = 0; k < 6; k++)
    point.undeformed.tangents[k / 3][k % 3] = k / 3 < faces->dim ? tangents[k / 3][k % 3] : k == 5;
  point.undeformed.radius = faces->is_axisymmetric ? point.x[0] : 1;
  if (faces->is_axisymmetric) point.weight *= 2 * PETSC_PI;
  move_off_border(faces, face, &region->materials[point.material], &basis->rule, point.x);
  return point;
}

static void tabulate_point(const Elements *faces, const Basis *basis, int32_t face, int q, FaceFunction *row) {
  ShapeFunctions functions;
  shape_functions_at(faces, basis, faces->degree, q, &functions);
  constrain_shape_functions(faces, face, &functions);
  for (int node = 0; node < functions.count; node++)
    row[node] = (FaceFunction){functions.value[node],
                               {functions.gradient[node][0], faces->dim == 2 ? functions.gradient[node][1] : 0}};
}

static PetscErrorCode list_points(Device device, const Region *region, const Basis *basis, const int32_t *faces,
                                  FollowerPressure *pressure) {
  PetscFunctionBeginUser;
  PressureArgs *args = &pressure->args;
  const size_t points = (size_t)args->points, count = pressure->face_count * points;
  const size_t table_bytes =
      (region->elements.masks ? TABLE_COUNT : 1) * points * args->rows.nodes * sizeof(FaceFunction);
  bool has_table[TABLE_COUNT] = {false};
  PetscCall(memory_allocate(ON_HOST, table_bytes, &args->functions));
  PetscCall(memory_allocate(ON_HOST, count * sizeof(PressedPoint), &args->list));
#pragma omp parallel for
  for (size_t k = 0; k < count; k++) args->list[k] = locate_point(region, basis, faces[k / points], (int)(k % points));
  for (int32_t f = 0; f < pressure->face_count; f++) {
    const int table = table_of_face(&region->elements, faces[f]);
    for (int q = 0; q < args->points && !has_table[table]; q++)
      tabulate_point(&region->elements, basis, faces[f], q, &args->functions[(table * points + q) * args->rows.nodes]);
    has_table[table] = true;
  }
  PetscCall(memory_move(device, table_bytes, &args->functions));
  PetscCall(memory_move(device, count * sizeof(PressedPoint), &args->list));
  PetscCall(memory_allocate(device, count * sizeof(double[3]), &args->forces));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode pressure_create(const GhostLayout *layout, const Region *region, Rule rule, const bool *constrained,
                               FollowerPressure *pressure) {
  PetscFunctionBeginUser;
  const Basis basis = basis_of(&region->elements, rule);
  int32_t *faces;
  *pressure = (FollowerPressure){.args = {.points = point_count(&basis),
                                          .is_axisymmetric = region->elements.is_axisymmetric,
                                          .materials = region->device_materials}};
  PetscCall(face_rows_create(layout, region, has_follower_pressure, constrained, &pressure->face_count, &faces,
                             &pressure->args.rows));
  if (pressure->face_count > 0) PetscCall(list_points(layout->device, region, &basis, faces, pressure));
  PetscCall(PetscFree(faces));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode pressure_evaluate(const FollowerPressure *pressure, bool reads_constrained, const GhostedVector *src) {
  PetscFunctionBeginUser;
  if (pressure->face_count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  PressureArgs args = pressure->args;
  args.reads_constrained = reads_constrained;
  args.src = src->values;
  RUN_LOOP(src->layout->device, press_point, (size_t)pressure->face_count * args.points, &args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode pressure_add(const FollowerPressure *pressure, RowKind kind, GhostedVector *dst) {
  PetscFunctionBeginUser;
  const size_t count = entries_in_rows(&pressure->args.rows, kind);
  if (count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  PressureArgs args = pressure->args;
  args.first_row = first_row_of(&args.rows, kind);
  args.dst = dst->values;
  RUN_LOOP(dst->layout->device, add_pressed_row, count, &args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode pressure_destroy(Device device, FollowerPressure *pressure) {
  PetscFunctionBeginUser;
  void *arrays[] = {&pressure->args.functions, &pressure->args.list, &pressure->args.forces};
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(arrays); a++) PetscCall(memory_free(device, arrays[a]));
  PetscCall(face_rows_destroy(device, &pressure->args.rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void add_follower_load(const Region *region, const Basis *basis, int32_t face, const double *u, const double pivot[3],
                       double force[3], double moment[3]) {
  const Elements *faces = &region->elements;
  const Material *material = &region->materials[faces->materials[face]];
  const int nodes = dofs_per_element(faces), components = components_of(faces);
  for (int q = 0; q < point_count(basis) && has_follower_pressure(material); q++) {
    const PressedPoint point = locate_point(region, basis, face, q);
    FaceFunction functions[MAX_NODES * MAX_NODES];
    FaceFrame change = {0};
    double arm[3], added[3], turning[3];
    tabulate_point(faces, basis, face, q, functions);
    for (int c = 0; c < 3; c++) arm[c] = point.x[c] - pivot[c];
    for (int node = 0; node < nodes; node++)
      for (int c = 0; c < components; c++) {
        const double value = u[(size_t)faces->dofs[(size_t)face * nodes + node] * components + c];
        add_to_frame(faces->is_axisymmetric, functions[node], c, value, &change);
        arm[c] += functions[node].value * value;
      }
    const FaceFrame deformed = sum_of_frames(&point.undeformed, &change);
    area_change(&point.undeformed, &deformed, &change, added);
    for (int c = 0; c < 3; c++) force[c] += added[c] *= -property_at(material, PRESSURE, point.x) * point.weight;
    cross_product(arm, added, turning);
    for (int c = 0; c < 3; c++) moment[c] += turning[c];
  }
}
