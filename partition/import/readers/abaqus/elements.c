#include "partition/import/readers/abaqus/elements.h"
#include "partition/import/readers/abaqus/sets.h"
#include "partition/vectors.h"
#include <ctype.h>
#include <strings.h>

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
  } families[] = {{"C3D", 3},  {"F3D", 3}, {"DC3D", 3}, {"DCC3D", 3}, {"AC3D", 3},  {"Q3D", 3},   {"SC", 3},
                  {"CPS", 2},  {"CPE", 2}, {"CPEG", 2}, {"DC2D", 2},  {"DCC2D", 2}, {"AC2D", 2},  {"CAX", 2},
                  {"DCAX", 2}, {"S", 2},   {"DS", 2},   {"STRI", 2},  {"M3D", 2},   {"SFM3D", 2}, {"R3D", 2},
                  {"T2D", 1},  {"T3D", 1}, {"DC1D", 1}, {"R2D", 1},   {"B", 1}};
  static const ElementShape *const shapes[] = {&line_shape,        &triangle_shape, &quadrilateral_shape,
                                               &tetrahedron_shape, &prism_shape,    &hexahedron_shape,
                                               &pyramid_shape};
  if (is_word(name, "d")) return NULL; /* a part of a network */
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
      if (type && !(type->order == 3 && type->shape == &tetrahedron_shape)) return type; /* C3D20 is a hexahedron */
    }
  }
  reject(file, name.start, "elements of the type %.*s cannot be read", SHOW_TEXT(name));
}

/* Abaqus has a line's middle node second, and meshio has it last. */
static bool has_middle_second(const MeshFile *file, const int32_t nodes[3]) {
  const Node *at = file->nodes.items;
  return distance_between(at[nodes[0]].x, at[nodes[1]].x) <= distance_between(at[nodes[0]].x, at[nodes[2]].x);
}

/* An element's nodes as they are written. Those beyond the most that any type has are only counted. */
typedef struct {
  int count;
  Text fields[MAX_FILE_ELEMENT_NODES];
} NodeFields;

static void add_fields(Text line, NodeFields *list) {
  for (Text field; next_field(&line, &field) && !is_empty(field) && list->count < INT_MAX; list->count++)
    if (list->count < MAX_FILE_ELEMENT_NODES) list->fields[list->count] = field;
}

/* A line that ends with a comma goes on while nodes are missing. It does so too if it is full, as Gmsh's are that list
 * more nodes than the type has. CalculiX needs no comma; then the next lines must have just the missing nodes. */
static void list_node_fields(int needed, Text line, Text *rest, NodeFields *list) {
  enum { FULL_LINE = 15 };
  list->count = 0;
  add_fields(line, list);
  while (line.end[-1] == ',' && (list->count < needed || list->count >= PetscMax(FULL_LINE, needed + 1)) &&
         next_line(rest, &line))
    add_fields(line, list);
  const int count = list->count;
  Text ahead = *rest;
  while (list->count < needed && next_line(&ahead, &line)) add_fields(line, list);
  if (list->count == needed)
    *rest = ahead;
  else
    list->count = count;
}

/* If Abaqus has no type for an element's order, Gmsh writes the linear type, and lists all the nodes in its own order.
 * Any other nodes beyond those of the type are passed over, as CalculiX does. */
static const ElementType *type_with_nodes(const ElementType *named, int count) {
  const ElementType *type = named->order == 1 ? type_in_gmsh_order(named->shape, count) : NULL;
  return type && type_in_abaqus_order(named->shape, count) == type ? type : named;
}

static void read_element_nodes(Abaqus *abaqus, int32_t scope, FileElement *element, Text line, Text *rest,
                               int32_t *nodes) {
  NodeFields list;
  list_node_fields(element->type->node_count, line, rest, &list);
  const ElementType *type = element->type = type_with_nodes(element->type, list.count);
  /* So many more nodes are those of a higher order, without which the cell would lose its shape. */
  const bool is_of_higher_order = type->shape->dim > 1 && type->order == 1 && list.count >= 3 * type->node_count;
  abaqus->file->surplus_count += list.count > type->node_count;
  if (list.count < type->node_count || is_of_higher_order)
    reject(abaqus->file, line.start, "element %" PRId64 " has %d nodes, but its type has %d", element->number,
           list.count, type->node_count);
  for (int k = 0; k < type->node_count; k++) {
    const int64_t number = whole_in(abaqus->file, list.fields[k]);
    nodes[k] = tuples_find(&abaqus->node_numbers, key_of_number(scope, number).at);
    if (nodes[k] < 0)
      reject(abaqus->file, list.fields[k].start,
             "element %" PRId64 " has node %" PRId64 ", which the file does not define", element->number, number);
  }
  if (type->shape == &line_shape && type->node_count == 3 && has_middle_second(abaqus->file, nodes)) {
    const int32_t middle = nodes[1];
    nodes[1] = nodes[2];
    nodes[2] = middle;
  }
}

static bool is_shell(Text type_name) {
  return (begins_with(type_name, "S") && !begins_with(type_name, "SC")) || begins_with(type_name, "DS") ||
         begins_with(type_name, "M3D");
}

void read_elements(Abaqus *abaqus, int32_t scope, const Card *card) {
  MeshFile *file = abaqus->file;
  const Text type_name = required_parameter(file, card, "type");
  const ElementType *type = type_named(file, type_name);
  const char *instance = abaqus->scopes.items[scope].name;
  Text name, line, field;
  const int32_t set = find_parameter(card, "elset", &name) ? define_set(abaqus, ELEMENT_SET, scope, name) : -1;
  const int32_t whole =
      instance ? define_set(abaqus, IMPLIED_SET, 0, (Text){instance, instance + strlen(instance)}) : -1;
  for (Text rest = card->data; next_line(&rest, &line) && next_field(&line, &field);) {
    int32_t nodes[MAX_FILE_ELEMENT_NODES] = {0}, index;
    int64_t number;
    if (!type && parse_whole(field, &number))
      tuples_insert(file, &abaqus->meshless_numbers, key_of_number(scope, number).at, &index);
    if (!type || (is_empty(field) && is_empty(line))) continue;
    FileElement element = {
        .number = whole_in(file, field), .instance = instance, .type = type, .is_shell = is_shell(type_name)};
    read_element_nodes(abaqus, scope, &element, line, &rest, nodes);
    if (!tuples_insert(file, &abaqus->element_numbers, key_of_number(scope, element.number).at, &index))
      reject(file, field.start, "element %" PRId64 " is defined twice", element.number);
    add_element(file, field.start, element, nodes);
    if (set >= 0) add_member(file, field.start, set, (Member){index, WHOLE_ELEMENT});
    if (whole >= 0) add_member(file, field.start, whole, (Member){index, WHOLE_ELEMENT});
  }
}
