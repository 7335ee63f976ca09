/* The section `tables`: CSV files, as functions for the expressions. */
#pragma once
#include "problem/reader.h"

enum { MOST_TABLES = 100 };

typedef struct {
  const Value *origin;     /* its key is the table's name */
  const Instruction *grid; /* an OP_GRID with its entries */
} FileTable;

typedef struct {
  int count;
  FileTable *list;
  uint32_t checksum; /* of all their numbers; 0 without any */
} Tables;

/* Collective. */
PetscErrorCode read_tables(const ProblemReader *reader, Tables *tables);
PetscErrorCode define_tables(const Tables *tables, Compiler *compiler);
/* `where` completes the sentence "... is read at 5". */
void warn_of_left_table(const FileTable *table, int axis, double at, const char *where);
