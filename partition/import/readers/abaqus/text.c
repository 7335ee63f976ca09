#include "partition/import/readers/abaqus/text.h"
#include <ctype.h>
#include <strings.h>

static Text trimmed(Text text) {
  while (text.start < text.end && isspace((unsigned char)*text.start)) text.start++;
  while (text.start < text.end && isspace((unsigned char)text.end[-1])) text.end--;
  return text;
}

Text unquoted(Text text) {
  text = trimmed(text);
  if (text.end - text.start >= 2 && *text.start == '"' && text.end[-1] == '"') text.start++, text.end--;
  return text;
}

bool next_line(Text *rest, Text *line) {
  while (!is_empty(*rest)) {
    const char *end = rest->start;
    while (end < rest->end && *end != '\n' && *end != '\r') end++;
    *line = trimmed((Text){rest->start, end});
    rest->start = end + (end < rest->end);
    if (!is_empty(*line) && strncmp(line->start, "**", 2) != 0) return true;
  }
  return false;
}

bool next_field(Text *rest, Text *field) {
  *rest = trimmed(*rest);
  if (is_empty(*rest)) return false;
  const char *end = rest->start;
  for (bool quoted = false; end < rest->end && (quoted || *end != ','); end++) quoted ^= *end == '"';
  *field = unquoted((Text){rest->start, end});
  rest->start = end + (end < rest->end);
  return true;
}

bool next_card(Text *rest, Card *card) {
  Text line;
  do
    if (!next_line(rest, &line)) return false;
  while (*line.start != '*');
  *card = (Card){.start = line.start, .keyword = {line.end, line.end}, .parameters = {line.start + 1, line.end}};
  /* After a trailing comma the parameters may continue on the next line. But some programs end every keyword line with
   * a comma, so that line must look like parameters. */
  for (Text ahead = *rest; card->parameters.end[-1] == ',' && next_line(&ahead, &line); *rest = ahead) {
    if (*line.start == '*' ||
        !(memchr(line.start, '=', (size_t)(line.end - line.start)) || letters_of(line, "generate") >= 3))
      break;
    card->parameters.end = line.end;
  }
  next_field(&card->parameters, &card->keyword);
  card->data.start = rest->start;
  for (Text ahead = *rest; next_line(&ahead, &line) && *line.start != '*';) *rest = ahead;
  card->data.end = rest->start;
  return true;
}

int letters_of(Text text, const char *word) {
  int count = 0;
  for (const char *c = text.start; c < text.end; c++)
    if (!isspace((unsigned char)*c) && (!word[count] || tolower((unsigned char)*c) != word[count++])) return 0;
  return count;
}

bool is_same_name(Text a, Text b) {
  return a.end - a.start == b.end - b.start && strncasecmp(a.start, b.start, (size_t)(a.end - a.start)) == 0;
}

bool parse_whole(Text field, int64_t *number) {
  if (!is_empty(field) && *field.start == '+') field.start++;
  if (is_empty(field) || !isdigit((unsigned char)*field.start)) return false;
  char *end;
  *number = strtoll(field.start, &end, 10);
  return end == field.end && *number < INT64_MAX;
}

int64_t whole_in(MeshFile *file, Text field) {
  int64_t number;
  if (!parse_whole(field, &number))
    reject(file, field.start, "expected a whole number, but found \"%.*s\"", SHOW_TEXT(field));
  return number;
}

/* Fortran also writes 1.5e-3 as 1.5D-3, or as 1.5-3. */
static double real_in(MeshFile *file, Text field) {
  char digits[64], *end;
  size_t length = 0;
  const char *c = field.start;
  for (; c < field.end && length + 2 < sizeof digits; c++) {
    if ((*c == '-' || *c == '+') && c > field.start && (isdigit((unsigned char)c[-1]) || c[-1] == '.'))
      digits[length++] = 'e';
    digits[length++] = (char)(tolower((unsigned char)*c) == 'd' ? 'e' : *c);
  }
  digits[length] = '\0';
  const double number = strtod(digits, &end);
  if (c < field.end || end != digits + length)
    reject(file, field.start, "expected a number, but found \"%.*s\"", SHOW_TEXT(field));
  return number;
}

int reals_in(MeshFile *file, Text line, int most, double *numbers) {
  int count = 0;
  for (Text field; count < most && next_field(&line, &field); count++) numbers[count] = real_in(file, field);
  return count;
}
