#include "partition/import/readers/abaqus/include.h"
#include "partition/import/readers/abaqus/keywords.h"
#include <sys/stat.h>

/* A few small files that include each other many times could otherwise fill any memory. */
enum { DEEPEST_NESTING = 16, MOST_INCLUSIONS = 10000, MOST_REPEATED_BYTES = 1 << 28 };

typedef struct {
  dev_t device;
  ino_t inode;
  bool is_open;
} Inclusion;

typedef struct {
  MeshFile *file;
  LIST(char) text;
  LIST(TextSource) sources;
  LIST(Inclusion) inclusions;
  size_t repeated_bytes;
} Includer;

/* Messages then refer to this file. */
static void attend_to(MeshFile *file, const char *path, Text text) {
  file->path = path;
  file->text = text.start;
  file->end = text.end;
}

static void append(Includer *includer, const char *path, size_t first_line, Text text) {
  const size_t length = (size_t)(text.end - text.start);
  PUSH(includer->file, includer->sources, (TextSource){includer->text.count, path, first_line});
  includer->text.items = grow(includer->file, includer->text.items, includer->text.count + length + 2);
  memcpy(includer->text.items + includer->text.count, text.start, length);
  includer->text.count += length;
  includer->text.items[includer->text.count++] = '\n';
}

static char *path_beside(MeshFile *file, const char *neighbor, Text name) {
  const char *slash = strrchr(neighbor, '/');
  const size_t folder = slash && *name.start != '/' ? (size_t)(slash + 1 - neighbor) : 0,
               length = (size_t)(name.end - name.start);
  char *path = memcpy(allocate(file, folder + length + 1, 1), neighbor, folder);
  for (size_t k = 0; k < length; k++) path[folder + k] = (char)(name.start[k] == '\\' ? '/' : name.start[k]);
  return path;
}

/* Abaqus and CalculiX look in the job's folder, which holds the first file. Other programs look beside the file that
 * has the name. */
static const char *locate(const Includer *includer, Text name, struct stat *status) {
  MeshFile *file = includer->file;
  const char *path = path_beside(file, includer->sources.items[0].path, name);
  if (stat(path, status) == 0) return path;
  const char *nearby = path_beside(file, file->path, name);
  if (stat(nearby, status) != 0) reject(file, name.start, "there is no file %.200s to include", path);
  return nearby;
}

static void note_inclusion(Includer *includer, const char *at, const struct stat *status) {
  bool is_repeated = false;
  for (size_t k = 0; k < includer->inclusions.count; k++) {
    const Inclusion *earlier = &includer->inclusions.items[k];
    if (earlier->device != status->st_dev || earlier->inode != status->st_ino) continue;
    if (earlier->is_open) reject(includer->file, at, "this includes a file within itself, which would never end");
    is_repeated = true;
  }
  includer->repeated_bytes += is_repeated ? (size_t)status->st_size : 0;
  if (includer->inclusions.count > MOST_INCLUSIONS || includer->repeated_bytes > MOST_REPEATED_BYTES)
    reject(includer->file, at, "files are included more often than the limit of 10,000 times, or repeat over 256 MiB");
  PUSH(includer->file, includer->inclusions, (Inclusion){status->st_dev, status->st_ino, true});
}

static bool names_a_file(const Card *card) {
  const Keyword keyword = keyword_of(card);
  return keyword == KEYWORD_INCLUDE ||
         ((keyword == KEYWORD_NODE || keyword == KEYWORD_ELEMENT) && find_parameter(card, "input", &(Text){0}));
}

/* Appends the text that the file attends to. The named text follows the keyword's line, or for *Include replaces it. */
static void expand(Includer *includer, int depth) {
  MeshFile *file = includer->file;
  const char *path = file->path, *done = file->text;
  const Text whole = {file->text, file->end};
  size_t line = 1;
  Card card;
  for (Text rest = whole; next_card(&rest, &card);) {
    if (!names_a_file(&card)) continue;
    require_understood(file, &card);
    const Text name = required_parameter(file, &card, "input");
    append(includer, path, line, (Text){done, keyword_of(&card) == KEYWORD_INCLUDE ? card.start : card.data.start});
    line += count_line_ends(done, card.data.start);
    done = card.data.start;
    if (depth == DEEPEST_NESTING)
      reject(file, name.start, "files include each other more deeply than the limit of %d", DEEPEST_NESTING);
    struct stat status;
    const char *included = locate(includer, name, &status);
    const size_t inclusion = includer->inclusions.count;
    note_inclusion(includer, name.start, &status);
    file->path = included;
    load_text(file);
    expand(includer, depth + 1);
    release(file, file->text);
    includer->inclusions.items[inclusion].is_open = false;
    attend_to(file, path, whole);
  }
  if (includer->sources.count) append(includer, path, line, (Text){done, whole.end});
}

void include_files(MeshFile *file) {
  Includer includer = {.file = file};
  struct stat status;
  if (stat(file->path, &status) == 0) note_inclusion(&includer, NULL, &status);
  expand(&includer, 0);
  if (includer.sources.count == 0) return;
  release(file, file->text);
  includer.text.items[includer.text.count] = '\0';
  attend_to(file, file->path, (Text){includer.text.items, includer.text.items + includer.text.count});
  file->sources = includer.sources.items;
  file->source_count = includer.sources.count;
}
