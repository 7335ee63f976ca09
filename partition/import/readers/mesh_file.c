#include "partition/import/readers/mesh_file.h"
#include "host/huge_pages.h"
#include <errno.h>

#include <sys/stat.h>

/* Version 2 of Gmsh's format repeats a cell for each of its groups, so the true limit is checked after merging. */
static const double MOST_LISTED_TREES = 3.0 * MAX_COARSE_CELLS;
enum { MAX_FILE_NODES = 300000000, MAX_MEMBERS = 300000000, MOST_GROUPS_EACH = 1000 };

typedef struct Block {
  struct Block *previous, *next;
  size_t capacity;
  max_align_t data[];
} Block;

static Block *block_of(const void *array) { return (Block *)((const char *)array - offsetof(Block, data)); }

size_t count_line_ends(const char *start, const char *end) {
  size_t count = 0;
  for (const char *c = start; c < end; c++) count += *c == '\n' || (*c == '\r' && c[1] != '\n');
  return count;
}

_Noreturn void reject(MeshFile *file, const char *at, const char *format, ...) {
  TextSource source = {0, file->path, 1};
  for (size_t s = 0; at && s < file->source_count && file->text + file->sources[s].offset <= at; s++)
    source = file->sources[s];
  char place[40] = "";
  if (at && file->is_binary) snprintf(place, sizeof place, ": at byte %td", at - file->text);
  if (at && !file->is_binary)
    snprintf(place, sizeof place, ":%zu", source.first_line + count_line_ends(file->text + source.offset, at));
  const int length = snprintf(file->mistake, sizeof file->mistake, "%.200s%s: ", source.path, place);
  va_list values;
  va_start(values, format);
  vsnprintf(file->mistake + length, sizeof file->mistake - (size_t)length, format, values);
  va_end(values);
  if (!file->failure) file->failure = PETSC_ERR_USER_INPUT;
  longjmp(file->escape, 1);
}

/* Points the block's neighbors in the list at it, wherever it now is. */
static void *link_block(MeshFile *file, Block *block, size_t capacity) {
  if (!block) {
    file->failure = PETSC_ERR_MEM;
    reject(file, NULL, "out of memory");
  }
  advise_huge_pages(block, capacity);
  block->capacity = capacity;
  *(block->previous ? &block->previous->next : &file->blocks) = block;
  /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not see that each realloc is relinked here */
  if (block->next) block->next->previous = block;
  return block->data;
}

void *allocate(MeshFile *file, size_t count, size_t item_bytes) {
  Block *block = calloc(1, sizeof *block + count * item_bytes);
  if (block) block->next = file->blocks;
  return link_block(file, block, count * item_bytes);
}

int32_t *allocate_indices(MeshFile *file, size_t count) {
  int32_t *indices = allocate(file, count, sizeof *indices);
#pragma omp parallel for if (count > HUGE_PAGE)
  for (size_t k = 0; k < count; k++) indices[k] = -1;
  return indices;
}

void *grow(MeshFile *file, void *array, size_t bytes) {
  if (!array) return allocate(file, bytes, 1);
  if (bytes <= block_of(array)->capacity) return array;
  return link_block(file, realloc(block_of(array), sizeof(Block) + 2 * bytes), 2 * bytes);
}

void release(MeshFile *file, const void *array) {
  if (!array) return;
  Block *block = block_of(array);
  *(block->previous ? &block->previous->next : &file->blocks) = block->next;
  if (block->next) block->next->previous = block->previous;
  free(block);
}

void release_all(MeshFile *file) {
  for (Block *block = file->blocks, *next; block; block = next) {
    next = block->next;
    free(block);
  }
  file->blocks = NULL;
}

void load_text(MeshFile *file) {
  struct stat status;
  if (stat(file->path, &status) != 0) reject(file, NULL, "cannot read the mesh file: %s", strerror(errno));
  if (!S_ISREG(status.st_mode)) reject(file, NULL, "cannot read the mesh file: it is not a regular file");
  char *text = allocate(file, (size_t)status.st_size + 1, 1);
  FILE *stream = fopen(file->path, "rb");
  if (!stream) reject(file, NULL, "cannot read the mesh file: %s", strerror(errno));
  const size_t length = fread(text, 1, (size_t)status.st_size, stream);
  const int error = ferror(stream) ? errno : 0;
  fclose(stream);
  if (error) reject(file, NULL, "cannot read the mesh file: %s", strerror(error));
  if (strncmp(text, "\xef\xbb\xbf", 3) == 0) memset(text, ' ', 3);
  file->text = text;
  file->end = text + length;
}

void add_node(MeshFile *file, const char *at, Node node) {
  for (int c = 0; c < 3; c++)
    if (!(fabs(node.x[c]) <= LONGEST_LENGTH))
      reject(file, at, "the coordinate %g is beyond the limit of %g", node.x[c], LONGEST_LENGTH);
  if (file->nodes.count == MAX_FILE_NODES) reject(file, at, "there are more nodes than the limit of 300 million");
  PUSH(file, file->nodes, node);
}

const char *cell_limit_advice(const MeshFile *file) {
  return file->choice == CHOICE_SIMPLICES
             ? "30 million; use fewer, with mesh.refine"
             : "10 million; use fewer, with mesh.refine, or keep triangles and tetrahedra whole with mesh.elements";
}

void add_element(MeshFile *file, const char *at, FileElement element, const int32_t *nodes) {
  const ElementShape *shape = element.type->shape;
  int32_t collapsed_nodes[MAX_FILE_ELEMENT_NODES];
  if (shape == &pyramid_shape) {
    if (file->choice == CHOICE_CUBES)
      reject(file, at, "the mesh has pyramids, which cannot be split into hexahedra; set mesh.elements to tetrahedra");
    file->choice = CHOICE_SIMPLICES;
    element.type = collapse_pyramid(element.type, nodes, collapsed_nodes);
    nodes = collapsed_nodes;
  }
  file->trees_by_dim[shape->dim] += shape->simplex_dim && file->choice != CHOICE_SIMPLICES ? shape->corner_count : 1;
  if (file->trees_by_dim[shape->dim] > MOST_LISTED_TREES)
    reject(file, at, "the elements make more coarse cells than the limit of %s", cell_limit_advice(file));
  element.first_node = file->element_nodes.count;
  file->element_nodes.count += (size_t)element.type->node_count;
  file->element_nodes.items = grow(file, file->element_nodes.items, file->element_nodes.count * sizeof *nodes);
  memcpy(&file->element_nodes.items[element.first_node], nodes, element.type->node_count * sizeof *nodes);
  PUSH(file, file->elements, element);
}

/* The members are limited, since sets that contain sets can double in size with each line. */
void add_member(MeshFile *file, const char *at, int32_t group, Member member) {
  const size_t items = file->nodes.count + file->elements.count + 100;
  if (++file->member_count > PetscMin(MOST_GROUPS_EACH * items, MAX_MEMBERS))
    reject(file, at,
           "the groups hold more than the limit of 300 million members, or of 1000 for each node and element");
  PUSH(file, file->groups.items[group].members, member);
}

CellName cell_name(const FileElement *element) {
  CellName name;
  snprintf(name.text, sizeof name.text, "cell %" PRId64 "%s%.80s", element->number, element->instance ? " of " : "",
           element->instance ? element->instance : "");
  return name;
}
