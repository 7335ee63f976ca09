#include "partition/import/readers/abaqus.h"
#include "partition/import/readers/abaqus_sets.h"
#include "partition/vectors.h"
#include <ctype.h>
#include <strings.h>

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

/* Skipping these keywords would give another mesh than the file describes. */
static void reject_unsupported(MeshFile *file, const Card *card) {
  static const char *const keywords[] = {"include", "ngen", "nfill", "ncopy", "nmap", "elgen", "elcopy"};
  static const char ADVICE[] = "export the mesh as one file that lists every node and element";
  Text value;
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(keywords); k++)
    if (is_word(card->keyword, keywords[k]))
      reject(file, card->keyword.start, "*%.*s cannot be read; %s", SHOW_TEXT(card->keyword), ADVICE);
  if ((is_word(card->keyword, "node") || is_word(card->keyword, "element")) && find_parameter(card, "input", &value))
    reject(file, card->keyword.start, "input= cannot be read; %s", ADVICE);
  if (is_word(card->keyword, "node") && find_parameter(card, "system", &value) && !is_word(value, "r"))
    reject(file, card->keyword.start, "only rectangular coordinates can be read");
}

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
    reject_unsupported(file, &card);
    in_assembly = is_word(card.keyword, "assembly") || (in_assembly && !is_word(card.keyword, "endassembly"));
    if (is_word(card.keyword, "part")) {
      PUSH(file, parts, (Part){required_parameter(file, &card, "name"), {0}});
      current = &parts.items[parts.count - 1].cards;
    } else if (is_word(card.keyword, "instance")) {
      current = add_instance(abaqus, &parts, &card);
    } else if (is_word(card.keyword, "endpart") || is_word(card.keyword, "endinstance")) {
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

static void read_nodes(Abaqus *abaqus, int32_t scope, const Card *card, const Frame *system, const Frame *instance) {
  MeshFile *file = abaqus->file;
  Text name, line, field;
  const int32_t set = find_parameter(card, "nset", &name) ? define_set(abaqus, NODE_SET, scope, name) : -1;
  for (Text rest = card->data; next_line(&rest, &line) && next_field(&line, &field);) {
    if (is_empty(field) && is_empty(line)) continue;
    const int64_t number = whole_in(file, field);
    Node node = {{0}};
    int32_t index;
    if (reals_in(file, line, 3, node.x) == 0) reject(file, field.start, "node %" PRId64 " has no coordinates", number);
    if (!tuples_insert(file, &abaqus->node_numbers, key_of_number(scope, number).at, &index))
      reject(file, field.start, "node %" PRId64 " is defined twice", number);
    add_node(file, field.start, moved(instance, moved(system, node)));
    if (set >= 0) add_member(file, field.start, set, (Member){index, WHOLE_ELEMENT});
  }
}

static bool begins_with(Text text, const char *prefix) {
  return (size_t)(text.end - text.start) >= strlen(prefix) && strncasecmp(text.start, prefix, strlen(prefix)) == 0;
}

/* A type's name is its family, its number of nodes, and letters that say how Abaqus integrates it. NULL for the
 * elements that are no part of a mesh, such as springs. */
static const ElementType *type_named(MeshFile *file, Text name) {
  static const char *const meshless[] = {"MASS", "ROTARYI", "HEATCAP", "SPRING", "DASHPOT", "CONN", "DCOUP", "GAP"};
  static const struct {
    const char *prefix;
    int dim;
  } families[] = {{"C3D", 3}, {"DC3D", 3}, {"DCC3D", 3}, {"AC3D", 3},  {"Q3D", 3},   {"SC", 3},  {"CPS", 2},
                  {"CPE", 2}, {"CPEG", 2}, {"DC2D", 2},  {"DCC2D", 2}, {"AC2D", 2},  {"CAX", 2}, {"DCAX", 2},
                  {"S", 2},   {"DS", 2},   {"STRI", 2},  {"M3D", 2},   {"SFM3D", 2}, {"R3D", 2}, {"T2D", 1},
                  {"T3D", 1}, {"DC1D", 1}, {"R2D", 1},   {"B", 1}};
  static const ElementShape *const shapes[] = {&line_shape,        &triangle_shape, &quadrilateral_shape,
                                               &tetrahedron_shape, &prism_shape,    &hexahedron_shape,
                                               &pyramid_shape};
  for (size_t m = 0; m < PETSC_STATIC_ARRAY_LENGTH(meshless); m++)
    if (begins_with(name, meshless[m])) return NULL;
  for (size_t f = 0; f < PETSC_STATIC_ARRAY_LENGTH(families); f++) {
    const char *prefix = families[f].prefix;
    if (!begins_with(name, prefix) || !isdigit((unsigned char)name.start[strlen(prefix)])) continue;
    long count = strtol(name.start + strlen(prefix), NULL, 10);
    if (strcmp(prefix, "B") == 0) count = count % 10 == 2 ? 3 : 2; /* the last digit is a beam's order */
    file->is_axisymmetric |= strstr(prefix, "CAX") != NULL;
    for (size_t s = 0; s < PETSC_STATIC_ARRAY_LENGTH(shapes) && count <= 27; s++) {
      const ElementType *type = shapes[s]->dim == families[f].dim ? type_in_abaqus_order(shapes[s], (int)count) : NULL;
      if (type) return type;
    }
  }
  reject(file, name.start, "elements of the type %.*s cannot be read", SHOW_TEXT(name));
}

/* Abaqus has a line's middle node second, and meshio has it last. */
static bool has_middle_second(const MeshFile *file, const int32_t nodes[3]) {
  const Node *at = file->nodes.items;
  return distance_between(at[nodes[0]].x, at[nodes[1]].x) <= distance_between(at[nodes[0]].x, at[nodes[2]].x);
}

/* If Abaqus has no type for an element's order, Gmsh writes the linear type, and lists all the nodes in its own
 * order. */
static const ElementType *read_element_nodes(Abaqus *abaqus, int32_t scope, const FileElement *element, Text line,
                                             Text *rest, int32_t *nodes) {
  const ElementType *named = element->type;
  const char *at = line.start;
  int count = 0;
  do {
    for (Text fields = line, field;
         next_field(&fields, &field) && !is_empty(field) && count <= MAX_FILE_ELEMENT_NODES;) {
      const int64_t number = whole_in(abaqus->file, field);
      nodes[count] = tuples_find(&abaqus->node_numbers, key_of_number(scope, number).at);
      if (nodes[count++] < 0)
        reject(abaqus->file, field.start, "element %" PRId64 " has node %" PRId64 ", which the file does not define",
               element->number, number);
    }
  } while (count != named->node_count && line.end[-1] == ',' && next_line(rest, &line));
  const ElementType *type = count == named->node_count ? named : type_in_gmsh_order(named->shape, count);
  if (!type || (type != named && (named->order > 1 || type_in_abaqus_order(named->shape, count) != type)))
    reject(abaqus->file, at, "element %" PRId64 " has %d nodes, but its type has %d", element->number, count,
           named->node_count);
  if (type->shape == &line_shape && count == 3 && has_middle_second(abaqus->file, nodes)) {
    const int32_t middle = nodes[1];
    nodes[1] = nodes[2];
    nodes[2] = middle;
  }
  return type;
}

static void read_elements(Abaqus *abaqus, int32_t scope, const Card *card) {
  MeshFile *file = abaqus->file;
  const ElementType *type = type_named(file, required_parameter(file, card, "type"));
  const char *instance = abaqus->scopes.items[scope].name;
  Text name, line, field;
  const int32_t set = find_parameter(card, "elset", &name) ? define_set(abaqus, ELEMENT_SET, scope, name) : -1;
  const int32_t whole =
      instance ? define_set(abaqus, IMPLIED_SET, 0, (Text){instance, instance + strlen(instance)}) : -1;
  for (Text rest = card->data; type && next_line(&rest, &line) && next_field(&line, &field);) {
    if (is_empty(field) && is_empty(line)) continue;
    FileElement element = {.number = whole_in(file, field), .instance = instance, .type = type};
    int32_t nodes[MAX_FILE_ELEMENT_NODES + 1], index;
    element.type = read_element_nodes(abaqus, scope, &element, line, &rest, nodes);
    if (!tuples_insert(file, &abaqus->element_numbers, key_of_number(scope, element.number).at, &index))
      reject(file, field.start, "element %" PRId64 " is defined twice", element.number);
    add_element(file, field.start, element, nodes);
    if (set >= 0) add_member(file, field.start, set, (Member){index, WHOLE_ELEMENT});
    if (whole >= 0) add_member(file, field.start, whole, (Member){index, WHOLE_ELEMENT});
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
    if (pass == NODES && is_word(card->keyword, "system")) system = system_frame(abaqus->file, card->data);
    if (pass == NODES && is_word(card->keyword, "node")) read_nodes(abaqus, index, card, &system, &instance);
    if (pass == ELEMENTS && is_word(card->keyword, "element")) read_elements(abaqus, index, card);
    if (pass == SETS) read_set(abaqus, index, card);
    if (pass == USES_OF_SETS) read_use_of_sets(abaqus, index, card);
  }
}

void read_abaqus(MeshFile *file) {
  Abaqus abaqus = {.file = file, .node_numbers.width = 3, .element_numbers.width = 3, .group_names.width = 3};
  sort_cards(&abaqus);
  /* The model itself (scope 0) is read last, since its sets refer to those of the instances. */
  for (Pass pass = NODES; pass < PASS_COUNT; pass++)
    for (size_t s = 1; s <= abaqus.scopes.count; s++) read_scope(&abaqus, (int32_t)(s % abaqus.scopes.count), pass);
  tuples_release(file, &abaqus.node_numbers);
  tuples_release(file, &abaqus.element_numbers);
}
