/* Turns the text of expressions into code. A compiler remembers defined names, and owns the code that it made. */
#pragma once
#include "operator/expression.h"
#include <petscsys.h>

enum { MAX_NESTING = 64 };

typedef struct Compiler Compiler;

PetscErrorCode compiler_create(Compiler **created);
PetscErrorCode compiler_destroy(Compiler *compiler);

/* Both set *mistake to NULL, or to what is wrong with the text; that lasts until the next call. */
PetscErrorCode compiler_define(Compiler *compiler, const char *name, const char *text, const char **mistake);
PetscErrorCode compiler_compile(Compiler *compiler, const char *text, Expression *expression, const char **mistake);

/* Whether any text so far used t, which is 0. */
bool compiler_saw_time(const Compiler *compiler);
bool compiler_saw_z(const Compiler *compiler);
