/* A mesh as its file has it, whatever the format.
 *
 * An import can fail almost anywhere. So all its memory belongs to the MeshFile, and `reject` jumps straight back to
 * mesh_import, which frees it. */
#pragma once
#include "partition/import/facts.h"
#include "partition/import/readers/element_types.h"
#include <setjmp.h>
#include <stddef.h>

#define LIST(Item)                                                                                                     \
  struct {                                                                                                             \
    Item *items;                                                                                                       \
    size_t count;                                                                                                      \
  }

#define PUSH(file, list, ...)                                                                                          \
  do {                                                                                                                 \
    (list).items = grow(file, (list).items, ((list).count + 1) * sizeof *(list).items);                                \
    (list).items[(list).count] = __VA_ARGS__;                                                                          \
    (list).count++;                                                                                                    \
  } while (0)

typedef struct {
  double x[3];
} Node;

typedef struct {
  int64_t number;
  const char *instance; /* the Abaqus instance that the number is local to; or NULL */
  const ElementType *type;
  size_t first_node;          /* in element_nodes */
  bool is_shell, has_section; /* in Abaqus's terms */
} FileElement;

enum { WHOLE_ELEMENT = -1, OUTER_FACETS = -2 };

typedef struct {
  int32_t index; /* of an element; in a group of nodes, of a node */
  int32_t facet; /* or one of the two above */
} Member;

typedef struct {
  MeshGroup named; /* the name, the number, and whether any members are unmatched */
  bool of_nodes;
  LIST(Member) members;
} FileGroup;

typedef struct {
  int32_t copy, source;
} NodePair;

/* One side that is a periodic copy of another. */
typedef struct {
  int dim;
  bool has_map;
  bool has_inner_nodes; /* true only if that is certain; version 2 does not say */
  double map[3][4];     /* affine, from the source to the copy */
  LIST(NodePair) pairs;
} PeriodicLink;

/* From this offset on, the text is that of another file, or of another line. */
typedef struct {
  size_t offset;
  const char *path;
  size_t first_line;
} TextSource;

typedef struct {
  const char *path;
  ElementChoice choice;
  const char *text, *end;    /* with a NUL at the end; freed once it is parsed */
  const TextSource *sources; /* if the text includes other files */
  size_t source_count;
  bool is_binary, is_axisymmetric;
  int64_t surplus_count;  /* elements that list more nodes than they have */
  int64_t meshless_count; /* elements that are not listed, such as springs */

  LIST(Node) nodes;
  LIST(FileElement) elements;
  LIST(int32_t) element_nodes;
  LIST(FileGroup) groups;
  LIST(PeriodicLink) links;
  size_t member_count;
  double trees_by_dim[4]; /* the least number of trees that the elements read so far will make */

  struct Block *blocks;
  jmp_buf escape;
  PetscErrorCode failure;
  char mistake[500];
} MeshFile;

/* Ends the import with a message. `at` is the position in the text that it refers to, or NULL. */
__attribute__((format(printf, 3, 4))) _Noreturn void reject(MeshFile *file, const char *at, const char *format, ...);

/* Reads the file at `path` into `text`. */
void load_text(MeshFile *file);
size_t count_line_ends(const char *start, const char *end);

/* The array is zeroed. */
void *allocate(MeshFile *file, size_t count, size_t item_bytes);
/* The array is filled with -1. */
int32_t *allocate_indices(MeshFile *file, size_t count);
/* Grows the array, which may be NULL, to at least `bytes`. */
void *grow(MeshFile *file, void *array, size_t bytes);
void release(MeshFile *file, const void *array);
void release_all(MeshFile *file);

void add_node(MeshFile *file, const char *at, Node node);
void add_element(MeshFile *file, const char *at, FileElement element, const int32_t *nodes);
void add_member(MeshFile *file, const char *at, int32_t group, Member member);

/* The limit on the number of coarse cells, and what to do about it. */
const char *cell_limit_advice(const MeshFile *file);

static inline const int32_t *nodes_of(const MeshFile *file, const FileElement *element) {
  return &file->element_nodes.items[element->first_node];
}

typedef struct {
  char text[128];
} CellName;

/* "cell 12", or "cell 12 of Part-1". */
CellName cell_name(const FileElement *element);
