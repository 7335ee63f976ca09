#include "partition/import/readers/abaqus/sets.h"
#include <ctype.h>

/* Fills in the group's full name, and returns its key: a 64-bit hash that ignores letter case. */
static ItemKey name_in_scope(const Abaqus *abaqus, SetKind kind, int32_t scope, Text name, MeshGroup *named) {
  const char *instance = abaqus->scopes.items[scope].name;
  *named =
      (MeshGroup){.number = NO_NUMBER, .dim = NO_DIMENSION, .short_name = instance ? (int)strlen(instance) + 1 : 0};
  if (named->short_name + (name.end - name.start) >= GROUP_NAME_BYTES)
    reject(abaqus->file, NULL, "the name \"%.*s\" is longer than the limit of %d bytes", SHOW_TEXT(name),
           GROUP_NAME_BYTES - 1);
  snprintf(named->name, sizeof named->name, "%s%s%.*s", instance ? instance : "", instance ? "." : "",
           (int)(name.end - name.start), name.start);
  uint64_t hash = 0xcbf29ce484222325u;
  for (const char *c = named->name; *c; c++) hash = (hash ^ (unsigned)tolower((unsigned char)*c)) * 0x100000001b3u;
  return key_of_number((int32_t)kind, (int64_t)hash);
}

int32_t define_set(Abaqus *abaqus, SetKind kind, int32_t scope, Text name) {
  FileGroup group = {.of_nodes = kind == NODE_SET};
  int32_t index;
  const ItemKey key = name_in_scope(abaqus, kind, scope, name, &group.named);
  group.named.precedence = kind == NODE_SET ? GROUP_OF_NODES : kind == IMPLIED_SET ? GROUP_IMPLIED : GROUP_DECLARED;
  if (tuples_insert(abaqus->file, &abaqus->group_names, key.at, &index))
    PUSH(abaqus->file, abaqus->file->groups, group);
  return index;
}

/* Reads the members that a card lists, of one kind and scope, into one group. */
typedef struct {
  Abaqus *abaqus;
  SetKind kind; /* NODE_SET or ELEMENT_SET */
  int32_t scope, group, facet;
  bool is_side; /* the facet was written with an S, as in S3 */
} SetReader;

static const Tuples *numbers_of(const SetReader *reader) {
  return reader->kind == NODE_SET ? &reader->abaqus->node_numbers : &reader->abaqus->element_numbers;
}

static void take_item(const SetReader *reader, const char *at, int32_t index) {
  MeshFile *file = reader->abaqus->file;
  if (reader->kind == ELEMENT_SET && file->groups.items[reader->group].of_nodes) {
    const FileElement *element = &file->elements.items[index];
    for (int k = 0; k < element->type->node_count; k++)
      add_member(file, at, reader->group, (Member){nodes_of(file, element)[k], WHOLE_ELEMENT});
    return;
  }
  int32_t facet = reader->facet;
  if (facet >= 0) {
    const FileElement *element = &file->elements.items[index];
    /* In CalculiX, the first two sides of a shell are its faces, and its edges follow. A beam's sides lie along it. */
    if (reader->is_side && element->is_shell) facet = facet < 2 ? WHOLE_ELEMENT : facet - 2;
    if (element->type->shape->dim == 1) facet = WHOLE_ELEMENT;
    if (facet >= element->type->shape->facet_count)
      reject(file, at, "%s has no side %d", cell_name(element).text, reader->facet + 1);
  }
  add_member(file, at, reader->group, (Member){index, facet});
}

static int32_t scope_named(const Abaqus *abaqus, Text name) {
  for (size_t s = 1; s < abaqus->scopes.count; s++) {
    const char *instance = abaqus->scopes.items[s].name;
    if (is_same_name(name, (Text){instance, instance + strlen(instance)})) return (int32_t)s;
  }
  return -1;
}

/* Adds a member given as a number, as INSTANCE.NUMBER or as a set's name. One that the file does not define is an error
 * only if the problem uses the group. */
static void take_reference(const SetReader *reader, Text field) {
  Abaqus *abaqus = reader->abaqus;
  MeshFile *file = abaqus->file;
  const char *dot = memrchr(field.start, '.', (size_t)(field.end - field.start));
  const int32_t scope = dot ? scope_named(abaqus, (Text){field.start, dot}) : reader->scope;
  int64_t number;
  if (scope >= 0 && parse_whole((Text){dot ? dot + 1 : field.start, field.end}, &number)) {
    const int32_t index = tuples_find(numbers_of(reader), key_of_number(scope, number).at);
    if (index >= 0) take_item(reader, field.start, index);
    file->groups.items[reader->group].named.has_unmatched_members |=
        index < 0 &&
        (reader->kind == NODE_SET || tuples_find(&abaqus->meshless_numbers, key_of_number(scope, number).at) < 0);
    return;
  }
  MeshGroup named;
  int32_t set = tuples_find(&abaqus->group_names, name_in_scope(abaqus, reader->kind, reader->scope, field, &named).at);
  if (set < 0) set = tuples_find(&abaqus->group_names, name_in_scope(abaqus, reader->kind, 0, field, &named).at);
  file->groups.items[reader->group].named.has_unmatched_members |=
      set < 0 || file->groups.items[set].named.has_unmatched_members;
  if (set < 0 || set == reader->group) return;
  for (size_t m = 0; m < file->groups.items[set].members.count; m++)
    take_item(reader, field.start, file->groups.items[set].members.items[m].index);
}

/* Adds a range given as first, last and step. It may have gaps, and be far longer than the list of all numbers. */
static void take_range(const SetReader *reader, Text line) {
  MeshFile *file = reader->abaqus->file;
  const Tuples *numbers = numbers_of(reader);
  const char *at = line.start;
  int64_t range[3] = {0, -1, 1};
  Text field;
  for (int k = 0; k < 3 && next_field(&line, &field); k++) range[k] = whole_in(file, field);
  const int64_t first = range[0], last = range[1], step = range[2];
  if (last < first || step == 0)
    reject(file, at, "generate needs a first number, a last one that is no lower, and a step");
  if ((last - first) / step < numbers->count) {
    for (int64_t k = 0; k <= (last - first) / step; k++) {
      const int32_t index = tuples_find(numbers, key_of_number(reader->scope, first + k * step).at);
      if (index >= 0) take_item(reader, at, index);
    }
    return;
  }
  for (int32_t index = 0; index < numbers->count; index++) {
    const int32_t *key = &numbers->keys[3 * (size_t)index];
    const int64_t number = number_in_key(key);
    if (key[0] == reader->scope && number >= first && number <= last && (number - first) % step == 0)
      take_item(reader, at, index);
  }
}

void read_set(Abaqus *abaqus, int32_t scope, const Card *card) {
  const bool of_nodes = keyword_of(card) == KEYWORD_NSET;
  if (!of_nodes && keyword_of(card) != KEYWORD_ELSET) return;
  const SetKind kind = of_nodes ? NODE_SET : ELEMENT_SET;
  const Text name = required_parameter(abaqus->file, card, of_nodes ? "nset" : "elset");
  SetReader reader = {abaqus, kind, scope, define_set(abaqus, kind, scope, name), WHOLE_ELEMENT, false};
  Text value, line, field;
  if (find_parameter(card, "instance", &value) && (reader.scope = scope_named(abaqus, value)) < 0)
    reject(abaqus->file, value.start, "there is no instance \"%.*s\"", SHOW_TEXT(value));
  if (of_nodes && find_parameter(card, "elset", &value)) {
    reader.kind = ELEMENT_SET;
    if (!is_empty(value)) take_reference(&reader, value);
  }
  const bool generated = find_parameter(card, "generate", &value);
  for (Text rest = card->data; next_line(&rest, &line);) {
    if (generated) take_range(&reader, line);
    while (!generated && next_field(&line, &field))
      if (!is_empty(field)) take_reference(&reader, field);
  }
}

/* S1 to S6 are the sides of a cell, and E1 to E4 the edges of a shell. */
static int32_t facet_named(MeshFile *file, Text side) {
  if (is_empty(side)) return OUTER_FACETS;
  if (letters_of(side, "spos") > 1 || letters_of(side, "sneg") > 1) return WHOLE_ELEMENT;
  if (side.end - side.start != 2 || !strchr("SsEe", side.start[0]) || side.start[1] < '1' || side.start[1] > '6')
    reject(file, side.start, "\"%.*s\" is not the side of an element", SHOW_TEXT(side));
  return side.start[1] - '1';
}

/* Only a union can be read. Any other combination is an error only if the problem uses the group. */
static void combine_surfaces(Abaqus *abaqus, int32_t scope, const Card *card, bool is_union, int32_t group) {
  MeshFile *file = abaqus->file;
  FileGroup *groups = file->groups.items, *surface = &groups[group];
  surface->named.has_unmatched_members |= !is_union;
  for (Text rest = card->data, line, field; is_union && next_line(&rest, &line);)
    while (next_field(&line, &field)) {
      MeshGroup named;
      const int32_t part = tuples_find(&abaqus->group_names, name_in_scope(abaqus, SURFACE, scope, field, &named).at);
      const bool fits =
          part >= 0 && part != group && (!surface->members.count || surface->of_nodes == groups[part].of_nodes);
      surface->named.has_unmatched_members |= fits ? groups[part].named.has_unmatched_members : !is_empty(field);
      if (!fits) continue;
      surface->of_nodes = groups[part].of_nodes;
      for (size_t m = 0; m < groups[part].members.count; m++)
        add_member(file, field.start, group, groups[part].members.items[m]);
    }
}

static void read_surface(Abaqus *abaqus, int32_t scope, const Card *card) {
  Text type, line, field, side;
  find_parameter(card, "type", &type);
  const bool of_nodes = letters_of(type, "node") > 0;
  if (!of_nodes && !is_empty(type) && !letters_of(type, "element")) return;
  const int32_t group = define_set(abaqus, SURFACE, scope, required_parameter(abaqus->file, card, "name"));
  Text combination;
  if (find_parameter(card, "combine", &combination) || find_parameter(card, "crop", &field)) {
    combine_surfaces(abaqus, scope, card, letters_of(combination, "union") > 0, group);
    return;
  }
  /* CalculiX allows a surface of nodes and one of faces to share a name. The name then means the faces. */
  FileGroup *surface = &abaqus->file->groups.items[group];
  if (surface->members.count > 0 && of_nodes && !surface->of_nodes) return;
  if (surface->of_nodes && !of_nodes) surface->members.count = 0;
  surface->of_nodes = of_nodes;
  for (Text rest = card->data; next_line(&rest, &line) && next_field(&line, &field);) {
    if (!next_field(&line, &side)) side = line;
    const int32_t facet = of_nodes ? WHOLE_ELEMENT : facet_named(abaqus->file, side);
    const bool is_side = facet >= 0 && tolower((unsigned char)*side.start) == 's';
    take_reference(&(SetReader){abaqus, of_nodes ? NODE_SET : ELEMENT_SET, scope, group, facet, is_side}, field);
  }
}

/* A section gives stiffness to its elements. Elements of a lower dimension that have none only mark faces and lines. */
static void read_section(Abaqus *abaqus, int32_t scope, const Card *card) {
  MeshFile *file = abaqus->file;
  Text material, name;
  MeshGroup named;
  if (!find_parameter(card, "elset", &name)) return;
  const int32_t set = tuples_find(&abaqus->group_names, name_in_scope(abaqus, ELEMENT_SET, scope, name, &named).at);
  for (size_t m = 0; set >= 0 && m < file->groups.items[set].members.count; m++)
    file->elements.items[file->groups.items[set].members.items[m].index].has_section = true;
  if (keyword_of(card) == KEYWORD_OTHER_SECTION || !find_parameter(card, "material", &material)) return;
  const int32_t group = define_set(abaqus, IMPLIED_SET, 0, material);
  take_reference(&(SetReader){abaqus, ELEMENT_SET, scope, group, WHOLE_ELEMENT, false}, name);
}

void read_use_of_sets(Abaqus *abaqus, int32_t scope, const Card *card) {
  const Keyword keyword = keyword_of(card);
  if (keyword == KEYWORD_SURFACE) read_surface(abaqus, scope, card);
  if (keyword == KEYWORD_CELL_SECTION || keyword == KEYWORD_OTHER_SECTION) read_section(abaqus, scope, card);
}
