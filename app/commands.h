/* The commands that run under MPI. All of it is collective. */
#pragma once
#include "app/arguments.h"

PetscErrorCode run_solve(const Arguments *arguments, ExitStatus *status);
PetscErrorCode run_check(const Arguments *arguments);
PetscErrorCode run_bench(const Arguments *arguments);
/* These two run on one rank. */
PetscErrorCode run_init(const Arguments *arguments);
PetscErrorCode run_report(const Arguments *arguments);
