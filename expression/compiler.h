/* Turns the text of expressions into code. A compiler remembers defined names, and owns the code that it made. */
#pragma once
#include "expression/name_lookup.h"
#include "expression/table_range.h"
#include <petscsys.h>

typedef struct Compiler Compiler;

PetscErrorCode compiler_create(Compiler **created);
PetscErrorCode compiler_destroy(Compiler *compiler);

/* Both functions set *mistake to NULL, or to a message that says what is wrong with the text. The message is valid
 * until the next call. */
PetscErrorCode compiler_define(Compiler *compiler, const char *name, const char *text, const char **mistake);
PetscErrorCode compiler_compile(Compiler *compiler, const char *text, Expression *expression, const char **mistake);

/* Makes the name a function. The compiler borrows the grid, which is an OP_GRID with its entries. */
PetscErrorCode compiler_define_table(Compiler *compiler, const char *name, const Instruction *grid,
                                     const char **mistake);
/* How far constant arguments have left that table's range. */
TableExcursion compiler_table_excursion(const Compiler *compiler, const char *name);

/* A name is used once a compiled text has needed it, directly or through other names. */
typedef enum { NAME_UNUSED, NAME_USED_BY_UNUSED, NAME_USED } NameUse;
NameUse compiler_use_of(const Compiler *compiler, const char *name);

/* Makes t a variable in the texts that are compiled from now on. Until then t is the constant 0. */
void compiler_allow_time(Compiler *compiler);

/* Makes the name, such as T, the variable of OP_FIELD from now on, unless it is defined. It borrows the name. */
void compiler_allow_field(Compiler *compiler, const char *name);
const char *compiler_field_name(const Compiler *compiler);
/* In all the code so far; see OP_FIELD. */
void compiler_set_typical_field(Compiler *compiler, double value);

/* Gives the constant t another value. */
void compiler_fix_time(Compiler *compiler, double time);
/* For the texts that are compiled from now on. NULL ends it. */
void compiler_set_lookup(Compiler *compiler, NameLookup *look_up, void *context);

/* Whether any text so far used t. */
bool compiler_saw_time(const Compiler *compiler);
bool compiler_saw_z(const Compiler *compiler);
