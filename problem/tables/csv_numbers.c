#include "problem/tables/csv_numbers.h"
#include <ctype.h>

enum { MOST_FIELDS = 16, LONGEST_FIELD = 63 };
/* In the order in which they are tried. A space stands for any run of blanks. */
static const char SEPARATORS[] = ";\t, ";

/* A line's fields, without the empty ones at both of its ends. */
typedef struct {
  int count, number_count;
  char texts[MOST_FIELDS][LONGEST_FIELD + 1];
  double numbers[MOST_FIELDS]; /* NaN for a text */
} Fields;

/* What the numbers have shown of one decimal mark. Each member is a line, or 0. */
typedef struct {
  int first, unmistakable;
} MarkUse;

static size_t line_length(const char *line) { return strcspn(line, "\r\n"); }

static const char *next_line(const char *line) {
  line += line_length(line);
  return line + (*line != '\0') + (line[0] == '\r' && line[1] == '\n');
}

static double number_in(const char *field) {
  char text[LONGEST_FIELD + 1], *end;
  snprintf(text, sizeof text, "%s", field);
  if (strchr(text, ',')) *strchr(text, ',') = '.';
  const double number = strtod(text, &end);
  const bool is_plain = text[strspn(text, "+-.0123456789eE")] == '\0';
  return is_plain && end > text && !*end && isfinite(number) ? number : NAN;
}

static void add_field(const char *start, const char *end, Fields *fields) {
  while (start < end && strchr(" \t\"", *start)) start++;
  while (start < end && strchr(" \t\"", end[-1])) end--;
  if ((start == end && fields->count == 0) || fields->count == MOST_FIELDS) return;
  char *text = fields->texts[fields->count];
  snprintf(text, LONGEST_FIELD + 1, "%.*s", (int)PetscMin(end - start, LONGEST_FIELD), start);
  fields->numbers[fields->count] = end - start > LONGEST_FIELD ? NAN : number_in(text);
  fields->number_count += !isnan(fields->numbers[fields->count++]);
}

static Fields split(const char *line, char separator) {
  Fields fields = {0};
  const char *end = line + line_length(line), *start = line;
  bool is_quoted = false;
  for (const char *c = line; c <= end && line[strspn(line, " \t\"")] != '#'; c++) {
    is_quoted ^= *c == '"';
    if (c < end && (is_quoted || (separator == ' ' ? !isblank((unsigned char)*c) : *c != separator))) continue;
    if (c > start || separator != ' ') add_field(start, c, &fields);
    start = c + 1;
  }
  while (fields.count > 0 && !*fields.texts[fields.count - 1]) fields.count--;
  return fields;
}

/* That of the first line that is all numbers. */
static char find_separator(const char *text) {
  for (const char *line = text; *line; line = next_line(line))
    for (const char *separator = SEPARATORS; *separator; separator++) {
      const Fields fields = split(line, *separator);
      if (fields.count > 1 && fields.number_count == fields.count) return *separator;
    }
  return '\0';
}

/* As 1,500 is. */
static bool may_be_thousands(const char *number, const char *mark) {
  number += strspn(number, "+-");
  return *number != '0' && mark > number && mark - number <= 3 && strlen(mark) == 4 &&
         strspn(mark + 1, "0123456789") == 3;
}

static void note_marks(const Fields *fields, int line, MarkUse uses[2]) {
  for (int f = 0; f < fields->count; f++) {
    const char *mark = strpbrk(fields->texts[f], ".,");
    if (!mark) continue;
    MarkUse *use = &uses[*mark == ','];
    if (!use->first) use->first = line;
    if (!may_be_thousands(fields->texts[f], mark)) use->unmistakable = line;
  }
}

#define Complain(csv, ...) snprintf((csv)->mistake.text, sizeof(csv)->mistake.text, __VA_ARGS__)

/* Where a semicolon separates the columns, a point may well separate the thousands. */
static void judge_marks(const MarkUse uses[2], char separator, CsvNumbers *csv) {
  const bool has_commas = uses[1].first;
  if (has_commas && uses[0].first)
    Complain(csv,
             "line %d has a number with a point, and line %d one with a comma; save the numbers with one decimal mark, "
             "and with no mark for thousands",
             uses[0].first, uses[1].first);
  else if (uses[has_commas].first && !uses[has_commas].unmistakable && (has_commas || separator == ';'))
    Complain(csv,
             "line %d has a %s that may mark either decimals or thousands; save the numbers with no mark for "
             "thousands, or with another number of decimals than three",
             uses[has_commas].first, has_commas ? "comma" : "point");
}

static bool begins_with_number(const char *text) { return isdigit((unsigned char)text[strspn(text, "+-.")]); }

/* A line above the numbers is a title or a header, unless it looks like a mistyped row. */
static bool is_heading(const Fields *fields, const CsvNumbers *csv) {
  if (csv->row_count > 0 || (begins_with_number(fields->texts[0]) && begins_with_number(fields->texts[1])))
    return false;
  return fields->number_count == 0 || 2 * fields->number_count < fields->count;
}

static void judge_row(const Fields *fields, int line, CsvNumbers *csv) {
  int text = 0;
  while (text < fields->count && !isnan(fields->numbers[text])) text++;
  if (text < fields->count)
    Complain(csv, "line %d has \"%s\" in place of a number; if that line is a remark, begin it with #", line,
             fields->texts[text]);
  else if (fields->count < 2 || fields->count > MOST_CSV_COLUMNS)
    Complain(csv, "line %d has %d number(s), but a row has one to three variables and then the value", line,
             fields->count);
  else if (csv->row_count > 0 && fields->count != csv->column_count)
    Complain(csv, "line %d has %d numbers, but line %d has %d", line, fields->count, csv->rows->line,
             csv->column_count);
  else if (csv->row_count == MOST_CSV_ROWS)
    Complain(csv, "it has more than the limit of %s rows", count_phrase(MOST_CSV_ROWS).text);
}

PetscErrorCode read_csv_numbers(const char *text, CsvNumbers *csv) {
  PetscFunctionBeginUser;
  *csv = (CsvNumbers){0};
  if (strncmp(text, "\xEF\xBB\xBF", 3) == 0) text += 3;
  const char separator = find_separator(text);
  MarkUse uses[2] = {{0}};
  if (!separator) Complain(csv, "no line has two or more numbers, with commas, semicolons or blanks between them");
  for (int line = 1, capacity = 0; *text && !*csv->mistake.text; text = next_line(text), line++) {
    const Fields fields = split(text, separator);
    if (fields.count == 0 || is_heading(&fields, csv)) continue;
    judge_row(&fields, line, csv);
    if (*csv->mistake.text) break;
    if (csv->row_count == capacity)
      PetscCall(PetscRealloc((size_t)(capacity = 2 * capacity + 64) * sizeof(CsvRow), &csv->rows));
    CsvRow *row = &csv->rows[csv->row_count++];
    *row = (CsvRow){.line = line};
    memcpy(row->numbers, fields.numbers, (size_t)(csv->column_count = fields.count) * sizeof(double));
    note_marks(&fields, line, uses);
  }
  if (!*csv->mistake.text) judge_marks(uses, separator, csv);
  PetscFunctionReturn(PETSC_SUCCESS);
}
