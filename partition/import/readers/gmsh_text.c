#include "partition/import/readers/gmsh_text.h"
#include <ctype.h>
#include <strings.h>

enum { LONGEST_SHORT_NUMBER = 15 };
static const char SPACE[] = " \t\r\n";

static _Noreturn void reject_truncated(const Scanner *scanner) {
  reject(scanner->file, scanner->file->end, "the file is cut short: it ends inside $%s", scanner->section);
}

static _Noreturn void reject_word(const Scanner *scanner, const char *expected) {
  const size_t length = strcspn(scanner->at, SPACE);
  if (scanner->at + length == scanner->file->end) reject_truncated(scanner);
  reject(scanner->file, scanner->at, "expected %s in $%s, but found \"%.*s\"", expected, scanner->section,
         (int)PetscMin(length, 40), scanner->at);
}

static void skip_space(Scanner *scanner) {
  while (isspace((unsigned char)*scanner->at)) scanner->at++;
}

void end_line(Scanner *scanner) {
  if (scanner->in_binary) return;
  scanner->at += strspn(scanner->at, " \t");
  if (*scanner->at != '\r' && *scanner->at != '\n') reject_word(scanner, "the end of the line");
  scanner->at += scanner->at[0] == '\r' && scanner->at[1] == '\n' ? 2 : 1;
}

bool take_word(Scanner *scanner, const char *word) {
  const char *start = scanner->at + strspn(scanner->at, SPACE);
  const size_t length = strlen(word);
  if (strncasecmp(start, word, length) != 0 || !strchr(SPACE, start[length])) return false;
  scanner->at = start + length;
  return true;
}

bool line_begins_with_two_numbers(const Scanner *scanner) {
  const char *at = scanner->at + strspn(scanner->at, SPACE);
  at += strcspn(at, SPACE);
  at += strspn(at, " \t");
  return isdigit((unsigned char)*at) || *at == '-';
}

bool open_section(Scanner *scanner) {
  skip_space(scanner);
  if (scanner->at == scanner->file->end) return false;
  const size_t length = strcspn(scanner->at, SPACE);
  if (*scanner->at != '$' || length >= sizeof scanner->section)
    reject(scanner->file, scanner->at, "expected a section such as $Nodes, but found \"%.*s\"",
           (int)PetscMin(length, 40), scanner->at);
  snprintf(scanner->section, sizeof scanner->section, "%.*s", (int)length - 1, scanner->at + 1);
  scanner->at += length;
  end_line(scanner);
  return true;
}

static bool take_closing(Scanner *scanner) {
  char closing[sizeof "$End" + sizeof scanner->section];
  snprintf(closing, sizeof closing, "$End%s", scanner->section);
  scanner->in_binary = false;
  return take_word(scanner, closing);
}

void close_section(Scanner *scanner) {
  skip_space(scanner);
  if (!take_closing(scanner)) reject_word(scanner, "the end, by its counts,");
}

void skip_section(Scanner *scanner) {
  for (;; scanner->at++) {
    scanner->at = memchr(scanner->at, '$', (size_t)(scanner->file->end - scanner->at));
    if (!scanner->at) reject_truncated(scanner);
    if (take_closing(scanner)) return;
  }
}

static void take_bytes(Scanner *scanner, void *value, size_t bytes) {
  if ((size_t)(scanner->file->end - scanner->at) < bytes) reject_truncated(scanner);
  memcpy(value, scanner->at, bytes);
  scanner->at += bytes;
}

static void take_number(Scanner *scanner, const char *end, bool is_valid, const char *expected) {
  if (end == scanner->at || !isspace((unsigned char)*end) || !is_valid) reject_word(scanner, expected);
  scanner->at = end;
}

int64_t scan_int(Scanner *scanner) {
  if (scanner->in_binary) {
    int32_t value;
    take_bytes(scanner, &value, sizeof value);
    return value;
  }
  skip_space(scanner);
  /* A large file is mostly short numbers without a sign, on which strtoll spends five times as long. */
  int64_t short_value = 0;
  for (int length = 0; length <= LONGEST_SHORT_NUMBER; length++) {
    const char next = scanner->at[length];
    if (length > 0 && (next == ' ' || next == '\n')) {
      scanner->at += length;
      return short_value;
    }
    if (next < '0' || next > '9') break;
    short_value = 10 * short_value + (next - '0');
  }
  char *end;
  const long long value = strtoll(scanner->at, &end, 10);
  take_number(scanner, end, value > LLONG_MIN && value < LLONG_MAX, "a whole number");
  return value;
}

int64_t scan_size(Scanner *scanner) {
  int64_t value;
  if (!scanner->in_binary || scanner->size_bytes != sizeof value) return scan_int(scanner);
  take_bytes(scanner, &value, sizeof value);
  return value;
}

double scan_real(Scanner *scanner) {
  double value;
  if (scanner->in_binary) {
    take_bytes(scanner, &value, sizeof value);
    return value;
  }
  char *end;
  skip_space(scanner);
  value = strtod(scanner->at, &end);
  take_number(scanner, end, true, "a number");
  return value;
}

/* Reads a line of exactly three numbers, up to its end. */
static bool scan_point(const char *line, const char *end_of_line, Node *point) {
  for (int c = 0; c < 3; c++) {
    char *end;
    point->x[c] = strtod(line, &end);
    if (end == line || !isspace((unsigned char)*end) || !(fabs(point->x[c]) <= LONGEST_LENGTH)) return false;
    line = end;
  }
  return line + strspn(line, " \t\r") == end_of_line;
}

bool scan_plain_points(Scanner *scanner, size_t count, Node *points) {
  const char **starts = allocate(scanner->file, count + 1, sizeof *starts);
  starts[0] = scanner->at + strspn(scanner->at, SPACE);
  bool is_plain = true;
  for (size_t n = 0; n < count && is_plain; n++) {
    const char *end = memchr(starts[n], '\n', (size_t)(scanner->file->end - starts[n]));
    is_plain = end != NULL;
    if (end) starts[n + 1] = end + 1;
  }
  const size_t lines = is_plain ? count : 0;
#pragma omp parallel for reduction(&& : is_plain)
  for (size_t n = 0; n < lines; n++) is_plain = is_plain && scan_point(starts[n], starts[n + 1] - 1, &points[n]);
  if (is_plain) scanner->at = starts[count];
  release(scanner->file, starts);
  return is_plain;
}

size_t scan_count(Scanner *scanner, int numbers_each) {
  const int64_t count = scan_size(scanner);
  if (count < 0 || count > (scanner->file->end - scanner->at) / (2 * numbers_each))
    reject(scanner->file, scanner->at,
           "$%s counts %" PRId64
           " items, which the rest of the file cannot hold: the count is wrong, or the file is cut short",
           scanner->section, count);
  return (size_t)count;
}

void scan_name(Scanner *scanner, char *name, size_t capacity) {
  const char *start = scanner->at + strspn(scanner->at, " \t"), *end = start + strcspn(start, "\r\n");
  scanner->at = end;
  while (end > start && isspace((unsigned char)end[-1])) end--;
  if (end - start >= 2 && *start == '"' && end[-1] == '"') start++, end--;
  if ((size_t)(end - start) >= capacity)
    reject(scanner->file, start, "the name is longer than the limit of %zu bytes", capacity - 1);
  snprintf(name, capacity, "%.*s", (int)(end - start), start);
  end_line(scanner);
}
