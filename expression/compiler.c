#include "expression/compiler.h"
#include "expression/parser.h"
#include <search.h>
#include <strings.h>

/* The code of a defined name is repeated in each expression that uses it, so a short file could otherwise ask for a
 * huge amount. */
enum { MAX_TOTAL_INSTRUCTIONS = 4 << 20 };

typedef struct Program {
  struct Program *next;
  int32_t length;
  Instruction code[];
} Program;

struct Compiler {
  Graph graph;
  Program *programs;
  size_t total_instructions;
};

typedef struct {
  int32_t last_use; /* 0: the root does not need this node */
  uint8_t held_in;
} Usage;

PetscErrorCode compiler_create(Compiler **created) { return PetscNew(created); }

PetscErrorCode compiler_destroy(Compiler *compiler) {
  PetscFunctionBeginUser;
  if (!compiler) PetscFunctionReturn(PETSC_SUCCESS);
  while (compiler->programs) {
    Program *program = compiler->programs;
    compiler->programs = program->next;
    PetscCall(PetscFree(program));
  }
  tdestroy(compiler->graph.definitions, free);
  PetscCall(PetscFree(compiler->graph.nodes));
  PetscCall(PetscFree(compiler->graph.mentions));
  PetscCall(PetscFree(compiler));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void compiler_allow_time(Compiler *compiler) { compiler->graph.has_time = true; }

void compiler_allow_field(Compiler *compiler, const char *name) { compiler->graph.field_name = name; }

const char *compiler_field_name(const Compiler *compiler) { return compiler->graph.field_name; }

void compiler_set_typical_field(Compiler *compiler, double value) {
  for (Program *program = compiler->programs; program; program = program->next)
    for (Instruction *step = program->code; step < program->code + program->length; step++)
      if (step->operation == OP_FIELD) step->constant = value;
}

void compiler_fix_time(Compiler *compiler, double time) { compiler->graph.time = time; }

void compiler_set_lookup(Compiler *compiler, NameLookup *look_up, void *context) {
  compiler->graph.look_up = look_up;
  compiler->graph.lookup_context = context;
}

bool compiler_saw_time(const Compiler *compiler) { return compiler->graph.saw_time; }
bool compiler_saw_z(const Compiler *compiler) { return compiler->graph.saw_z; }

static const char *mistake_in_name(const char *name) {
  if (!*name || name_length(name) != strlen(name))
    return "a name is made of letters, digits and _, and does not begin with a digit";
  if (strlen(name) == 1 && strchr("xyzt", name[0])) return "x, y, z and t cannot be redefined";
  if (!strcasecmp(name, "and") || !strcasecmp(name, "or") || !strcasecmp(name, "not"))
    return "and, or and not cannot be redefined";
  return NULL;
}

static PetscErrorCode add_definition(Compiler *compiler, Definition contents, const char **mistake) {
  PetscFunctionBeginUser;
  const size_t name_bytes = strlen(contents.name) + 1;
  Definition *definition = malloc(sizeof *definition + name_bytes);
  PetscCheck(definition, PETSC_COMM_SELF, PETSC_ERR_MEM, "out of memory");
  *definition = contents;
  definition->name = memcpy(definition + 1, contents.name, name_bytes);
  Definition *const *stored = tsearch(definition, &compiler->graph.definitions, compare_definitions);
  if (!stored || *stored != definition) {
    free(definition);
    *mistake = "the name is defined twice";
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode compiler_define(Compiler *compiler, const char *name, const char *text, const char **mistake) {
  PetscFunctionBeginUser;
  *mistake = mistake_in_name(name);
  if (*mistake) PetscFunctionReturn(PETSC_SUCCESS);
  Definition definition = {.name = name, .first_mention = compiler->graph.mention_count};
  PetscCall(parse_expression(&compiler->graph, text, &definition.node));
  definition.end_mention = compiler->graph.mention_count;
  if (compiler->graph.mistake[0]) *mistake = compiler->graph.mistake;
  if (!*mistake) PetscCall(add_definition(compiler, definition, mistake));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode compiler_define_table(Compiler *compiler, const char *name, const Instruction *grid,
                                     const char **mistake) {
  *mistake = mistake_in_name(name);
  return *mistake ? PETSC_SUCCESS : add_definition(compiler, (Definition){.name = name, .grid = grid}, mistake);
}

TableExcursion compiler_table_excursion(const Compiler *compiler, const char *name) {
  Definition *const *found = tfind(&(Definition){.name = name}, &compiler->graph.definitions, compare_definitions);
  return found ? (*found)->excursion : (TableExcursion){0};
}

NameUse compiler_use_of(const Compiler *compiler, const char *name) {
  Definition *const *found = tfind(&(Definition){.name = name}, &compiler->graph.definitions, compare_definitions);
  return !found || !(*found)->is_mentioned ? NAME_UNUSED : (*found)->is_used ? NAME_USED : NAME_USED_BY_UNUSED;
}

/* Marks the names that were mentioned from `first` on, and those that they need, and drops those mentions. */
static void mark_used(Graph *graph, size_t first) {
  while (graph->mention_count > first) {
    Definition *definition = graph->mentions[--graph->mention_count];
    if (definition->is_used) continue;
    definition->is_used = true;
    for (size_t m = definition->first_mention; m < definition->end_mention; m++)
      graph->mentions[graph->mention_count++] = graph->mentions[m];
  }
}

/* Returns the number of instructions that the root needs. */
static int64_t mark_needed(const Graph *graph, int32_t root, Usage *usage) {
  int64_t count = 0;
  usage[root].last_use = INT32_MAX;
  for (int32_t n = root; n > 0; n--) {
    if (!usage[n].last_use) continue;
    count += 1 + entry_count(graph->nodes[n].operation, graph->nodes[n].constant);
    for (int k = 0; k < operand_count(graph->nodes[n].operation); k++)
      if (!usage[graph->nodes[n].operands[k]].last_use) usage[graph->nodes[n].operands[k]].last_use = n;
  }
  return count;
}

/* Each blend has the rows before it, its own value, and the ramp from the point before to its own. */
static void emit_rows(const Graph *graph, const GraphNode *blend, Instruction *table) {
  Instruction *entry = table + (next_instruction(table) - table);
  for (const GraphNode *nodes = graph->nodes, *ramp; entry > table + 1; blend = &nodes[blend->operands[0]]) {
    ramp = &nodes[blend->operands[2]];
    const int32_t sources[4] = {blend->operands[1], ramp->operands[2], blend->operands[0], ramp->operands[1]};
    for (int k = 0, count = entry == table + 5 ? 4 : 2; k < count; k++)
      *--entry = (Instruction){OP_ENTRY, table->result, {0}, nodes[sources[k]].constant};
  }
}

/* Writes the code of the needed nodes, and assigns their registers. Returns false if the registers run out. */
static bool emit(const Graph *graph, int32_t root, Usage *usage, Instruction *code) {
  bool taken[MAX_REGISTERS] = {true};
  for (int32_t n = 1; n <= root; n++) {
    if (!usage[n].last_use) continue;
    const GraphNode *node = &graph->nodes[n];
    Instruction step = {.operation = (uint8_t)node->operation, .result = 1, .constant = node->constant};
    for (int k = 0; k < operand_count(node->operation); k++) {
      const Usage *operand = &usage[node->operands[k]];
      step.operands[k] = operand->held_in;
      if (operand->last_use == n) taken[operand->held_in] = false;
    }
    while (step.result < MAX_REGISTERS && taken[step.result]) step.result++;
    if (step.result == MAX_REGISTERS) return false;
    taken[step.result] = true;
    usage[n].held_in = step.result;
    *code = step;
    if (node->operation == OP_TABLE) emit_rows(graph, &graph->nodes[node->operands[1]], code);
    for (int32_t k = 1; node->grid && k <= (int32_t)node->constant; k++)
      code[k] = (Instruction){OP_ENTRY, step.result, {0}, node->grid[k].constant};
    code += next_instruction(code) - code;
  }
  return true;
}

/* Returns a mistake, or NULL. */
static const char *note_field(Expression *expression) {
  expression->uses_field = expression_uses(expression, OP_FIELD);
  FOR_EACH_INSTRUCTION (step, expression)
    if (expression->uses_field && step->result >= MAX_REGISTERS_WITH_FIELD)
      return "with T or plastic_strain, it may hold at most 39 values at once; add up defined names step by step";
  return NULL;
}

static PetscErrorCode generate(Compiler *compiler, int32_t root, Expression *expression, const char **mistake) {
  PetscFunctionBeginUser;
  Usage *usage;
  PetscCall(PetscCalloc1(root + 1, &usage));
  const int64_t length = mark_needed(&compiler->graph, root, usage);
  compiler->total_instructions += (size_t)length;
  if (compiler->total_instructions > MAX_TOTAL_INSTRUCTIONS) {
    *mistake = "with their names written out, the expressions exceed the limit of 4 million operations";
  } else {
    Program *program;
    PetscCall(PetscMalloc(sizeof *program + (size_t)length * sizeof(Instruction), &program));
    program->next = compiler->programs;
    program->length = (int32_t)length;
    compiler->programs = program;
    *expression = (Expression){.code = program->code, .length = program->length};
    if (emit(&compiler->graph, root, usage, program->code))
      *mistake = note_field(expression);
    else
      program->length = 0,
      *mistake = "it needs more than the limit of 159 values at once; add up defined names step by step";
  }
  PetscCall(PetscFree(usage));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode compiler_compile(Compiler *compiler, const char *text, Expression *expression, const char **mistake) {
  PetscFunctionBeginUser;
  Graph *graph = &compiler->graph;
  const size_t defined_nodes = graph->count, defined_mentions = graph->mention_count;
  int32_t root;
  PetscCall(parse_expression(graph, text, &root));
  mark_used(graph, defined_mentions);
  *mistake = graph->mistake[0] ? graph->mistake : NULL;
  *expression = (Expression){.constant = graph->nodes[root].constant};
  if (!*mistake && graph->nodes[root].operation != OP_CONSTANT)
    PetscCall(generate(compiler, root, expression, mistake));
  graph->count = defined_nodes;
  PetscFunctionReturn(PETSC_SUCCESS);
}
