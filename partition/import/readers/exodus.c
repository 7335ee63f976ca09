#include "partition/import/readers/exodus.h"

#ifndef TESSERA_EXODUS
void read_exodus(MeshFile *file) {
  reject(file, NULL, "this looks like an Exodus II file, but Tessera was built without that library (libexodusii-dev)");
}
#else
#include <exodusII.h>
#include <strings.h>

/* A compressed file is at most about this much smaller than its numbers. */
enum { HIGHEST_COMPRESSION = 2500 };

typedef struct {
  const char *prefix;
  const ElementShape *shape;
  bool is_shell;
  int facets[MAX_FACETS]; /* by Exodus's sides */
} Family;

typedef struct {
  MeshFile *file;
  int id;
  ex_init_params sizes;
  int64_t *element_numbers;
  /* Both are indexed by the file's elements, in the order of the blocks. */
  int32_t *elements; /* in our list, if the family has a shape */
  const Family **families;
} Exodus;

static void require_read(const Exodus *exodus, int status, const char *what) {
  if (status < 0) reject(exodus->file, NULL, "the Exodus II file is damaged: its %s cannot be read", what);
}

/* Rejects a count that the file is too small for, so that a damaged one cannot take all memory. */
static void *allocate_announced(const Exodus *exodus, int64_t count, size_t item_bytes) {
  MeshFile *file = exodus->file;
  if (count < 0 || (double)count * (double)item_bytes > HIGHEST_COMPRESSION * (double)(file->end - file->text))
    reject(file, NULL, "the Exodus II file counts %" PRId64 " items, which it is too small to hold", count);
  return allocate(file, (size_t)count + 1, item_bytes);
}

/* Numbers in the file count from 1. */
static int32_t index_of(const Exodus *exodus, int64_t number, int64_t count, const char *what) {
  if (number < 1 || number > count)
    reject(exodus->file, NULL, "the file refers to %s %" PRId64 ", but has only %" PRId64, what, number, count);
  return (int32_t)(number - 1);
}

static void read_nodes(const Exodus *exodus) {
  const int64_t count = exodus->sizes.num_nodes;
  double *x[3];
  for (int c = 0; c < 3; c++) x[c] = allocate_announced(exodus, count, sizeof(double));
  require_read(exodus, ex_get_coord(exodus->id, x[0], x[1], x[2]), "nodes");
  for (int64_t n = 0; n < count; n++) add_node(exodus->file, NULL, (Node){{x[0][n], x[1][n], x[2][n]}});
  for (int c = 0; c < 3; c++) release(exodus->file, x[c]);
}

/* Each kind of group has its own numbers. So one without a name is named after its kind, as in "nodeset_2". */
static int32_t add_group(const Exodus *exodus, ex_entity_type kind, int64_t number) {
  FileGroup group = {.named = {.number = number, .dim = NO_DIMENSION}, .of_nodes = kind == EX_NODE_SET};
  group.named.precedence = group.of_nodes ? GROUP_OF_NODES : kind == EX_SIDE_SET ? GROUP_DECLARED : GROUP_IMPLIED;
  if (ex_get_name(exodus->id, kind, number, group.named.name) < 0 || !*group.named.name)
    snprintf(group.named.name, sizeof group.named.name, "%s_%" PRId64,
             group.of_nodes        ? "nodeset"
             : kind == EX_SIDE_SET ? "sideset"
                                   : "block",
             number);
  PUSH(exodus->file, exodus->file->groups, group);
  return (int32_t)exodus->file->groups.count - 1;
}

/* A name that begins another comes after it. The shape is NULL for an element that is no part of a mesh. */
static const Family *family_named(const Exodus *exodus, const char *name) {
  static const Family families[] = {{"HEXSHELL", NULL, false, {0}},
                                    {"HEX", &hexahedron_shape, false, {2, 3, 4, 5, 0, 1}},
                                    {"TET", &tetrahedron_shape, false, {1, 2, 3, 0}},
                                    {"WEDGE", &prism_shape, false, {2, 3, 4, 0, 1}},
                                    {"PYR", &pyramid_shape, false, {1, 2, 3, 4, 0}},
                                    {"QUAD", &quadrilateral_shape, false, {0, 1, 2, 3}},
                                    {"SHELL", &quadrilateral_shape, true, {0, 1, 2, 3}},
                                    {"TRISHELL", &triangle_shape, true, {0, 1, 2}},
                                    {"TRI", &triangle_shape, false, {0, 1, 2}},
                                    {"BAR", NULL, false, {0}},
                                    {"BEAM", NULL, false, {0}},
                                    {"TRUSS", NULL, false, {0}},
                                    {"EDGE", NULL, false, {0}},
                                    {"SPHERE", NULL, false, {0}},
                                    {"CIRCLE", NULL, false, {0}}};
  for (size_t f = 0; f < PETSC_STATIC_ARRAY_LENGTH(families); f++)
    if (strncasecmp(name, families[f].prefix, strlen(families[f].prefix)) == 0) return &families[f];
  reject(exodus->file, NULL, "elements of the type %.32s cannot be read", name);
}

/* *next is the position of the block's first element, and moves past its last. */
static void read_block(const Exodus *exodus, int64_t number, int64_t *next) {
  MeshFile *file = exodus->file;
  ex_block block = {.id = number, .type = EX_ELEM_BLOCK};
  require_read(exodus, ex_get_block_param(exodus->id, &block), "blocks");
  const int32_t group = add_group(exodus, EX_ELEM_BLOCK, number);
  if (block.num_entry <= 0) return;
  index_of(exodus, *next + block.num_entry, exodus->sizes.num_elem, "element");
  const Family *family = family_named(exodus, block.topology);
  for (int64_t e = 0; e < block.num_entry; e++) exodus->families[*next + e] = family;
  if (!family->shape) {
    file->meshless_count += block.num_entry;
    *next += block.num_entry;
    return;
  }
  const int width = (int)PetscMin(block.num_nodes_per_entry, INT_MAX);
  const ElementType *type = type_in_exodus_order(family->shape, width);
  if (!type) reject(file, NULL, "elements of the type %.32s with %d nodes cannot be read", block.topology, width);
  int64_t *numbers = allocate_announced(exodus, block.num_entry * width, sizeof *numbers);
  require_read(exodus, ex_get_conn(exodus->id, EX_ELEM_BLOCK, number, numbers, NULL, NULL), "elements");
  for (int64_t e = 0; e < block.num_entry; e++, ++*next) {
    int32_t nodes[MAX_FILE_ELEMENT_NODES];
    for (int k = 0; k < width; k++)
      nodes[k] = index_of(exodus, numbers[e * width + k], exodus->sizes.num_nodes, "node");
    const int32_t index = exodus->elements[*next] = (int32_t)file->elements.count;
    add_element(file, NULL, (FileElement){.number = exodus->element_numbers[*next], .type = type, .has_section = true},
                nodes);
    add_member(file, NULL, group, (Member){index, WHOLE_ELEMENT});
  }
  release(file, numbers);
}

/* The first two sides of a shell are its faces, and its edges follow. In a file in 3D, any triangle is a shell. */
static void add_side(const Exodus *exodus, int32_t group, int64_t element, int64_t side) {
  const int32_t position = index_of(exodus, element, exodus->sizes.num_elem, "element");
  const Family *family = exodus->families[position];
  if (!family || !family->shape) {
    exodus->file->groups.items[group].named.has_unmatched_members = true;
    return;
  }
  const int faces = family->is_shell || (family->shape == &triangle_shape && exodus->sizes.num_dim == 3) ? 2 : 0;
  const int32_t place = index_of(exodus, side, faces + family->shape->facet_count, "side") - faces;
  /* A flat mesh has no use for its triangles' faces. Their numbers show that the writer counted the edges from 1. */
  if (place < 0 && !family->is_shell && exodus->file->trees_by_dim[3] == 0)
    exodus->file->groups.items[group].named.has_unmatched_members = true;
  add_member(exodus->file, NULL, group,
             (Member){exodus->elements[position], place < 0 ? WHOLE_ELEMENT : family->facets[place]});
}

static void read_set(const Exodus *exodus, ex_entity_type kind, int64_t number) {
  int64_t count = 0, factors = 0;
  require_read(exodus, ex_get_set_param(exodus->id, kind, number, &count, &factors), "sets");
  const int32_t group = add_group(exodus, kind, number);
  int64_t *members = allocate_announced(exodus, count, sizeof *members),
          *sides = allocate_announced(exodus, count, sizeof *sides);
  if (count)
    require_read(exodus, ex_get_set(exodus->id, kind, number, members, kind == EX_SIDE_SET ? sides : NULL), "sets");
  for (int64_t m = 0; m < count; m++)
    if (kind == EX_SIDE_SET)
      add_side(exodus, group, members[m], sides[m]);
    else
      add_member(exodus->file, NULL, group,
                 (Member){index_of(exodus, members[m], exodus->sizes.num_nodes, "node"), WHOLE_ELEMENT});
  release(exodus->file, members);
  release(exodus->file, sides);
}

static void read_groups(const Exodus *exodus, ex_entity_type kind, int64_t count) {
  int64_t *numbers = allocate_announced(exodus, count, sizeof *numbers), next_element = 0;
  if (count) require_read(exodus, ex_get_ids(exodus->id, kind, numbers), "blocks and sets");
  for (int64_t k = 0; k < count; k++)
    if (kind == EX_ELEM_BLOCK)
      read_block(exodus, numbers[k], &next_element);
    else
      read_set(exodus, kind, numbers[k]);
}

static void read_open_file(MeshFile *file, int id) {
  Exodus exodus = {.file = file, .id = id};
  ex_set_max_name_length(id, GROUP_NAME_BYTES - 1);
  require_read(&exodus, ex_get_init_ext(id, &exodus.sizes), "sizes");
  const int64_t count = exodus.sizes.num_elem;
  read_nodes(&exodus);
  exodus.element_numbers = allocate_announced(&exodus, count, sizeof(int64_t));
  exodus.elements = allocate_announced(&exodus, count, sizeof(int32_t));
  exodus.families = allocate_announced(&exodus, count, sizeof(Family *));
  require_read(&exodus, ex_get_id_map(id, EX_ELEM_MAP, exodus.element_numbers), "elements' numbers");
  read_groups(&exodus, EX_ELEM_BLOCK, exodus.sizes.num_elem_blk);
  read_groups(&exodus, EX_SIDE_SET, exodus.sizes.num_side_sets);
  read_groups(&exodus, EX_NODE_SET, exodus.sizes.num_node_sets);
}

/* A rejection passes through here, so that the library's file is closed. */
void read_exodus(MeshFile *file) {
  float version;
  const int id = ex_open(file->path, EX_READ | EX_ALL_INT64_API, &(int){sizeof(double)}, &(int){0}, &version);
  if (id < 0) reject(file, NULL, "this is no Exodus II file, or it is damaged or cut short");
  jmp_buf outer;
  memcpy(outer, file->escape, sizeof outer);
  if (!setjmp(file->escape)) read_open_file(file, id);
  ex_close(id);
  memcpy(file->escape, outer, sizeof outer);
  if (file->failure) longjmp(file->escape, 1);
}
#endif
