#include "partition/import/readers/abaqus/abaqus.h"
#include "partition/import/readers/abaqus/elements.h"
#include "partition/import/readers/abaqus/include.h"
#include "partition/import/readers/abaqus/sets.h"
#include "partition/vectors.h"

typedef struct {
  Text name;
  Cards cards;
} Part;

typedef LIST(Part) Parts;

/* x' = origin + the axes, weighted by x. */
typedef struct {
  double origin[3], axes[3][3];
} Frame;

static const Frame UNMOVED = {{0}, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

static Cards *add_scope(Abaqus *abaqus, Text name, const Part *part, Text position) {
  const size_t length = (size_t)(name.end - name.start);
  char *copy = memcpy(allocate(abaqus->file, length + 1, 1), name.start, length);
  PUSH(abaqus->file, abaqus->scopes, (Scope){copy, part->cards, {0}, position});
  return &abaqus->scopes.items[abaqus->scopes.count - 1].own;
}

static Cards *add_instance(Abaqus *abaqus, const Parts *parts, const Card *card) {
  const Text part = required_parameter(abaqus->file, card, "part");
  for (size_t p = 0; p < parts->count; p++)
    if (is_same_name(parts->items[p].name, part))
      return add_scope(abaqus, required_parameter(abaqus->file, card, "name"), &parts->items[p], card->data);
  reject(abaqus->file, part.start, "there is no part \"%.*s\"", SHOW_TEXT(part));
}

static void sort_cards(Abaqus *abaqus) {
  MeshFile *file = abaqus->file;
  Parts parts = {0};
  Cards model = {0}, *current = &model;
  PUSH(file, abaqus->scopes, (Scope){0});
  Card card;
  bool in_assembly = false;
  for (Text rest = {file->text, file->end}; next_card(&rest, &card);) {
    require_understood(file, &card);
    const Keyword keyword = keyword_of(&card);
    in_assembly = keyword == KEYWORD_ASSEMBLY || (in_assembly && keyword != KEYWORD_END_ASSEMBLY);
    if (keyword == KEYWORD_PART) {
      PUSH(file, parts, (Part){required_parameter(file, &card, "name"), {0}});
      current = &parts.items[parts.count - 1].cards;
    } else if (keyword == KEYWORD_INSTANCE) {
      current = add_instance(abaqus, &parts, &card);
    } else if (keyword == KEYWORD_END_PART || keyword == KEYWORD_END_INSTANCE) {
      current = &model;
    } else {
      PUSH(file, *current, card);
    }
  }
  if (current != &model || in_assembly)
    reject(file, file->end, "the file is cut short: it ends inside a part, an instance or the assembly");
  abaqus->scopes.items[0].own = model;
  if (abaqus->scopes.count > 1) return;
  for (size_t p = 0; p < parts.count; p++) add_scope(abaqus, parts.items[p].name, &parts.items[p], (Text){0});
}

static void normalize(MeshFile *file, const char *at, double vector[3]) {
  const double length = sqrt(dot_product(vector, vector));
  if (!(length > 0 && isfinite(length))) reject(file, at, "these points give no direction");
  for (int c = 0; c < 3; c++) vector[c] /= length;
}

static Node moved(const Frame *frame, Node node) {
  Node result;
  for (int c = 0; c < 3; c++)
    result.x[c] = frame->origin[c] + node.x[0] * frame->axes[0][c] + node.x[1] * frame->axes[1][c] +
                  node.x[2] * frame->axes[2][c];
  return result;
}

/* An instance's data are a translation, and then a rotation in degrees about the line through two points. */
static Frame instance_frame(MeshFile *file, Text data) {
  Frame frame = UNMOVED;
  Text line;
  double turn[7] = {0}, axis[3];
  if (next_line(&data, &line)) reals_in(file, line, 3, frame.origin);
  if (!next_line(&data, &line) || reals_in(file, line, 7, turn) == 0) return frame;
  for (int c = 0; c < 3; c++) axis[c] = turn[3 + c] - turn[c];
  normalize(file, line.start, axis);
  const double sine = sin(turn[6] * M_PI / 180), cosine = cos(turn[6] * M_PI / 180);
  Node offset;
  for (int d = 0; d < 3; d++) {
    double across[3];
    cross_product(axis, UNMOVED.axes[d], across);
    for (int c = 0; c < 3; c++)
      frame.axes[d][c] = cosine * (c == d) + sine * across[c] + (1 - cosine) * axis[c] * axis[d];
    offset.x[d] = frame.origin[d] - turn[d];
    frame.origin[d] = turn[d];
  }
  memcpy(frame.origin, moved(&frame, offset).x, sizeof frame.origin);
  return frame;
}

/* *System gives the origin, a point on the x axis, and a point in the xy plane. Without the last, the z axis is
 * kept. */
static Frame system_frame(MeshFile *file, Text data) {
  Frame frame = UNMOVED;
  Text line;
  double points[9] = {0};
  const int count = next_line(&data, &line) ? reals_in(file, line, 6, points) : 0;
  memcpy(frame.origin, points, sizeof frame.origin);
  if (count <= 3) return frame;
  const char *at = line.start;
  const bool has_plane = next_line(&data, &line) && reals_in(file, line, 3, &points[6]) > 0;
  for (int c = 0; c < 3; c++)
    frame.axes[0][c] = points[3 + c] - points[c], frame.axes[1][c] = points[6 + c] - points[c];
  if (has_plane)
    cross_product(frame.axes[0], frame.axes[1], frame.axes[2]);
  else
    frame.axes[0][2] = 0;
  normalize(file, at, frame.axes[0]);
  normalize(file, at, frame.axes[2]);
  cross_product(frame.axes[2], frame.axes[0], frame.axes[1]);
  return frame;
}

/* Cylindrical coordinates are the radius, the angle in degrees, and z. */
static bool is_cylindrical(MeshFile *file, const Card *card) {
  Text system;
  if (!find_parameter(card, "system", &system) || letters_of(system, "rectangular")) return false;
  if (!letters_of(system, "cylindrical"))
    reject(file, card->keyword.start, "only rectangular and cylindrical coordinates can be read");
  return true;
}

/* As in CalculiX, a coordinate that is left out is 0, and a node that is defined again moves. */
static void read_nodes(Abaqus *abaqus, int32_t scope, const Card *card, const Frame *system, const Frame *instance) {
  MeshFile *file = abaqus->file;
  Text name, line, field;
  const int32_t set = find_parameter(card, "nset", &name) ? define_set(abaqus, NODE_SET, scope, name) : -1;
  const bool has_angles = is_cylindrical(file, card);
  for (Text rest = card->data; next_line(&rest, &line) && next_field(&line, &field);) {
    if (is_empty(field) && is_empty(line)) continue;
    const int64_t number = whole_in(file, field);
    Node node = {{0}};
    int32_t index;
    reals_in(file, line, 3, node.x);
    const double angle = node.x[1] * M_PI / 180;
    if (has_angles) node = (Node){{node.x[0] * cos(angle), node.x[0] * sin(angle), node.x[2]}};
    add_node(file, field.start, moved(instance, moved(system, node)));
    if (!tuples_insert(file, &abaqus->node_numbers, key_of_number(scope, number).at, &index))
      file->nodes.items[index] = file->nodes.items[--file->nodes.count];
    if (set >= 0) add_member(file, field.start, set, (Member){index, WHOLE_ELEMENT});
  }
}

typedef enum { NODES, ELEMENTS, SETS, USES_OF_SETS, PASS_COUNT } Pass;

static void read_scope(Abaqus *abaqus, int32_t index, Pass pass) {
  const Scope *scope = &abaqus->scopes.items[index];
  const Frame instance = instance_frame(abaqus->file, scope->position);
  Frame system = UNMOVED;
  for (size_t c = 0; c < scope->of_part.count + scope->own.count; c++) {
    const Card *card =
        c < scope->of_part.count ? &scope->of_part.items[c] : &scope->own.items[c - scope->of_part.count];
    const Keyword keyword = keyword_of(card);
    if (pass == NODES && keyword == KEYWORD_SYSTEM) system = system_frame(abaqus->file, card->data);
    if (pass == NODES && keyword == KEYWORD_NODE) read_nodes(abaqus, index, card, &system, &instance);
    if (pass == ELEMENTS && keyword == KEYWORD_ELEMENT) read_elements(abaqus, index, card);
    if (pass == SETS) read_set(abaqus, index, card);
    if (pass == USES_OF_SETS) read_use_of_sets(abaqus, index, card);
  }
}

void read_abaqus(MeshFile *file) {
  Abaqus abaqus = {.file = file,
                   .node_numbers.width = 3,
                   .element_numbers.width = 3,
                   .group_names.width = 3,
                   .meshless_numbers.width = 3};
  include_files(file);
  sort_cards(&abaqus);
  /* The model itself (scope 0) is read last, since its sets refer to those of the instances. */
  for (Pass pass = NODES; pass < PASS_COUNT; pass++)
    for (size_t s = 1; s <= abaqus.scopes.count; s++) read_scope(&abaqus, (int32_t)(s % abaqus.scopes.count), pass);
  file->meshless_count = abaqus.meshless_numbers.count;
  tuples_release(file, &abaqus.node_numbers);
  tuples_release(file, &abaqus.element_numbers);
}
