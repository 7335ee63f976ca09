#include "app/report/view/surface.h"
#include "app/output/field/field_file.h"
#include "app/report/view/welding.h"
#include "model/field/face_labels.h"
#include <zlib.h>

enum { MOST_FACES = 6, MOST_PIECE_CORNERS = 6 * MAX_DEGREE * MAX_DEGREE, MOST_CORNERS = 1 << 28 };

/* A face or a cell that is drawn. */
typedef struct {
  int64_t cell;
  int32_t face, patch;
} Piece;

/* The flat pieces come first, and then those that are lines. */
typedef struct {
  const SurfaceSource *source;
  int32_t count, flat_count;
  Piece *pieces;
  int per_flat, per_line;                        /* their numbers of corners */
  int nodes[1 + MOST_FACES][MOST_PIECE_CORNERS]; /* [1 + face][corner] */
} Pieces;

static CellType shape_of(const SurfaceSource *source, int face) {
  return face == WHOLE_CELL ? source->type : face_type(source->type);
}

/* Takes over the labels. `known` maps the patches' texts to their numbers. */
static int32_t find_patch(int material, json_t *labels, json_t *known, json_t *patches) {
  json_t *patch = json_pack("{si so}", "material", material, "labels", labels);
  char *text = json_dumps(patch, JSON_COMPACT);
  if (!json_object_get(known, text)) {
    json_object_set_new(known, text, json_integer((json_int_t)json_array_size(patches)));
    json_array_append(patches, patch);
  }
  const int32_t number = (int32_t)json_integer_value(json_object_get(known, text));
  free(text);
  json_decref(patch);
  return number;
}

static PetscErrorCode list_pieces(const SurfaceSource *source, json_t *patches, Pieces *list) {
  PetscFunctionBeginUser;
  const bool draws_cells =
      source->type.dim == 2 && (source->row_count == 0 || source->read_row(source->context, 0).face != WHOLE_CELL);
  const int64_t cells = draws_cells ? source->cell_count : 0;
  json_t *known = json_object(), *labels = NULL;
  *list = (Pieces){.source = source};
  PetscCheck(6 * (cells + (int64_t)source->row_count) < MOST_CORNERS, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "the mesh has too many faces for a report; solve with output.field: false for one without the view");
  PetscCall(PetscMalloc1((size_t)cells + source->row_count, &list->pieces));
  for (int32_t cell = 0, last = -1, patch = 0; cell < cells; cell++) {
    const int material = source->material_of(source->context, cell);
    if (material != last) patch = find_patch(last = material, json_array(), known, patches);
    list->pieces[list->count++] = (Piece){cell, WHOLE_CELL, patch};
  }
  for (size_t r = 0; r < source->row_count; r++) {
    const LabelRow row = source->read_row(source->context, r),
                   next = r + 1 < source->row_count ? source->read_row(source->context, r + 1) : (LabelRow){.cell = -1};
    if (!labels) labels = json_array();
    if (row.label != NO_LABEL) json_array_append_new(labels, json_integer(row.label));
    if (next.cell == row.cell && next.face == row.face) continue;
    list->pieces[list->count++] =
        (Piece){row.cell, (int32_t)row.face,
                find_patch(source->material_of(source->context, row.cell), labels, known, patches)};
    labels = NULL;
  }
  while (list->flat_count < list->count && shape_of(source, list->pieces[list->flat_count].face).dim == 2)
    list->flat_count++;
  json_decref(known);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Divides a piece at every `step`-th node. Returns the number of corners. */
static int divide_piece(const SurfaceSource *source, int face, int step, int nodes[MOST_PIECE_CORNERS]) {
  static const int halves[2][3][2] = {{{0, 0}, {1, 0}, {0, 1}}, {{1, 1}, {0, 1}, {1, 0}}};
  const CellType shape = shape_of(source, face);
  const int degree = source->degree;
  const bool is_reversed = face != WHOLE_CELL && shape.dim == 2 && !turns_outward(source->type, face);
  int count = 0;
  for (int j = 0; j < (shape.dim == 2 ? degree : 1); j += step)
    for (int i = 0; i < degree; i += step)
      for (int half = 0; half < shape.dim && !(shape.is_simplex && i + j + half * step >= degree); half++)
        for (int k = 0; k <= shape.dim; k++) {
          const int *offset = halves[half][is_reversed ? 2 - k : k];
          const int own = node_at_steps(shape, degree, (int[3]){i + step * offset[0], j + step * offset[1]});
          nodes[count++] = face == WHOLE_CELL ? own : node_on_face(source->type, degree, face, own);
        }
  return count;
}

static void divide_pieces(int step, Pieces *list) {
  const CellType type = list->source->type;
  for (int face = WHOLE_CELL; face < face_count(type); face++) {
    const int dim = shape_of(list->source, face).dim;
    if (dim == 1 || dim == 2)
      *(dim == 2 ? &list->per_flat : &list->per_line) = divide_piece(list->source, face, step, list->nodes[1 + face]);
  }
}

static SurfaceVertex vertex_at(const Pieces *list, int32_t corner) {
  const int32_t past_flat = corner - list->flat_count * list->per_flat;
  const Piece *piece =
      &list->pieces[past_flat < 0 ? corner / list->per_flat : list->flat_count + past_flat / list->per_line];
  const int node = list->nodes[1 + piece->face][past_flat < 0 ? corner % list->per_flat : past_flat % list->per_line];
  SurfaceVertex vertex = {.patch = piece->patch};
  list->source->read_node(list->source->context, piece->cell, node, vertex.x, vertex.values);
  return vertex;
}

static bool key_of_corner(const void *context, int32_t corner, ItemKey *key) {
  const SurfaceVertex vertex = vertex_at(context, corner);
  *key = key_of_point(vertex.x);
  key->at[6] = vertex.patch;
  key->at[7] = (int32_t)crc32(0, (const Bytef *)vertex.values, sizeof vertex.values);
  return true;
}

static PetscErrorCode join_corners(const Pieces *list, Surface *surface) {
  PetscFunctionBeginUser;
  int32_t *firsts;
  surface->triangle_count = list->flat_count * (list->per_flat / 3);
  surface->segment_count = (list->count - list->flat_count) * (list->per_line / 2);
  PetscCall(PetscFree(surface->corners));
  PetscCall(PetscFree(surface->vertices));
  PetscCall(PetscMalloc1(corner_total(surface), &surface->corners));
  PetscCall(weld(corner_total(surface), key_of_corner, list, surface->corners, &surface->vertex_count, &firsts));
  PetscCall(PetscMalloc1(surface->vertex_count, &surface->vertices));
#pragma omp parallel for
  for (int32_t v = 0; v < surface->vertex_count; v++) surface->vertices[v] = vertex_at(list, firsts[v]);
  PetscCall(PetscFree(firsts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode surface_create(const SurfaceSource *source, double most_bytes, Surface *surface) {
  PetscFunctionBeginUser;
  Pieces list;
  *surface = (Surface){.value_count = source->value_count, .patches = json_array()};
  PetscCall(list_pieces(source, surface->patches, &list));
  for (int step = 1; step <= source->degree; step++) {
    if (source->degree % step != 0) continue;
    divide_pieces(step, &list);
    const double corners =
        (double)list.flat_count * list.per_flat + (double)(list.count - list.flat_count) * list.per_line;
    if (step < source->degree && 4 * corners > most_bytes) continue;
    PetscCall(join_corners(&list, surface));
    surface->is_simplified = step > 1;
    if (surface_bytes(surface) <= most_bytes) break;
  }
  PetscCall(PetscFree(list.pieces));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode surface_destroy(Surface *surface) {
  PetscFunctionBeginUser;
  json_decref(surface->patches);
  PetscCall(PetscFree(surface->corners));
  PetscCall(PetscFree(surface->vertices));
  PetscFunctionReturn(PETSC_SUCCESS);
}
