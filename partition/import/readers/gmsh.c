#include "partition/import/readers/gmsh.h"
#include "partition/import/lists/tuples.h"
#include "partition/import/readers/gmsh_text.h"
#include <strings.h>

typedef LIST(int32_t) GroupList;

/* A name of version 2.0, which holds for the groups of that number in every dimension. */
typedef struct {
  int64_t number;
  char name[GROUP_NAME_BYTES];
} LooseName;

typedef struct {
  Scanner scanner;
  MeshFile *file;
  bool is_version_4, is_version_4_0;
  LIST(LooseName) loose_names;
  /* Node numbers are normally small, and index a table of 1 + the node. Any others are hashed. */
  size_t table_length;
  int32_t *node_table, node_count;
  Tuples large_numbers;
  LIST(int32_t) nodes_of_large_numbers;
  Tuples group_numbers, entity_numbers; /* their indices are those of the file's groups, and of `entities` */
  Tuples entities_with_nodes;
  LIST(GroupList) entities;
} Gmsh;

static void read_format(Gmsh *gmsh) {
  Scanner *scanner = &gmsh->scanner;
  const double version = scan_real(scanner);
  if (!(version >= 2 && version < 3) && version != 4 && version != 4.1)
    reject(gmsh->file, scanner->at, "this is version %g of Gmsh's format; save the mesh as version 4.1 or 2.2",
           version);
  gmsh->is_version_4 = version >= 4;
  gmsh->is_version_4_0 = version == 4;
  const bool is_binary = scan_int(scanner) != 0;
  const int64_t size_bytes = scan_int(scanner);
  end_line(scanner);
  if (!is_binary) return;
  if (size_bytes != 8 && !(size_bytes == 4 && gmsh->is_version_4))
    reject(gmsh->file, scanner->at - 1, "binary numbers of %" PRId64 " bytes cannot be read; save the mesh as text",
           size_bytes);
  scanner->size_bytes = gmsh->is_version_4 ? (int)size_bytes : 4;
  gmsh->file->is_binary = scanner->in_binary = true;
  if (scan_int(scanner) != 1)
    reject(gmsh->file, scanner->at, "the binary data are damaged, or of another byte order; save the mesh as text");
}

static int scan_dimension(Gmsh *gmsh) {
  const int64_t dim = scan_int(&gmsh->scanner);
  if (dim < 0 || dim > 3) reject(gmsh->file, gmsh->scanner.at, "%" PRId64 " is not a dimension", dim);
  return (int)dim;
}

/* A negative number means the same group, with its members reversed. */
static int32_t group_numbered(Gmsh *gmsh, int dim, int64_t number) {
  int32_t group;
  if (tuples_insert(gmsh->file, &gmsh->group_numbers, key_of_number(dim, llabs(number)).at, &group))
    PUSH(gmsh->file, gmsh->file->groups, (FileGroup){.named = {.number = llabs(number), .dim = dim}});
  return group;
}

static void read_names(Gmsh *gmsh) {
  for (size_t count = scan_count(&gmsh->scanner, 3); count > 0; count--) {
    if (!gmsh->is_version_4 && !line_begins_with_two_numbers(&gmsh->scanner)) {
      LooseName loose = {.number = scan_int(&gmsh->scanner)};
      scan_name(&gmsh->scanner, loose.name, sizeof loose.name);
      PUSH(gmsh->file, gmsh->loose_names, loose);
      continue;
    }
    const int dim = scan_dimension(gmsh);
    const int32_t group = group_numbered(gmsh, dim, scan_int(&gmsh->scanner));
    scan_name(&gmsh->scanner, gmsh->file->groups.items[group].named.name, GROUP_NAME_BYTES);
  }
}

static void apply_loose_names(Gmsh *gmsh) {
  for (size_t k = 0; k < gmsh->loose_names.count; k++)
    for (int dim = 0; dim <= 3; dim++) {
      const LooseName *loose = &gmsh->loose_names.items[k];
      const int32_t group = tuples_find(&gmsh->group_numbers, key_of_number(dim, loose->number).at);
      if (group >= 0) memcpy(gmsh->file->groups.items[group].named.name, loose->name, sizeof loose->name);
    }
}

/* The number of a node or an element. In binary files of version 4.0 it is shorter than a count. */
static int64_t scan_tag(Gmsh *gmsh) { return (gmsh->is_version_4_0 ? scan_int : scan_size)(&gmsh->scanner); }

/* Returns the entity that a block of nodes or elements belongs to. Version 4.0 has its number before its dimension. */
static ItemKey scan_entity(Gmsh *gmsh, int *dim) {
  *dim = gmsh->is_version_4_0 ? 0 : scan_dimension(gmsh);
  const int64_t number = scan_int(&gmsh->scanner);
  if (gmsh->is_version_4_0) *dim = scan_dimension(gmsh);
  return key_of_number(*dim, number);
}

static void skip_ints(Scanner *scanner, size_t count) {
  for (; count > 0; count--) scan_int(scanner);
}

static void skip_reals(Scanner *scanner, size_t count) {
  for (; count > 0; count--) scan_real(scanner);
}

static void read_entity(Gmsh *gmsh, int dim, bool is_partitioned) {
  Scanner *scanner = &gmsh->scanner;
  int32_t entity;
  if (tuples_insert(gmsh->file, &gmsh->entity_numbers, key_of_number(dim, scan_int(scanner)).at, &entity))
    PUSH(gmsh->file, gmsh->entities, (GroupList){0});
  bool has_own_groups = true; /* a border between partitions only repeats the groups of the entity that it cuts */
  if (is_partitioned) {
    has_own_groups = scan_int(scanner) == dim;
    scan_int(scanner);
    skip_ints(scanner, scan_count(scanner, 1));
  }
  skip_reals(scanner, dim == 0 && !gmsh->is_version_4_0 ? 3 : 6);
  for (size_t count = scan_count(scanner, 1); count > 0; count--) {
    const int64_t number = scan_int(scanner);
    if (has_own_groups) PUSH(gmsh->file, gmsh->entities.items[entity], group_numbered(gmsh, dim, number));
  }
  if (dim > 0) skip_ints(scanner, scan_count(scanner, 1));
}

static void read_entities(Gmsh *gmsh, bool is_partitioned) {
  Scanner *scanner = &gmsh->scanner;
  if (is_partitioned) {
    scan_size(scanner);
    skip_ints(scanner, 2 * scan_count(scanner, 2));
  }
  size_t counts[4];
  for (int dim = 0; dim <= 3; dim++) counts[dim] = scan_count(scanner, 5);
  for (int dim = 0; dim <= 3; dim++)
    for (size_t e = 0; e < counts[dim]; e++) read_entity(gmsh, dim, is_partitioned);
}

/* Returns -1 if there is none. */
static int32_t node_numbered(const Gmsh *gmsh, int64_t number) {
  if ((uint64_t)number < gmsh->table_length) return gmsh->node_table[number] - 1;
  const int32_t index = tuples_find(&gmsh->large_numbers, key_of_number(0, number).at);
  return index < 0 ? -1 : gmsh->nodes_of_large_numbers.items[index];
}

static void read_node_number(Gmsh *gmsh) {
  const int64_t number = scan_tag(gmsh);
  if (node_numbered(gmsh, number) >= 0)
    reject(gmsh->file, gmsh->scanner.at, "node %" PRId64 " is defined twice", number);
  if ((uint64_t)number < gmsh->table_length) {
    gmsh->node_table[number] = ++gmsh->node_count;
    return;
  }
  tuples_insert(gmsh->file, &gmsh->large_numbers, key_of_number(0, number).at, &(int32_t){0});
  PUSH(gmsh->file, gmsh->nodes_of_large_numbers, gmsh->node_count++);
}

static void read_coordinates(Gmsh *gmsh, int parameters) {
  Node node;
  for (int c = 0; c < 3; c++) node.x[c] = scan_real(&gmsh->scanner);
  add_node(gmsh->file, gmsh->scanner.at, node);
  skip_reals(&gmsh->scanner, (size_t)parameters);
  end_line(&gmsh->scanner);
}

/* Version 2 has its counts as text, also in a binary file. */
static size_t scan_text_count(Gmsh *gmsh, int numbers_each) {
  gmsh->scanner.in_binary = false;
  const size_t count = scan_count(&gmsh->scanner, numbers_each);
  end_line(&gmsh->scanner);
  gmsh->scanner.in_binary = gmsh->file->is_binary;
  return count;
}

/* Returns the number of blocks. */
static size_t scan_heading(Gmsh *gmsh, size_t *items) {
  Scanner *scanner = &gmsh->scanner;
  const size_t blocks = scan_count(scanner, 4);
  *items = scan_count(scanner, 2);
  for (int k = 0; k < 2 && !gmsh->is_version_4_0; k++) scan_size(scanner); /* the range of the numbers */
  return blocks;
}

static void require_total(Gmsh *gmsh, size_t announced, size_t found) {
  if (found != announced)
    reject(gmsh->file, gmsh->scanner.at, "$%s counts %zu items, but has %zu", gmsh->scanner.section, announced, found);
}

static void read_nodes_2(Gmsh *gmsh) {
  for (size_t count = scan_text_count(gmsh, 4); count > 0; count--) {
    read_node_number(gmsh);
    read_coordinates(gmsh, 0);
  }
}

enum { FEWEST_LINES_FOR_THREADS = 256 };

static bool read_plain_coordinates(Gmsh *gmsh, size_t count) {
  MeshFile *file = gmsh->file;
  if (file->is_binary || gmsh->is_version_4_0 || count < FEWEST_LINES_FOR_THREADS) return false;
  Node *points = allocate(file, count, sizeof *points);
  const bool is_plain = scan_plain_points(&gmsh->scanner, count, points);
  for (size_t n = 0; n < count && is_plain; n++) add_node(file, gmsh->scanner.at, points[n]);
  release(file, points);
  return is_plain;
}

static void read_nodes_4(Gmsh *gmsh) {
  Scanner *scanner = &gmsh->scanner;
  const size_t before = gmsh->file->nodes.count;
  size_t total;
  for (size_t blocks = scan_heading(gmsh, &total); blocks > 0; blocks--) {
    int dim = 0;
    const ItemKey entity = scan_entity(gmsh, &dim);
    const int parameters = scan_int(scanner) ? dim : 0;
    const size_t count = scan_count(scanner, 4);
    if (count) tuples_insert(gmsh->file, &gmsh->entities_with_nodes, entity.at, &(int32_t){0});
    for (size_t n = 0; n < count && !gmsh->is_version_4_0; n++) read_node_number(gmsh);
    if (parameters == 0 && read_plain_coordinates(gmsh, count)) continue;
    for (size_t n = 0; n < count; n++) {
      if (gmsh->is_version_4_0) read_node_number(gmsh);
      read_coordinates(gmsh, parameters);
    }
  }
  require_total(gmsh, total, gmsh->file->nodes.count - before);
}

static const ElementType *scan_type(Gmsh *gmsh) {
  const int64_t code = scan_int(&gmsh->scanner);
  const ElementType *type = gmsh_type(code);
  if (type) return type;
  reject(gmsh->file, gmsh->scanner.at,
         "Gmsh's element type %" PRId64
         " cannot be read: cells may be of order 1 or 2, and complete ones also of order 3, except prisms and pyramids",
         code);
}

static void read_element(Gmsh *gmsh, int64_t number, const ElementType *type, GroupList groups) {
  MeshFile *file = gmsh->file;
  int32_t nodes[MAX_FILE_ELEMENT_NODES];
  int64_t numbers[MAX_FILE_ELEMENT_NODES]; /* read ahead, so that the lookups' cache misses overlap */
  for (int k = 0; k < type->node_count; k++) numbers[k] = scan_tag(gmsh);
  for (int k = 0; k < type->node_count; k++) {
    nodes[k] = node_numbered(gmsh, numbers[k]);
    if (nodes[k] < 0)
      reject(file, gmsh->scanner.at, "element %" PRId64 " has node %" PRId64 ", which the file does not define", number,
             numbers[k]);
  }
  for (size_t g = 0; g < groups.count; g++)
    add_member(file, gmsh->scanner.at, groups.items[g], (Member){(int32_t)file->elements.count, WHOLE_ELEMENT});
  add_element(file, gmsh->scanner.at, (FileElement){.number = number, .type = type}, nodes);
  end_line(&gmsh->scanner);
}

/* The first tag is the group. */
static void read_tagged_element(Gmsh *gmsh, int64_t number, const ElementType *type, size_t tags) {
  int32_t group = tags ? group_numbered(gmsh, type->shape->dim, scan_int(&gmsh->scanner)) : 0;
  skip_ints(&gmsh->scanner, tags ? tags - 1 : 0);
  read_element(gmsh, number, type, (GroupList){&group, tags > 0});
}

/* A line has the element's number, type, group, entity, and count of nodes. */
static void read_elements_1(Gmsh *gmsh) {
  Scanner *scanner = &gmsh->scanner;
  for (size_t count = scan_text_count(gmsh, 6); count > 0; count--) {
    const int64_t number = scan_int(scanner);
    const ElementType *type = scan_type(gmsh);
    int32_t group = group_numbered(gmsh, type->shape->dim, scan_int(scanner));
    skip_ints(scanner, 2);
    read_element(gmsh, number, type, (GroupList){&group, 1});
  }
}

static void read_elements_2(Gmsh *gmsh) {
  Scanner *scanner = &gmsh->scanner;
  const size_t total = scan_text_count(gmsh, 4);
  size_t found = 0;
  while (found < total) {
    const int64_t number = scanner->in_binary ? 0 : scan_int(scanner);
    const ElementType *type = scan_type(gmsh);
    const size_t count = scanner->in_binary ? scan_count(scanner, 2) : 1, tags = scan_count(scanner, 1);
    for (size_t e = 0; e < count; e++)
      read_tagged_element(gmsh, scanner->in_binary ? scan_int(scanner) : number, type, tags);
    found += count;
  }
  require_total(gmsh, total, found);
}

static void read_elements_4(Gmsh *gmsh) {
  Scanner *scanner = &gmsh->scanner;
  const size_t before = gmsh->file->elements.count;
  size_t total;
  for (size_t blocks = scan_heading(gmsh, &total); blocks > 0; blocks--) {
    const int32_t entity = tuples_find(&gmsh->entity_numbers, scan_entity(gmsh, &(int){0}).at);
    const ElementType *type = scan_type(gmsh);
    const GroupList groups = entity >= 0 && gmsh->entities.items ? gmsh->entities.items[entity] : (GroupList){0};
    for (size_t count = scan_count(scanner, 2); count > 0; count--) read_element(gmsh, scan_tag(gmsh), type, groups);
  }
  require_total(gmsh, total, gmsh->file->elements.count - before);
}

static void read_link(Gmsh *gmsh) {
  Scanner *scanner = &gmsh->scanner;
  PeriodicLink link = {.dim = scan_dimension(gmsh)};
  link.has_inner_nodes = tuples_find(&gmsh->entities_with_nodes, key_of_number(link.dim, scan_int(scanner)).at) >= 0;
  scan_int(scanner);
  const size_t entries = gmsh->is_version_4 && !gmsh->is_version_4_0 ? scan_count(scanner, 1)
                         : take_word(scanner, "Affine")              ? 16
                                                                     : 0;
  link.has_map = entries == 16;
  for (int k = 0; k < 12 && link.has_map; k++) link.map[k / 4][k % 4] = scan_real(scanner);
  skip_reals(scanner, link.has_map ? 4 : entries);
  for (size_t count = scan_count(scanner, 2); count > 0; count--) {
    NodePair pair;
    pair.copy = node_numbered(gmsh, scan_size(scanner));
    pair.source = node_numbered(gmsh, scan_size(scanner));
    /* Gmsh also pairs the nodes of entities that it did not save. */
    if (pair.copy >= 0 && pair.source >= 0) PUSH(gmsh->file, link.pairs, pair);
  }
  PUSH(gmsh->file, gmsh->file->links, link);
}

/* Returns false for a section that is of no use here. */
static bool read_section(Gmsh *gmsh) {
  Scanner *scanner = &gmsh->scanner;
  const char *name = scanner->section;
  const bool is_partitioned = strcasecmp(name, "PartitionedEntities") == 0;
  if (strcasecmp(name, "PhysicalNames") == 0) {
    read_names(gmsh);
    return true;
  }
  scanner->in_binary = gmsh->file->is_binary && gmsh->is_version_4;
  if (gmsh->is_version_4 && (is_partitioned || strcasecmp(name, "Entities") == 0))
    read_entities(gmsh, is_partitioned);
  else if (strcasecmp(name, "Nodes") == 0)
    (gmsh->is_version_4 ? read_nodes_4 : read_nodes_2)(gmsh);
  else if (strcasecmp(name, "Elements") == 0)
    (gmsh->is_version_4 ? read_elements_4 : read_elements_2)(gmsh);

  else if (strcasecmp(name, "ELM") == 0)
    read_elements_1(gmsh);
  else if (strcasecmp(name, "Periodic") == 0 && !(gmsh->is_version_4_0 && scanner->in_binary))
    for (size_t count = scan_count(scanner, 4); count > 0; count--) read_link(gmsh);
  else if (strcasecmp(name, "ParametricNodes") == 0)
    reject(gmsh->file, scanner->at - 1, "$ParametricNodes cannot be read; save the mesh as version 4.1");
  else
    return false;
  return true;
}

void read_gmsh(MeshFile *file) {
  Gmsh gmsh = {.scanner = {.file = file, .at = file->text},
               .file = file,
               .table_length = (size_t)(file->end - file->text) / 8,
               .large_numbers.width = 3,
               .group_numbers.width = 3,
               .entity_numbers.width = 3,
               .entities_with_nodes.width = 3};
  gmsh.node_table = allocate(file, gmsh.table_length, sizeof *gmsh.node_table);
  while (open_section(&gmsh.scanner) && strcasecmp(gmsh.scanner.section, "Comments") == 0) skip_section(&gmsh.scanner);
  if (strcasecmp(gmsh.scanner.section, "MeshFormat") == 0)
    read_format(&gmsh);
  else if (strcasecmp(gmsh.scanner.section, "NOD") == 0 || strcasecmp(gmsh.scanner.section, "NOE") == 0)
    read_nodes_2(&gmsh); /* version 1 does not announce itself */
  else
    reject(file, file->text, "the file does not begin with $MeshFormat; save the mesh as version 4.1 or 2.2");
  close_section(&gmsh.scanner);
  while (open_section(&gmsh.scanner)) (read_section(&gmsh) ? close_section : skip_section)(&gmsh.scanner);
  apply_loose_names(&gmsh);
  release(file, gmsh.node_table);
  tuples_release(file, &gmsh.large_numbers);
}
