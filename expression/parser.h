/* Parses expressions into one graph, in which a defined name is a shared node. Private to the compiler. */
#pragma once
#include "expression/name_lookup.h"
#include "expression/table_range.h"
#include <petscsys.h>

/* Operands come before the nodes that use them. A table also names the last blend of its rows, as a second operand. */
typedef struct {
  Operation operation;
  int32_t operands[3];
  double constant;
  const Instruction *grid; /* of OP_GRID */
} GraphNode;

typedef struct {
  const char *name;
  int32_t node;
  size_t first_mention, end_mention; /* the names in its text, as a stretch of the graph's mentions */
  bool is_mentioned, is_used;
  const Instruction *grid;  /* NULL unless the name is a table */
  TableExcursion excursion; /* by a constant argument */
} Definition;

typedef struct {
  GraphNode *nodes;
  size_t count, capacity;
  void *definitions;     /* a tsearch tree of Definition */
  Definition **mentions; /* each defined name that was read; the array can hold twice as many */
  size_t mention_count, mention_capacity;
  bool has_time; /* otherwise t is the constant `time` */
  double time;
  const char *field_name; /* of the variable for OP_FIELD; NULL if there is none */
  NameLookup *look_up;    /* may be NULL */
  void *lookup_context;
  bool saw_time, saw_z;
  char mistake[256]; /* empty if the last text was right */
} Graph;

int compare_definitions(const void *a, const void *b);

PetscErrorCode parse_expression(Graph *graph, const char *text, int32_t *root);
