/* Turns the text of expressions into code. A compiler remembers defined names, and owns the code that it made. */
#pragma once
#include "expression/expression.h"
#include <petscsys.h>

enum { MAX_NESTING = 64 };

typedef struct Compiler Compiler;

PetscErrorCode compiler_create(Compiler **created);
PetscErrorCode compiler_destroy(Compiler *compiler);

/* Both set *mistake to NULL, or to what is wrong with the text; that lasts until the next call. */
PetscErrorCode compiler_define(Compiler *compiler, const char *name, const char *text, const char **mistake);
PetscErrorCode compiler_compile(Compiler *compiler, const char *text, Expression *expression, const char **mistake);

/* In later texts t is a variable, and no longer 0. */
void compiler_allow_time(Compiler *compiler);
/* Writes it into all code so far; copies keep their own. */
void compiler_set_time(Compiler *compiler, double time);

/* Whether any text so far used t. */
bool compiler_saw_time(const Compiler *compiler);
bool compiler_saw_z(const Compiler *compiler);
