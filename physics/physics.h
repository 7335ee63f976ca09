/* All that differs between the equations. Nothing outside physics/ asks which one it is solving. */
#pragma once
#include "model/recovery/recovery.h"
#include "operator/sampling.h"

/* A steady operator may be blind to some fields: uniform ones, or rigid motions. All of it is collective. */
typedef struct {
  /* Refuses a model that has no solution, or no unique one. It may correct the load, which is on the model's device,
   * and then adds what it took away to `removed`. If it sets *state, the other two get it, and the last frees it. */
  PetscErrorCode (*prepare)(const Model *model, GhostedVector *load, double removed[3], void **state);
  /* After the solve: picks one solution where there are many. */
  PetscErrorCode (*conclude)(void *state, Solution *solution);
  PetscErrorCode (*destroy)(void *state);
} NullSpace;

enum { MAX_FIELD_ARRAYS = 4, MAX_FIELD_VALUES = 16 };

/* The point data of the field file. */
typedef struct {
  int count;
  struct {
    const char *name;
    int components;
  } arrays[MAX_FIELD_ARRAYS];
  const char *scalars, *vectors; /* the arrays that a viewer shows first */
  /* Fills in the components of all arrays at one point, one array after the other. */
  void (*evaluate)(const double value[3], const double flux[3][3], double values[MAX_FIELD_VALUES]);
} FieldArrays;

/* A problem for `tessera bench`. */
typedef struct {
  char title[16];
  int bake_off_problem; /* its number among CEED's, or 0 */
  const char *quadrature;
  const char *settings; /* its keys besides the mesh, the degree and the quadrature, as YAML */
  bool is_mass_only;    /* the operator has no stiffness, which no problem file can ask for */
} Benchmark;

typedef struct {
  const Equation *equation; /* its keys, and how they become the terms of its operator and its load */
  NullSpace null_space;
  Quantities quantities;
  FieldArrays field;
  /* Warns of defaults that are unlikely to be meant. The material `default` may serve only for others to inherit from,
   * and then has no cells. May be NULL. */
  void (*warn_of_defaults)(const Problem *problem, bool default_has_cells);
  /* Collective. Recovers the fluxes, adds what follows from them to a whole summary, and warns if the mesh is too
   * coarse for the solution. The visitor, which may be NULL, is shown the fluxes last. */
  PetscErrorCode (*assess)(const Solution *solution, const RecoveryVisitor *visitor, json_t *summary);
  /* Prints the equation's own part of a summary. */
  void (*print_results)(const json_t *summary);
  /* An equation without bake-off problems ignores that number. */
  Benchmark (*benchmark)(int bake_off_problem, int dim);
} Physics;

/* A flux has no value where a cell shrinks to nothing. Viewers skip NaN, but scale their colors by an infinity. */
static inline double finite_or_nan(double value) { return isfinite(value) ? value : NAN; }
