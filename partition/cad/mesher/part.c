#include "partition/cad/mesher/part.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static PartGroup *add_group(Part *part, int dim, int number, const char *name) {
  if ((part->group_count & (part->group_count - 1)) == 0) { /* it is full at each power of two */
    PartGroup *longer = allocate_items(2 * part->group_count, sizeof *longer);
    if (part->groups) memcpy(longer, part->groups, part->group_count * sizeof *longer);
    free(part->groups);
    part->groups = longer;
  }
  PartGroup *group = &part->groups[part->group_count++];
  *group = (PartGroup){.dim = dim, .number = number, .members = json_array()};
  snprintf(group->name, sizeof group->name, "%s", name);
  /* The mesh file has a name on one line and in quotes, and the description has it in UTF-8. */
  const bool is_utf8 = json_string(group->name);
  for (char *c = group->name; *c; c++)
    if (iscntrl((unsigned char)*c) || *c == '"' || (!is_utf8 && *c & 0x80)) *c = '_';
  return group;
}

static void add_member(PartGroup *group, int entity) { json_array_append_new(group->members, json_integer(entity)); }

static PartGroup *find_group(const Part *part, int dim, const char *name) {
  for (PartGroup *group = part->groups; group < part->groups + part->group_count; group++)
    if (group->dim == dim && !is_entity_group(group) && strcasecmp(group->name, name) == 0) return group;
  return NULL;
}

/* A name that the user gave keeps its meaning, so an entity's group goes without such a name. */
static void add_entity_group(Part *part, int dim, int count, int entity) {
  char name[32];
  snprintf(name, sizeof name, "%s_%d", dim == 3 ? "solid" : "face", count);
  add_member(add_group(part, dim, FIRST_ENTITY_GROUP + count, find_group(part, dim, name) ? "" : name), entity);
}

static void take_physical_groups(Part *part) {
  Entities physical;
  GmshCall(gmshModelGetPhysicalGroups, &physical.pairs, &physical.length, -1);
  for (const int *pair = physical.pairs; pair < physical.pairs + physical.length; pair += 2) {
    char *name;
    int *members;
    size_t count;
    if (pair[1] >= FIRST_ENTITY_GROUP)
      refuse("cad", "has a physical group with the number %d; they must be below %d", pair[1], FIRST_ENTITY_GROUP);
    GmshCall(gmshModelGetPhysicalName, pair[0], pair[1], &name);
    GmshCall(gmshModelGetEntitiesForPhysicalGroup, pair[0], pair[1], &members, &count);
    PartGroup *group = add_group(part, pair[0], pair[1], name);
    for (size_t m = 0; m < count; m++) add_member(group, members[m]);
  }
  GmshCall(gmshModelRemovePhysicalGroups, NULL, 0);
}

/* CAD programs fill in such names, and number the instances of an assembly. */
static bool is_made_up(const char *name) {
  static const char *const words[] = {"Shapes", "SOLID", "SHELL", "COMPOUND", "NONE"};
  static const char *const openings[] = {"Open CASCADE", "NAUO", "=>"};
  for (size_t w = 0; w < sizeof words / sizeof *words; w++)
    if (strcmp(name, words[w]) == 0) return true;
  for (size_t w = 0; w < sizeof openings / sizeof *openings; w++)
    if (strncmp(name, openings[w], strlen(openings[w])) == 0) return true;
  return strlen(name) <= 3 && !name[strspn(name, "0123456789 ")];
}

/* Gmsh labels an entity with its path through the assembly. This finds the last step that a person has named. */
static const char *own_name(char *label) {
  for (char *slash; (slash = strrchr(label, '/')); *slash = '\0')
    if (!is_made_up(slash + 1)) return slash + 1;
  return NULL;
}

static void take_solids(Part *part) {
  const Entities solids = entities_of_dimension(3);
  for (size_t s = 0; s < solids.length; s += 2) {
    char *label;
    GmshCall(gmshModelGetEntityName, 3, solids.pairs[s + 1], &label);
    const char *name = own_name(label);
    PartGroup *group = name ? find_group(part, 3, name) : NULL;
    if (name) add_member(group ? group : add_group(part, 3, FIRST_NAMED_GROUP + (int)s, name), solids.pairs[s + 1]);
  }
  for (size_t s = 0; s < solids.length; s += 2) add_entity_group(part, 3, 1 + (int)s / 2, solids.pairs[s + 1]);
}

static bool bounds_a_solid(int face) {
  int *solids, *edges;
  size_t count, edge_count;
  GmshCall(gmshModelGetAdjacencies, 2, face, &solids, &count, &edges, &edge_count);
  gmshFree(solids);
  gmshFree(edges);
  return count > 0;
}

/* Appends the entity unless it is listed. Returns its place. */
static size_t place_of(Entities *list, int dim, int entity) {
  size_t place = 0;
  while (place < list->length && (list->pairs[place] != dim || list->pairs[place + 1] != entity)) place += 2;
  if (place == list->length) list->pairs[list->length++] = dim, list->pairs[list->length++] = entity;
  return place / 2;
}

/* Cuts the solids where they touch or overlap. That replaces entities, so the groups follow. */
static void join_solids(Part *part) {
  Entities inputs = {allocate_items(entities_of_dimension(-1).length, sizeof(int)), 0}, outputs;
  for (const PartGroup *group = part->groups; group < part->groups + part->group_count; group++)
    for (size_t m = 0; m < json_array_size(group->members); m++) place_of(&inputs, group->dim, member_at(group, m));
  int **pieces;
  size_t *lengths, count;
  set_failure_phrase("has solids that cannot be joined where they touch");
  GmshCall(gmshModelOccFragment, inputs.pairs, inputs.length, NULL, 0, &outputs.pairs, &outputs.length, &pieces,
           &lengths, &count, -1, true, true);
  gmshModelOccSynchronize(NULL);
  for (PartGroup *group = part->groups; group < part->groups + part->group_count; group++) {
    const PartGroup whole = *group;
    group->members = json_array();
    for (size_t m = 0; m < json_array_size(whole.members); m++) {
      const size_t input = place_of(&inputs, whole.dim, member_at(&whole, m));
      for (size_t k = 0; input < count && k < lengths[input]; k += 2) add_member(group, pieces[input][k + 1]);
    }
  }
  free(inputs.pairs);
}

static void open_file(const char *path, const char *format) {
  Entities shapes;
  if (strcmp(format, "geo") == 0) {
    GmshCall(gmshOpen, path);
    GmshCall(gmshModelMeshClear, NULL, 0);
    return;
  }
  set_option("Mesh.MeshSizeFromPoints", false); /* it would cap the size at a tenth of the part */
  GmshCall(gmshModelOccImportShapes, path, &shapes.pairs, &shapes.length, false, format);
  GmshCall(gmshModelOccGetEntities, &shapes.pairs, &shapes.length, 3);
  /* IGES usually holds a solid as loose faces. */
  if (shapes.length == 0 && strcmp(format, "iges") == 0)
    GmshCall(gmshModelOccHealShapes, &shapes.pairs, &shapes.length, NULL, 0, 1e-4, false, false, false, true, true);
  gmshModelOccSynchronize(NULL);
}

void part_load(const char *path, const char *format, Part *part) {
  *part = (Part){0};
  open_file(path, format);
  const size_t solid_count = entities_of_dimension(3).length / 2, face_count = entities_of_dimension(2).length / 2;
  if (solid_count == 0)
    refuse("cad", "has no solid%s",
           face_count ? ", only faces; export it as a solid. For a 2D problem, mesh it with Gmsh and use mesh.file"
                      : "");
  take_physical_groups(part);
  take_solids(part);
  Entities of_open_cascade; /* the solids of Gmsh's own kernel share the faces that their file gives them */
  GmshCall(gmshModelOccGetEntities, &of_open_cascade.pairs, &of_open_cascade.length, 3);
  if (solid_count > 1 && of_open_cascade.length == 2 * solid_count) join_solids(part);
  const Entities faces = entities_of_dimension(2);
  int count = 0;
  for (size_t f = 0; f < faces.length; f += 2)
    if (bounds_a_solid(faces.pairs[f + 1])) add_entity_group(part, 2, ++count, faces.pairs[f + 1]);
  part->left_out = (int)faces.length / 2 - count;
}

void part_declare_groups(const Part *part) {
  for (const PartGroup *group = part->groups; group < part->groups + part->group_count; group++) {
    const size_t count = json_array_size(group->members);
    int *members = allocate_items(count, sizeof *members);
    for (size_t m = 0; m < count; m++) members[m] = member_at(group, m);
#if GMSH_AT_LEAST(10)
    GmshCall(gmshModelAddPhysicalGroup, group->dim, members, count, group->number, "");
#else
    GmshCall(gmshModelAddPhysicalGroup, group->dim, members, count, group->number);
#endif
    GmshCall(gmshModelSetPhysicalName, group->dim, group->number, group->name);
    free(members);
  }
}
