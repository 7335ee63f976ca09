/* The command line. */
#pragma once
#include "physics/physics.h"

typedef enum {
  COMMAND_SOLVE,
  COMMAND_CHECK,
  COMMAND_BENCH,
  COMMAND_INIT,
  COMMAND_REPORT,
  COMMAND_HELP,
  COMMAND_VERSION,
  COMMAND_SCHEMA
} Command;
typedef enum { GEOMETRY_STORED, GEOMETRY_TRILINEAR, GEOMETRY_AFFINE } BenchGeometry;

extern const char *const geometry_names[];

typedef struct {
  Command command;
  const char *problem_path; /* or the part of init, or the directory of report */
  Overrides overrides;
  bool json, restart, strict;
  double max_seconds;
  int ranks; /* of check's forecast; 0 for those of this run */

  const Physics *physics; /* of bench and init */

  /* For bench. */
  bool has_bp;
  int bp, dim, degree_count, degrees[4 * MAX_DEGREE];
  double dofs;
  BenchGeometry geometry;
  const char *mesh_path; /* takes the place of the box */

  int petsc_count; /* the program's name and PETSc's options */
  char **petsc_arguments;
  char mistake[256]; /* empty if the line is right */
} Arguments;

/* Needs no MPI. Both lists must be able to hold argc + 1 items. */
void parse_arguments(int argc, char **argv, const char **assignments, char **petsc_arguments, Arguments *arguments);
void print_usage(void);
