/* The problem file and its mesh file, checked as far as that needs no refined mesh. Every rank holds the same problem,
 * and nothing changes it after it has been read. In its expressions t is 0. */
#pragma once
#include "expression/interval.h"
#include "problem/entries/joints.h"
#include "problem/entries/loading.h"
#include "problem/mesh/settings.h"
#include "problem/output/modes.h"
#include "problem/output/settings.h"
#include "problem/run_settings.h"
#include "problem/schema/schema.h"
#include "problem/tables/tables.h"

/* It points into itself, so it must stay where it is. */
typedef struct Problem {
  const char *path;
  Schema schema;
  Document document;  /* with the overrides and the defaults filled in */
  Compiler *compiler; /* owns the expressions' code */
  /* A case has these set before it is interpreted; see ProblemReader. */
  const char *mesh_directory;
  ImportedMesh *earlier_mesh;

  const Equation *whole_equation; /* as the file names it */
  const Equation *equation;       /* the same, or of a coupled one the part that this problem solves */
  /* The second part of a coupled problem, or NULL. It is steady, and borrows all but its entries from this one. */
  const struct Problem *follower;
  int degree, components;
  Tables tables;
  MeshSettings mesh;
  Entries materials, boundaries;
  JointEntries joints;
  const Value *exact_origin; /* NULL without `exact` */
  Expression exact[3];
  bool is_nonlinear;
  Interval data_range; /* about that of its initial, fixed and ambient values */

  AdaptSettings adapt;
  TimeSettings time; /* load steps fill in its grid too */
  LoadSteps loading;
  ModeSettings modes;
  OperatorSettings operator_settings;
  SolverSettings solver;
  HardwareSettings hardware;
  OutputSettings output;
} Problem;

/* Whether t runs: in time, or through load steps. */
static inline bool has_steps(const Problem *problem) { return problem->time.origin || problem->loading.origin; }

typedef struct {
  int count;
  const char **assignments; /* KEY.PATH=VALUE */
} Overrides;

/* Collective. Both borrow the path and the list of equations. */
PetscErrorCode problem_load(const Equations *equations, const char *path, Overrides overrides, Problem *problem);
PetscErrorCode problem_parse(const Equations *equations, const char *path, const char *text, size_t length,
                             Overrides overrides, Problem *problem);
/* The two halves of problem_load. The second reads the mesh, and the device and the equation may be asked for before
 * that. */
PetscErrorCode problem_load_document(const Equations *equations, const char *path, Overrides overrides,
                                     Problem *problem);
PetscErrorCode problem_read_device(const Problem *problem, DeviceChoice *device);
PetscErrorCode problem_read_equation(const Equations *equations, Problem *problem);
PetscErrorCode problem_interpret(const Equations *equations, Problem *problem);
PetscErrorCode problem_destroy(Problem *problem);

/* The refinement level that `refine`, `refine_where` and `adapt` can reach together. */
int deepest_possible_level(const Problem *problem);
