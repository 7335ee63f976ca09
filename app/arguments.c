#include "app/arguments.h"
#include "physics/catalog.h"
#include "problem/spelling.h"
#include <ctype.h>
#include <strings.h>

const char *const geometry_names[] = {"stored", "trilinear", "affine"};
static const char *const command_names[] = {"solve", "check", "bench", "init", "report"};

static Label equation_names(const char *separator) {
  Label names = {""};
  const Equations *equations = all_equations();
  for (int e = 0, length = 0; e < equations->count; e++)
    length += snprintf(names.text + length, sizeof names.text - (size_t)length, "%s%s", e ? separator : "",
                       equations->list[e]->name);
  return names;
}

void print_usage(void) {
  printf("Tessera: a matrix-free, high-order finite element solver for GPUs and clusters.\n"
         "\n"
         "  tessera init PART [--equation %s]\n"
         "      Prints a problem file for a CAD file or a mesh, with a list of its groups.\n"
         "  mpirun -n N tessera solve PROBLEM.yaml [--set KEY.PATH=VALUE]... [--restart] [--max-seconds S] [--strict] "
         "[PETSc "
         "options]\n"
         "      Solves the problem, and writes summary.json, problem.yaml and solution.vtu.\n"
         "      --restart goes on from the last checkpoint; --max-seconds and SIGUSR1 stop with one.\n"
         "  tessera check PROBLEM.yaml [--set KEY.PATH=VALUE]... [--ranks N] [--json] [--strict]\n"
         "      Checks the problem without a GPU, lists its groups, and forecasts its memory.\n"
         "  tessera report DIRECTORY | PROBLEM.yaml [--set KEY.PATH=VALUE]...\n"
         "      Writes report.html, with a run's results, or with a problem's geometry and groups.\n"
         "  tessera bench [--bp 1|3|5] [--degree P[,P...]] [--dofs N] [--geometry stored|trilinear|affine]\n"
         "                [--equation %s] [--dim 2|3] [--mesh FILE] [--set KEY.PATH=VALUE]... [--json]\n"
         "      Times the operator that solve uses.\n"
         "  tessera --help | --version | --schema\n"
         "      --schema prints a JSON Schema of the problem file, for editors.\n"
         "\n"
         "--set takes a YAML value; null removes the key.\n"
         "Exit status: 0 solved, 1 failed on its way, 2 bad input, 3 not converged, 4 stopped early,\n"
         "5 a warning under --strict.\n",
         equation_names("|").text, equation_names("|").text);
}

__attribute__((format(printf, 2, 3))) static void complain(Arguments *arguments, const char *format, ...) {
  va_list values;
  va_start(values, format);
  if (!*arguments->mistake) vsnprintf(arguments->mistake, sizeof arguments->mistake, format, values);
  va_end(values);
}

static int position_in(const char *const *names, int count, const char *word) {
  for (int i = 0; i < count; i++)
    if (strcasecmp(names[i], word) == 0) return i;
  return -1;
}

/* Reads up to the end of the text or one of `stops`, and moves *text there. */
static double whole_number(Arguments *arguments, const char *option, const char **text, const char *stops,
                           double lowest, double highest) {
  char *end;
  const double number = strtod(*text, &end);
  const bool good =
      end > *text && strchr(stops, *end) && number >= lowest && number <= highest && number == floor(number);
  if (!good)
    complain(arguments, "%s takes a whole number from %g to %g, not \"%.40s\"", option, lowest, highest, *text);
  *text = good ? end : "";
  return good ? number : lowest;
}

typedef enum {
  SET,
  RANKS,
  BP,
  DEGREE,
  DOFS,
  GEOMETRY,
  DIM,
  MESH,
  EQUATION,
  MAX_SECONDS,
  RESTART,
  JSON,
  STRICT,
  OPTION_COUNT
} Option;
static const char *const option_names[OPTION_COUNT] = {
    "--set",  "--ranks",    "--bp",          "--degree",  "--dofs", "--geometry", "--dim",
    "--mesh", "--equation", "--max-seconds", "--restart", "--json", "--strict"};

static bool belongs_to(Option option, Command command) {
  if (command == COMMAND_INIT) return option == EQUATION;
  if (option == SET || command == COMMAND_REPORT) return option == SET;
  if (option == MAX_SECONDS || option == RESTART) return command == COMMAND_SOLVE;
  if (option == STRICT) return command != COMMAND_BENCH;
  if (option == JSON) return command != COMMAND_SOLVE;
  return command == (option == RANKS ? COMMAND_CHECK : COMMAND_BENCH);
}

static void take_equation(Arguments *arguments, const char *name) {
  const Equations *equations = all_equations();
  for (int e = 0; e < equations->count; e++) {
    if (strcasecmp(name, equations->list[e]->name) != 0) continue;
    arguments->physics = physics_of(equations->list[e]);
    return;
  }
  complain(arguments, "--equation takes %.100s, not \"%.40s\"", equation_names(" or ").text, name);
}

static void take_value(Arguments *arguments, Option option, const char *value) {
  const char *name = option_names[option];
  switch (option) {
  case SET: arguments->overrides.assignments[arguments->overrides.count++] = value; break;
  case RANKS: arguments->ranks = (int)whole_number(arguments, name, &value, "", 1, 1e8); break;
  case DOFS: arguments->dofs = whole_number(arguments, name, &value, "", 1, 1e15); break;
  case MESH: arguments->mesh_path = value; break;
  case DIM: arguments->dim = (int)whole_number(arguments, name, &value, "", 2, 3); break;
  case BP:
    if (strlen(value) != 1 || !strchr("135", *value)) complain(arguments, "--bp takes 1, 3 or 5, not \"%.40s\"", value);
    arguments->bp = *value - '0';
    arguments->has_bp = true;
    break;
  case MAX_SECONDS: {
    char *end;
    arguments->max_seconds = strtod(value, &end);
    if (end == value || *end || !(arguments->max_seconds >= 0))
      complain(arguments, "--max-seconds takes a number of seconds, not \"%.40s\"", value);
    break;
  }
  case EQUATION: take_equation(arguments, value); break;
  case GEOMETRY: {
    const int geometry = position_in(geometry_names, 3, value);
    if (geometry < 0)
      complain(arguments, "--geometry takes stored, trilinear or affine, not \"%.40s\"", value);
    else
      arguments->geometry = (BenchGeometry)geometry;
    break;
  }
  default:
    arguments->degree_count = 0;
    do arguments->degrees[arguments->degree_count++] = (int)whole_number(arguments, name, &value, ",", 1, MAX_DEGREE);
    while (*value++ == ',' && arguments->degree_count < (int)PETSC_STATIC_ARRAY_LENGTH(arguments->degrees));
  }
}

/* Returns how many words after this one it used. */
static int take_option(Arguments *arguments, const char *word, const char *next) {
  char name[32];
  const size_t length = strcspn(word, "=");
  snprintf(name, sizeof name, "%.*s", (int)length, word);
  const int option = position_in(option_names, OPTION_COUNT, name);
  if (option < 0 || !belongs_to((Option)option, arguments->command)) {
    const char *offered[OPTION_COUNT];
    int count = 0;
    for (Option other = 0; other < OPTION_COUNT; other++)
      if (belongs_to(other, arguments->command)) offered[count++] = option_names[other];
    complain(arguments, "%s has no option %s%.60s", command_names[arguments->command], name,
             option < 0 ? suggestion(name, offered, count).text : "");
    return 0;
  }
  arguments->json |= option == JSON;
  arguments->strict |= option == STRICT;
  arguments->restart |= option == RESTART;
  if (option >= RESTART && word[length]) complain(arguments, "%s takes no value", name);
  if (option >= RESTART) return 0;
  const char *value = word[length] ? word + length + 1 : next;
  if (value)
    take_value(arguments, (Option)option, value);
  else
    complain(arguments, "%s needs a value", name);
  return value && !word[length];
}

static bool is_petsc_option(const char *word) { return word[0] == '-' && isalpha((unsigned char)word[1]); }

static bool is_problem_file(const char *word) {
  const char *dot = strrchr(word, '.');
  return dot && position_in((const char *const[]){".yaml", ".yml", ".json"}, 3, dot) >= 0;
}

void parse_arguments(int argc, char **argv, const char **assignments, char **petsc_arguments, Arguments *arguments) {
  *arguments = (Arguments){.overrides.assignments = assignments,
                           .max_seconds = INFINITY,
                           .physics = physics_of(all_equations()->list[0]),
                           .bp = 3,
                           .dim = 3,
                           .degree_count = 1,
                           .degrees = {4},
                           .dofs = 1e6,
                           .petsc_count = 1,
                           .petsc_arguments = petsc_arguments};
  petsc_arguments[0] = argv[0];
  for (int i = 1; i < argc; i++) {
    if (!strcmp(argv[i], "--help") || !strcmp(argv[i], "-h") || (i == 1 && !strcmp(argv[i], "help")))
      arguments->command = COMMAND_HELP;
    if (!strcmp(argv[i], "--version")) arguments->command = COMMAND_VERSION;
    if (!strcmp(argv[i], "--schema")) arguments->command = COMMAND_SCHEMA;
    if (arguments->command >= COMMAND_HELP) return;
  }
  const int command = argc > 1 ? position_in(command_names, COMMAND_HELP, argv[1]) : -1;
  if (command < 0) {
    complain(arguments, "the first argument must be solve, check or bench, or else init or report%.60s",
             argc > 1 ? suggestion(argv[1], command_names, COMMAND_HELP).text : "");
    return;
  }
  arguments->command = (Command)command;
  for (int i = 2; i < argc; i++) {
    const bool wants_file = command != COMMAND_BENCH && !arguments->problem_path;
    const bool petsc_value = is_petsc_option(argv[i - 1]) && !(wants_file && is_problem_file(argv[i]));
    if (strncmp(argv[i], "--", 2) == 0)
      i += take_option(arguments, argv[i], argv[i + 1]);
    else if (is_petsc_option(argv[i]) || petsc_value)
      petsc_arguments[arguments->petsc_count++] = argv[i];
    else if (wants_file)
      arguments->problem_path = argv[i];
    else
      complain(arguments, "unexpected argument \"%.80s\"", argv[i]);
  }
  if (command == COMMAND_BENCH && !arguments->physics->benchmark)
    complain(arguments, "%s has no operator of its own to time", arguments->physics->equation->name);
  else if (arguments->has_bp && !arguments->physics->benchmark(arguments->bp, arguments->dim).bake_off_problem)
    complain(arguments, "--equation %s takes the place of --bp", arguments->physics->equation->name);
  if (command != COMMAND_BENCH && !arguments->problem_path)
    complain(arguments, "%s needs %s", argv[1],
             command == COMMAND_INIT     ? "a CAD file or a mesh"
             : command == COMMAND_REPORT ? "a run's directory or a problem file"
                                         : "a problem file");
}
