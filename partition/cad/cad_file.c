#include "partition/cad/cad_file.h"
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <zlib.h>

#define LENGTH_OF(array) (sizeof(array) / sizeof *(array))

/* Millimeters come first. They stand in for any unit that is not here, since Gmsh converts every file to them. */
static const struct {
  const char *name;
  double millimeters;
  const char *in_step;
  int in_iges;
} units[] = {{"millimeters", 1, "SI_UNIT(.MILLI.,.METRE.)", 2},   {"meters", 1000, "SI_UNIT($,.METRE.)", 6},
             {"centimeters", 10, "SI_UNIT(.CENTI.,.METRE.)", 10}, {"micrometers", 1e-3, "SI_UNIT(.MICRO.,.METRE.)", 9},
             {"inches", 25.4, "CONVERSION_BASED_UNIT('INCH'", 1}, {"feet", 304.8, "CONVERSION_BASED_UNIT('FOOT'", 4}};

const char *cad_format(const char *path) {
  static const char *const formats[][2] = {{".step", "step"}, {".stp", "step"}, {".iges", "iges"}, {".igs", "iges"},
                                           {".brep", "brep"}, {".brp", "brep"}, {".geo", "geo"}};
  const char *extension = strrchr(path, '.');
  for (size_t f = 0; extension && f < LENGTH_OF(formats); f++)
    if (strcasecmp(extension, formats[f][0]) == 0) return formats[f][1];
  return NULL;
}

/* A new text without carriage returns and null bytes; or NULL, with errno set. */
static char *read_text_file(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0) return NULL;
  errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
  FILE *stream = S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
  char *text = stream ? malloc((size_t)status.st_size + 1) : NULL;
  const size_t length = text ? fread(text, 1, (size_t)status.st_size, stream) : 0;
  size_t kept = 0;
  for (size_t i = 0; i < length; i++)
    if (text[i] && text[i] != '\r') text[kept++] = text[i];
  if (text) text[kept] = '\0';
  if (stream) fclose(stream);
  return text;
}

void cad_file_add_to_checksums(CadFile *file, const char *text) {
  file->checksums[0] = (uint32_t)crc32_z(file->checksums[0], (const Bytef *)text, strlen(text));
  file->checksums[1] = (uint32_t)adler32_z(file->checksums[1], (const Bytef *)text, strlen(text));
}

/* Without a line end after it, Gmsh reads only the first statement of the last line, and says nothing. */
static bool loses_its_end(const char *script) {
  const char *line_end = strrchr(script, '\n');
  bool is_past_a_statement = false;
  int depth = 0;
  for (const char *c = line_end ? line_end + 1 : script; *c && strncmp(c, "//", 2) != 0; c++) {
    if (isalpha((unsigned char)*c) && is_past_a_statement) return true;
    depth += (*c == '{') - (*c == '}');
    if (!isspace((unsigned char)*c)) is_past_a_statement = depth <= 0 && (*c == ';' || *c == '}');
  }
  return false;
}

/* A script includes or merges other files by their quoted names. `budget` ends a circle of them. */
static const char *inspect_script(const char *path, const char *script, int *budget, CadFile *file) {
  const char *slash = strrchr(path, '/'), *trouble = NULL;
  if (loses_its_end(script))
    return "Gmsh would skip a part of the last line of a .geo file; end that line with a line break";
  for (const char *start = script; (start = strpbrk(start, "\"'")) && *budget > 0 && !trouble; start++) {
    const int length = (int)strcspn(start + 1, "\"'\n"),
              folder = slash && start[1] != '/' ? (int)(slash + 1 - path) : 0;
    char named[PATH_MAX];
    snprintf(named, sizeof named, "%.*s%.*s", folder, path, length, start + 1);
    const char *format = cad_format(named);
    char *text = read_text_file(named);
    if (!text) continue;
    --*budget;
    cad_file_add_to_checksums(file, text);
    if (format && strcmp(format, "geo") == 0) trouble = inspect_script(named, text, budget, file);
    free(text);
  }
  return trouble;
}

/* The statement "#NUMBER=...;", as a new text; or NULL. */
static char *step_statement(const char *text, long number) {
  char opening[32];
  snprintf(opening, sizeof opening, ";#%ld=", number);
  const char *start = strstr(text, opening);
  return start ? strndup(start, 1 + strcspn(start + 1, ";")) : NULL;
}

/* A file defines several lengths, such as the millimeter for its inch. Its first context says which one it uses. */
static size_t step_unit(char *text) {
  static const char CONTEXT[] = "GLOBAL_UNIT_ASSIGNED_CONTEXT(";
  char *next = strstr(text, CONTEXT);
  size_t found = 0;
  for (next = next ? next + strlen(CONTEXT) : ""; *next && next[1] == '#' && !found;) {
    char *statement = step_statement(text, strtol(next + 2, &next, 10));
    for (size_t u = 0; statement && u < LENGTH_OF(units); u++)
      if (strstr(statement, units[u].in_step)) found = u;
    free(statement);
  }
  return found;
}

static const char *inspect_step(char *text, size_t *unit) {
  char *end = text;
  for (const char *c = text; *c; c++)
    if (!isspace((unsigned char)*c)) *end++ = (char)toupper((unsigned char)*c);
  *end = '\0';
  if (!strstr(text, "ISO-10303-21;")) return "it is no STEP file";
  /* The CAD kernel would read what is there, and leave out the rest. */
  if (!strstr(text, "END-ISO-10303-21")) return "it is cut short";
  *unit = step_unit(text);
  return NULL;
}

/* The global section is in the first 72 columns of the lines that have a G in the next. Its parameter 14 is the unit.
 */
static const char *inspect_iges(const char *text, size_t *unit) {
  enum { COLUMNS = 72, UNIT_PARAMETER = 14 };
  char global[16 * COLUMNS + 1] = "", section = '\0';
  for (size_t length; *text; text += length + (text[length] == '\n')) {
    length = strcspn(text, "\n");
    if (length > COLUMNS) section = text[COLUMNS];
    if (length > COLUMNS && section == 'G' && strlen(global) + COLUMNS < sizeof global) strncat(global, text, COLUMNS);
  }
  if (!*global) return "it is no IGES file";
  if (section != 'T') return "it is cut short";
  const char *delimiter = strncmp(global, "1H", 2) == 0 ? &global[2] : ",";
  char *next = global;
  for (int parameter = 1; parameter < UNIT_PARAMETER && *next; parameter++) {
    const size_t letters = strtoul(next, &next, 10);
    if (*next == 'H') next += 1 + strnlen(next + 1, letters);
    next = strchrnul(next, *delimiter);
    next += *next != '\0';
  }
  for (size_t u = 0; u < LENGTH_OF(units); u++)
    if (units[u].in_iges == strtol(next, NULL, 10)) *unit = u;
  return NULL;
}

const char *cad_file_inspect(const char *path, CadFile *file) {
  enum { MOST_NAMED_FILES = 256 };
  *file = (CadFile){.format = cad_format(path), .millimeters = 1, .checksums = {0, 1}};
  if (!file->format) return "its name must end in .step, .stp, .iges, .igs, .brep or .geo; a mesh goes under mesh.file";
  char *text = read_text_file(path);
  if (!text) return strerror(errno);
  const bool is_step = strcmp(file->format, "step") == 0, is_iges = strcmp(file->format, "iges") == 0;
  size_t unit = 0;
  cad_file_add_to_checksums(file, text);
  const char *trouble = !*text    ? "it is empty"
                        : is_step ? inspect_step(text, &unit)
                        : is_iges ? inspect_iges(text, &unit)
                                  : NULL;
  if (!trouble && strcmp(file->format, "geo") == 0)
    trouble = inspect_script(path, text, &(int){MOST_NAMED_FILES}, file);
  if (is_step || is_iges) file->unit = units[unit].name, file->millimeters = units[unit].millimeters;
  free(text);
  return trouble;
}
