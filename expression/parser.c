#include "expression/parser.h"
#include <ctype.h>
#include <search.h>
#include <strings.h>

enum { MAX_NAME = 128, NODES_PER_CHARACTER = 3 };

typedef struct {
  Graph *graph;
  const char *next;
  int depth;
} Parser;

typedef struct {
  const char *text;
  Operation operation;
} Spelling;

static const Spelling functions[] = {{"sin", OP_SIN},   {"cos", OP_COS},     {"tan", OP_TAN},     {"asin", OP_ASIN},
                                     {"acos", OP_ACOS}, {"atan", OP_ATAN},   {"sinh", OP_SINH},   {"cosh", OP_COSH},
                                     {"tanh", OP_TANH}, {"exp", OP_EXP},     {"log", OP_LOG},     {"sqrt", OP_SQRT},
                                     {"abs", OP_ABS},   {"floor", OP_FLOOR}, {"atan2", OP_ATAN2}, {"min", OP_MIN},
                                     {"max", OP_MAX},   {"table", OP_BLEND}, {"if", OP_IF},       {0}};
static const Spelling disjunctions[] = {{"||", OP_OR}, {"or", OP_OR}, {0}};
static const Spelling conjunctions[] = {{"&&", OP_AND}, {"and", OP_AND}, {0}};
static const Spelling comparisons[] = {{"<=", OP_LESS_EQUAL},
                                       {">=", OP_GREATER_EQUAL},
                                       {"==", OP_EQUAL},
                                       {"!=", OP_NOT_EQUAL},
                                       {"<", OP_LESS},
                                       {">", OP_GREATER},
                                       {0}};
static const Spelling additions[] = {{"+", OP_ADD}, {"-", OP_SUBTRACT}, {0}};
static const Spelling multiplications[] = {{"*", OP_MULTIPLY}, {"/", OP_DIVIDE}, {0}};

int compare_definitions(const void *a, const void *b) {
  return strcmp(((const Definition *)a)->name, ((const Definition *)b)->name);
}

size_t name_length(const char *text) {
  size_t length = 0;
  if (isdigit((unsigned char)*text)) return 0;
  while (isalnum((unsigned char)text[length]) || text[length] == '_') length++;
  return length;
}

static bool failed(const Parser *parser) { return parser->graph->mistake[0] != '\0'; }

/* Records the first mistake and skips to the end of the text, so that all callers return. Node 0 stands for the
 * missing result. */
__attribute__((format(printf, 2, 3))) static int32_t fail(Parser *parser, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (!failed(parser)) vsnprintf(parser->graph->mistake, sizeof parser->graph->mistake, format, arguments);
  va_end(arguments);
  parser->next = "";
  return 0;
}

static int32_t add_node(Parser *parser, GraphNode node) {
  if (failed(parser)) return 0;
  assert(parser->graph->count < parser->graph->capacity);
  parser->graph->nodes[parser->graph->count] = node;
  return (int32_t)parser->graph->count++;
}

static int32_t constant(Parser *parser, double value) { return add_node(parser, (GraphNode){.constant = value}); }
static bool is_constant(const Parser *parser, int32_t node) {
  return parser->graph->nodes[node].operation == OP_CONSTANT;
}
static double value_of(const Parser *parser, int32_t node) { return parser->graph->nodes[node].constant; }

static int32_t apply(Parser *parser, Operation operation, int32_t a, int32_t b, int32_t c) {
  if (operand_count(operation) > 0 && is_constant(parser, a) && is_constant(parser, b) && is_constant(parser, c))
    return constant(parser, operation_value(operation, value_of(parser, a), value_of(parser, b), value_of(parser, c),
                                            (double[3]){0}));
  if (operation == OP_POWER && is_constant(parser, b) && value_of(parser, b) == 2)
    return apply(parser, OP_MULTIPLY, a, a, 0);
  return add_node(parser, (GraphNode){operation, {a, b, c}, 0, NULL});
}

static void skip_spaces(Parser *parser) {
  while (isspace((unsigned char)*parser->next)) parser->next++;
}

static bool accept(Parser *parser, const char *token) {
  skip_spaces(parser);
  const size_t length = strlen(token);
  if (strncasecmp(parser->next, token, length) != 0) return false;
  if (name_length(token) && name_length(parser->next) != length) return false;
  parser->next += length;
  return true;
}

static const Spelling *accept_any(Parser *parser, const Spelling *choices) {
  for (; choices->text; choices++)
    if (accept(parser, choices->text)) return choices;
  return NULL;
}

static int32_t unexpected(Parser *parser, const char *expected) {
  const char *rest = parser->next;
  if (!*rest) return fail(parser, "%s is missing at the end", expected);
  const char *hint = *rest == '=' ? " (equality is ==)" : *rest == ',' ? " (the decimal mark is a point)" : "";
  return fail(parser, "expected %s before \"%.20s\"%s", expected, rest, hint);
}

static int32_t nested(Parser *parser, int32_t (*parse)(Parser *)) {
  if (parser->depth >= MAX_NESTING) return fail(parser, "the nesting is deeper than the limit of %d", MAX_NESTING);
  parser->depth++;
  const int32_t node = parse(parser);
  parser->depth--;
  return node;
}

static int32_t disjunction(Parser *parser);
static int32_t signed_power(Parser *parser);

static int32_t further_argument(Parser *parser, const char *function) {
  if (accept(parser, ",")) return nested(parser, disjunction);
  if (*parser->next == ')') return fail(parser, "%s has too few arguments", function);
  return unexpected(parser, "\",\"");
}

static bool has_further_argument(Parser *parser) {
  skip_spaces(parser);
  return *parser->next == ',';
}

/* Each row blends the result so far toward its value, so a table of any length needs few registers. If all values are
 * constants, that chain only holds the rows for a search. */
static int32_t table_rows(Parser *parser, int32_t argument) {
  int32_t previous = 0, result = 0;
  int32_t rows = 0;
  bool first = true, has_constants = true;
  do {
    const int32_t knot = further_argument(parser, "table"), value = further_argument(parser, "table");
    if (!is_constant(parser, knot) || !(first || value_of(parser, knot) > value_of(parser, previous)))
      return fail(parser, "the points of a table must be constants in increasing order");
    result = first ? value : apply(parser, OP_BLEND, result, value, apply(parser, OP_RAMP, argument, previous, knot));
    previous = knot;
    first = false;
    has_constants &=
        is_constant(parser, value) && isfinite(value_of(parser, value)) && isfinite(value_of(parser, knot));
    rows++;
  } while (has_further_argument(parser));
  if (!has_constants || is_constant(parser, result)) return result;
  return add_node(parser, (GraphNode){OP_TABLE, {argument, result}, rows, NULL});
}

static int32_t call(Parser *parser, const Spelling *function) {
  if (!accept(parser, "(")) return fail(parser, "%s needs its arguments in parentheses", function->text);
  const Operation operation = function->operation;
  int32_t in[3] = {nested(parser, disjunction)}, result;
  if (operation == OP_BLEND) {
    result = table_rows(parser, in[0]);
  } else {
    for (int k = 1; k < operand_count(operation); k++) in[k] = further_argument(parser, function->text);
    result = apply(parser, operation, in[0], in[1], in[2]);
  }
  while (has_further_argument(parser)) {
    if (operation != OP_MIN && operation != OP_MAX) return fail(parser, "%s has too many arguments", function->text);
    result = apply(parser, operation, result, further_argument(parser, function->text), 0);
  }
  return accept(parser, ")") ? result : unexpected(parser, "\")\"");
}

static int32_t call_table(Parser *parser, Definition *table) {
  const Instruction *grid = table->grid;
  const int variables = grid_variables(grid);
  int32_t in[3] = {0};
  int count = 0;
  if (!accept(parser, "(")) return fail(parser, "the table %s needs its arguments in parentheses", table->name);
  do {
    const int32_t argument = nested(parser, disjunction);
    if (count < variables) in[count] = argument;
    count++;
  } while (accept(parser, ","));
  if (count != variables)
    return fail(parser, "the table %s has %d columns, so it takes %d argument%s", table->name, variables + 1, variables,
                variables == 1 ? "" : "s");
  if (!accept(parser, ")")) return unexpected(parser, "\")\"");
  if (!is_constant(parser, in[0]) || !is_constant(parser, in[1]) || !is_constant(parser, in[2]))
    return add_node(parser, (GraphNode){OP_GRID, {in[0], in[1], in[2]}, grid->constant, grid});
  for (int axis = 0; axis < variables; axis++)
    note_table_argument(grid, axis, value_of(parser, in[axis]), &table->excursion);
  return constant(parser,
                  grid_value(grid, value_of(parser, in[0]), value_of(parser, in[1]), value_of(parser, in[2])).value);
}

static int32_t named(Parser *parser) {
  char name[MAX_NAME + 1];
  const size_t length = name_length(parser->next);
  if (length > MAX_NAME) return fail(parser, "a name is longer than %d characters", MAX_NAME);
  memcpy(name, parser->next, length);
  name[length] = '\0';
  Definition *const *found = tfind(&(Definition){.name = name}, &parser->graph->definitions, compare_definitions);
  double value = 0;
  const size_t known = parser->graph->look_up && (!found || parser->next[length] == '.')
                           ? parser->graph->look_up(parser->graph->lookup_context, parser->next, &value)
                           : 0;
  parser->next += known;
  if (known) return constant(parser, value);
  if (found) {
    (*found)->is_mentioned = true;
    parser->graph->mentions[parser->graph->mention_count++] = *found;
    parser->next += length;
    if ((*found)->grid) return call_table(parser, *found);
    return accept(parser, "(") ? fail(parser, "%s is a defined value, not a function", name) : (*found)->node;
  }
  /* These are variables only in lower case, because T or X may well be a name that the user forgot to define. */
  if (length == 1 && strchr("xyzt", name[0])) {
    parser->next++;
    parser->graph->saw_time |= name[0] == 't';
    parser->graph->saw_z |= name[0] == 'z';
    if (name[0] == 't')
      return parser->graph->has_time ? apply(parser, OP_TIME, 0, 0, 0) : constant(parser, parser->graph->time);
    return apply(parser, OP_X + (name[0] - 'x'), 0, 0, 0);
  }
  if (parser->graph->field_name && strcmp(name, parser->graph->field_name) == 0)
    return parser->next += length, apply(parser, OP_FIELD, 0, 0, 0);
  if (accept(parser, "pi")) return constant(parser, M_PI);
  if (accept(parser, "true")) return constant(parser, 1);
  if (accept(parser, "false")) return constant(parser, 0);
  const Spelling *function = accept_any(parser, functions);
  if (function) return call(parser, function);
  const bool capital = length == 1 && strchr("XYZT", name[0]);
  return fail(parser, "unknown name \"%s\"%s", name, capital ? " (x, y, z and t are lower case)" : "");
}

static int32_t primary(Parser *parser) {
  if (accept(parser, "(")) {
    const int32_t node = nested(parser, disjunction);
    return accept(parser, ")") ? node : unexpected(parser, "\")\"");
  }
  if (name_length(parser->next)) return named(parser);
  const char *start = parser->next;
  if (!isdigit((unsigned char)start[*start == '.'])) return unexpected(parser, "a value");
  if (start[0] == '0' && tolower((unsigned char)start[1]) == 'x') return fail(parser, "numbers are decimal");
  char *end;
  const double value = strtod(start, &end);
  parser->next = end;
  return isfinite(value) ? constant(parser, value) : fail(parser, "the number %.20s is too large", start);
}

static int32_t signed_power(Parser *parser) {
  if (accept(parser, "-")) return apply(parser, OP_NEGATE, nested(parser, signed_power), 0, 0);
  if (accept(parser, "+")) return nested(parser, signed_power);
  const int32_t base = primary(parser);
  if (!accept(parser, "^") && !accept(parser, "**")) return base;
  return apply(parser, OP_POWER, base, nested(parser, signed_power), 0);
}

static int32_t chain(Parser *parser, const Spelling *operators, int32_t (*operand)(Parser *)) {
  int32_t left = operand(parser);
  for (const Spelling *found; (found = accept_any(parser, operators));)
    left = apply(parser, found->operation, left, operand(parser), 0);
  return left;
}

static int32_t product(Parser *parser) { return chain(parser, multiplications, signed_power); }
static int32_t sum(Parser *parser) { return chain(parser, additions, product); }

static Operation mirrored(Operation comparison) {
  if (comparison == OP_EQUAL || comparison == OP_NOT_EQUAL) return comparison;
  return comparison < OP_GREATER ? comparison + (OP_GREATER - OP_LESS) : comparison - (OP_GREATER - OP_LESS);
}

static int32_t comparison(Parser *parser) {
  const int32_t left = sum(parser);
  const Spelling *found = accept_any(parser, comparisons);
  if (!found) return left;
  const int32_t right = sum(parser);
  if (accept_any(parser, comparisons)) return fail(parser, "comparisons do not chain; write a < b and b < c");
  /* A constant goes on the right, where equal_to_rounding expects a zero. */
  if (is_constant(parser, left)) return apply(parser, mirrored(found->operation), right, left, 0);
  return apply(parser, found->operation, left, right, 0);
}

static int32_t negation(Parser *parser) {
  if (accept(parser, "not") || accept(parser, "!")) return apply(parser, OP_NOT, nested(parser, negation), 0, 0);
  return comparison(parser);
}

static int32_t conjunction(Parser *parser) { return chain(parser, conjunctions, negation); }
static int32_t disjunction(Parser *parser) { return chain(parser, disjunctions, conjunction); }

PetscErrorCode parse_expression(Graph *graph, const char *text, int32_t *root) {
  PetscFunctionBeginUser;
  const size_t needed = graph->count + NODES_PER_CHARACTER * strlen(text) + 2;
  if (needed > graph->capacity) {
    graph->capacity = 2 * needed;
    PetscCall(PetscRealloc(graph->capacity * sizeof(GraphNode), &graph->nodes));
  }
  const size_t most_mentions = 2 * (graph->mention_count + strlen(text) + 1);
  if (most_mentions > graph->mention_capacity) {
    graph->mention_capacity = 2 * most_mentions;
    PetscCall(PetscRealloc(graph->mention_capacity * sizeof(Definition *), &graph->mentions));
  }
  Parser parser = {.graph = graph, .next = text};
  graph->mistake[0] = '\0';
  if (graph->count == 0) constant(&parser, 0); /* node 0 also stands for the operands that an operation lacks */
  *root = disjunction(&parser);
  skip_spaces(&parser);
  if (*parser.next == ')') fail(&parser, "a \")\" has no \"(\"");
  if (*parser.next) unexpected(&parser, "an operator");
  PetscFunctionReturn(PETSC_SUCCESS);
}
