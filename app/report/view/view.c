#include "app/report/view/view.h"
#include "app/report/base64.h"
#include "app/report/view/simplify.h"
#include "model/measure/json.h"

static json_t *encoded(const void *numbers, size_t count) {
  char *text = base64_of(numbers, 4 * count);
  json_t *string = json_string_nocheck(text);
  free(text);
  return string;
}

static json_t *describe_arrays(const FieldArrays *field) {
  json_t *arrays = json_array();
  for (int a = 0; field && a < field->count; a++) {
    const char *name = field->arrays[a].name;
    const int count = field->arrays[a].components;
    json_t *components = json_array();
    for (int c = 0; count > 1 && c < count; c++)
      json_array_append_new(components, json_string(component_name(count, c)));
    json_array_append_new(arrays, json_pack("{ss so sb sb}", "name", name, "components", components, "is_first",
                                            strcmp(name, field->scalars) == 0, "moves",
                                            field->motion && strcmp(name, field->motion) == 0));
  }
  return arrays;
}

/* A row has a vertex's position from the origin, its patch and its values. */
PetscErrorCode describe_view(const SurfaceSource *source, const FieldArrays *field, json_t *names, double most_bytes,
                             json_t **view) {
  PetscFunctionBeginUser;
  Surface surface;
  PetscCall(surface_create(source, most_bytes, &surface));
  PetscCall(simplify_surface(most_bytes, &surface));
  const size_t width = 4 + (size_t)surface.value_count, count = (size_t)surface.vertex_count;
  const double *origin = count > 0 ? surface.vertices->x : (double[3]){0};
  float *rows;
  PetscCall(PetscMalloc1(count * width, &rows));
  for (size_t v = 0; v < count; v++) {
    const SurfaceVertex *vertex = &surface.vertices[v];
    for (size_t k = 0; k < width; k++)
      rows[v * width + k] = k < 3    ? (float)(vertex->x[k] - origin[k])
                            : k == 3 ? (float)vertex->patch
                                     : vertex->values[k - 4];
  }
  *view = json_pack("{so si so so si sO so so sb sf}", "origin", json_point(3, origin), "width", (int)width, "rows",
                    encoded(rows, count * width), "corners", encoded(surface.corners, (size_t)corner_total(&surface)),
                    "triangles", surface.triangle_count, "patches", surface.patches, "names", names, "arrays",
                    describe_arrays(field), "simplified", surface.is_simplified, "bytes", surface_bytes(&surface));
  PetscCall(PetscFree(rows));
  PetscCall(surface_destroy(&surface));
  PetscCheck(*view, PETSC_COMM_SELF, PETSC_ERR_MEM, "out of memory");
  PetscFunctionReturn(PETSC_SUCCESS);
}
