/* The solids and faces of a CAD file, with their groups. Lengths are Gmsh's: millimeters, if the file has a unit. */
#pragma once
#include "partition/cad/mesher/gmsh_calls.h"
#include "partition/cad/protocol.h"

typedef struct {
  char name[128];
  int dim, number;
  json_t *members; /* the numbers of Gmsh's entities */
} PartGroup;

typedef struct {
  size_t group_count;
  PartGroup *groups;
  int left_out; /* faces that belong to no solid */
} Part;

/* Loads the file into Gmsh. Solids that touch get shared faces. */
void part_load(const char *path, const char *format, Part *part);
/* Makes its groups Gmsh's physical ones, which decide what the mesh file holds. */
void part_declare_groups(const Part *part);

/* Whether it is one of solid_N and face_N. */
static inline bool is_entity_group(const PartGroup *group) { return is_entity_number(group->number); }
static inline int member_at(const PartGroup *group, size_t index) {
  return (int)json_integer_value(json_array_get(group->members, index));
}
