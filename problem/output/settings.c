#include "problem/output/settings.h"
#include "partition/vectors.h"
#include "problem/values.h"
#include <ctype.h>
#include <strings.h>

/* The default is the problem file's name, with .out in place of its extension. */
static PetscErrorCode add_default_directory(Document *document, const char *path, Value *output) {
  PetscFunctionBeginUser;
  const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *dot = strrchr(name, '.');
  const size_t length = dot && dot > name ? (size_t)(dot - name) : strlen(name);
  char *text;
  Value *directory;
  PetscCall(document_allocate(document, length + sizeof ".out", &text));
  snprintf(text, length + sizeof ".out", "%.*s.out", (int)length, name);
  PetscCall(value_create(document, VALUE_SCALAR, output, &directory));
  directory->text = text;
  value_append(output, "directory", directory);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_output_directory(Document *document, const char *path, const Value **directory) {
  PetscFunctionBeginUser;
  Value *output = value_find(document->root, "output"), *given = value_find(output, "directory");
  const char *text;
  PetscCall(given ? read_path(document, given, &text) : add_default_directory(document, path, output));
  *directory = value_find(output, "directory");
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool is_valid_line_name(const char *name) {
  for (const char *c = name; *c; c++)
    if (*c == '/' || iscntrl((unsigned char)*c)) return false;
  return *name && *name != '.' && strlen(name) <= LONGEST_LINE_NAME && strcasecmp(name, "history") != 0 &&
         strcasecmp(name, "cases") != 0;
}

static PetscErrorCode read_line(const ProblemReader *reader, const Value *item, OutputLine *line) {
  PetscFunctionBeginUser;
  enum { MOST_POINTS = 10001 };
  Value *from, *to;
  line->origin = item;
  if (!is_valid_line_name(item->key))
    RefuseValue(item,
                " cannot have this name, as it names a file: use up to %d bytes, with no slash and no leading dot, and "
                "neither history nor cases",
                LONGEST_LINE_NAME);
  for (const Value *other = item->parent->first; other != item; other = other->next)
    if (strcasecmp(other->key, item->key) == 0)
      RefuseValue(item, " differs from \"%s\" only in case, so some systems would give both one file", other->key);
  PetscCall(require_key(item, "from", &from));
  PetscCall(require_key(item, "to", &to));
  PetscCall(read_point(reader->compiler, from, reader->dim, line->from));
  PetscCall(read_point(reader->compiler, to, reader->dim, line->to));
  PetscCall(read_integer(reader->compiler, value_find(item, "points"), 2, MOST_POINTS, &line->point_count));
  const double length = distance_between(line->from, line->to);
  if (length == 0 || !isfinite(length)) RefuseValue(item, " has a length of %g", length);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_lines(const ProblemReader *reader, const Value *lines, OutputSettings *settings) {
  PetscFunctionBeginUser;
  enum { MOST_LINES = 100 };
  if (lines->count > MOST_LINES) RefuseValue(lines, " has more than the limit of %d lines", MOST_LINES);
  PetscCall(document_allocate(reader->document, (size_t)lines->count * sizeof(OutputLine), &settings->lines));
  FOR_EACH_ITEM (item, lines) PetscCall(read_line(reader, item, &settings->lines[settings->line_count++]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_times(const ProblemReader *reader, const Value *times, OutputSettings *settings) {
  PetscFunctionBeginUser;
  if (!reader->is_transient && !reader->loading) RefuseValue(times, " %s", "needs the key \"time\"");
  settings->times_origin = times;
  PetscCall(document_allocate(reader->document, (size_t)(times->count + 1) * sizeof(double), &settings->times));
  FOR_EACH_LISTED (item, times) {
    double *time = &settings->times[settings->time_count++];
    PetscCall(read_number(reader->compiler, item, time));
    if (*time < 0) RefuseValue(item, " is %g, but a run starts at 0", *time);
  }
  PetscCall(PetscSortReal(settings->time_count, settings->times));
  PetscFunctionReturn(PETSC_SUCCESS);
}

double next_output_time(const OutputSettings *output, double time) {
  for (int k = 0; k < output->time_count; k++)
    if (output->times[k] > time * (1 + SAME_TIME)) return output->times[k];
  return INFINITY;
}

PetscErrorCode read_field_kind(const Value *output, bool has_simplices, FieldKind *kind) {
  PetscFunctionBeginUser;
  int choice = 0;
  PetscCall(read_choice(value_find(output, "field"), field_choices, &choice));
  const FieldKind usual = has_simplices ? FIELD_COMPACT : FIELD_FULL;
  *kind = choice < NAMED_FIELD_COUNT         ? (FieldKind)(FIELD_FULL + choice)
          : (choice - NAMED_FIELD_COUNT) % 2 ? FIELD_NONE
                                             : usual;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_output(const ProblemReader *reader, bool has_simplices, OutputSettings *settings) {
  PetscFunctionBeginUser;
  Value *output = value_find(reader->document->root, "output");
  if (value_find(output, "lines")) PetscCall(read_lines(reader, value_find(output, "lines"), settings));
  PetscCall(read_field_kind(output, has_simplices, &settings->field));
  Value *every = value_find(output, "every");
  if (value_find(output, "times")) PetscCall(read_times(reader, value_find(output, "times"), settings));
  settings->field_every = INT_MAX;
  if (reader->is_transient && !settings->times_origin)
    PetscCall(key_or_default(reader->document, output, "every", "10", &every));
  if (every) PetscCall(read_integer(reader->compiler, every, 1, INT_MAX, &settings->field_every));

  const Value *probes = value_find(output, "probes");
  if (probes) PetscCall(document_allocate(reader->document, (size_t)probes->count * sizeof(Probe), &settings->probes));
  FOR_EACH_ITEM (item, probes) {
    Probe *probe = &settings->probes[settings->probe_count++];
    probe->origin = item;
    PetscCall(read_point(reader->compiler, item, reader->dim, probe->point));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
