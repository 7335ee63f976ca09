/* What the program and its mesher agree on. The mesher is a program of its own, so that a solve loads none of Gmsh's
 * libraries, and so that a crash in a CAD kernel becomes a message.
 *
 *     tessera-mesher REQUEST CAD_FILE [MESH_FILE]
 *
 * The request is a JSON object with the file's `format` and the `millimeters` in its unit. For a mesh it also has
 * `most_cells`, `size_at` (a list of `group` and `size`) and perhaps `size`. The answer on standard output is the
 * description that docs/running.md lists under check's `cad`. Or it is an `error`, with the key to `blame`. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#define MESHER_NAME "tessera-mesher"

/* In the mesh file, solid_N and face_N are the groups of this number plus N. A .geo file's own groups keep theirs. */
enum { FIRST_ENTITY_GROUP = 1000000, FIRST_NAMED_GROUP = 2 * FIRST_ENTITY_GROUP };

static inline bool is_entity_number(int64_t number) {
  return number > FIRST_ENTITY_GROUP && number < FIRST_NAMED_GROUP;
}
