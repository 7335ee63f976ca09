/* A problem is refused by name; or else its written form is accepted too, and soon stops changing. The
 * input's first line, if it begins with "--set ", is an override. */
#include "problem/problem.h"
#include "device/profile.h"
#include "physics/catalog.h"
#include "problem/yaml/yaml.h"
#include "tests/fuzz/support.h"

static const char OPTION[] = "--set ";

/* NULL if it is refused. */
static char *rewrite(const char *text, size_t length, Overrides overrides) {
  Problem problem;
  char *written = NULL;
  size_t bytes;
  const PetscErrorCode code = problem_parse(all_equations(), "case.yaml", text, length, overrides, &problem);
  if (is_accepted(code, overrides.count || problem.mesh.file_origin ? ": " : "case.yaml")) {
    FILE *stream = open_memstream(&written, &bytes);
    REQUIRE(stream && yaml_write(problem.document.root, stream) && fclose(stream) == 0);
  }
  REQUIRE(!profile_unwind() && !problem_destroy(&problem));
  return written;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = text_of(data, size), *line_end = strchr(text, '\n');
  const bool has_override = line_end && strncmp(text, OPTION, strlen(OPTION)) == 0;
  const char *assignment = has_override ? text + strlen(OPTION) : NULL, *body = has_override ? line_end + 1 : text;
  if (has_override) *line_end = '\0';
  leak_check_pause();
  char *first = rewrite(body, size - (size_t)(body - text), (Overrides){has_override, &assignment});
  leak_check_resume();
  char *second = first ? rewrite(first, strlen(first), (Overrides){0}) : NULL;
  char *third = second ? rewrite(second, strlen(second), (Overrides){0}) : NULL; /* the second may quote otherwise */
  REQUIRE(!first || (third && strcmp(second, third) == 0));
  free(third);
  free(second);
  free(first);
  free(text);
  return 0;
}
