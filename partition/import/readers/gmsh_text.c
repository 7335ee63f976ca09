#include "partition/import/readers/gmsh_text.h"
#include <ctype.h>
#include <strings.h>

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
  char *end;
  skip_space(scanner);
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
