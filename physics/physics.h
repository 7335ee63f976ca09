/* All that differs between the equations. Nothing outside physics/ asks which one it is solving. */
#pragma once
#include "model/recovery/recovery.h"
#include "operator/sampling.h"

/* A steady operator may be blind to some fields: uniform ones, or rigid motions. All of it is collective. */
typedef struct {
  /* Refuses a model that has such fields. An equation has either this, or the other three. */
  PetscErrorCode (*refuse)(const Model *model);
  /* Refuses a load that allows no solution. It may correct the load, which is on the model's device,
   * and then adds what it took away to `removed`. If it sets *state, the other two get it, and the last frees it. */
  PetscErrorCode (*prepare)(const Model *model, GhostedVector *load, double removed[3], void **state);
  /* After the solve: picks one solution where there are many. */
  PetscErrorCode (*conclude)(void *state, Solution *solution);
  PetscErrorCode (*destroy)(void *state);
  /* Goes with `refuse`: counts those fields instead. */
  PetscErrorCode (*count)(const Model *model, int *count);
} NullSpace;

enum { MAX_FIELD_ARRAYS = 5, MAX_FIELD_VALUES = 16 };

/* The point data of the field file. */
typedef struct {
  int count;
  struct {
    const char *name;
    int components;
  } arrays[MAX_FIELD_ARRAYS];
  const char *scalars, *vectors; /* the arrays that a viewer shows first */
  const char *motion;            /* the array that moves the points, or NULL */
  /* Fills in the components of all arrays at one point, one array after the other. */
  void (*evaluate)(const double value[3], const double flux[3][3], double values[MAX_FIELD_VALUES]);
} FieldArrays;

/* The arrays of a solid that may yield. `evaluate` leaves out the last one. */
static inline FieldArrays with_plastic_strain(FieldArrays field) {
  field.arrays[field.count].name = "plastic_strain";
  field.arrays[field.count++].components = 1;
  return field;
}

/* A result that a user looks at first. A star in the path stands for each of the user's entries. */
typedef struct {
  const char *path, *title;
  const char *array; /* of the field in which it is marked, or NULL */
} Headline;

/* The weighted means of the flux along a line. `slope` makes the linear part, from the middle to the line's end. */
typedef struct {
  double mean[3][3], slope[3][3];
} LinearFlux;

/* What `tessera init` writes for a part whose unit has so many millimeters, or 0 if that is unknown. */
typedef struct {
  bool is_in_meters; /* the part is scaled to them */
  int degree;        /* that suits the usual mesh of a CAD file */
  const char *units, *settings, *material, *support, *load;
} Starter;

/* A problem for `tessera bench`. */
typedef struct {
  char title[16];
  int bake_off_problem; /* its number among CEED's, or 0 */
  const char *quadrature;
  const char *settings; /* its keys besides the mesh, the degree and the quadrature, as YAML */
  bool is_mass_only;    /* the operator has no stiffness, which no problem file can ask for */
} Benchmark;

/* That of a coupled equation has only its field's names and its starter. Its parts do the rest. */
typedef struct {
  const Equation *equation; /* its keys, and how they become the terms of its operator and its load */
  NullSpace null_space;
  Property inertia; /* the weight of the modes' mass */
  /* What a steady rotation adds to the stiffness, for each unit of mass. Only for an equation that has a prestress. */
  PetscErrorCode (*spin_softening)(const Problem *problem, double factors[3][3]);
  Quantities quantities;
  FieldArrays field;
  /* Warns of defaults that are unlikely to be meant. The material `default` may serve only for others to inherit from,
   * and then has no cells. May be NULL. */
  void (*warn_of_defaults)(const Problem *problem, bool default_has_cells);
  /* Collective. Recovers the fluxes, adds what follows from them to a whole summary, and warns if the mesh is too
   * coarse for the solution. The visitor, which may be NULL, is shown the fluxes last. */
  PetscErrorCode (*assess)(const Solution *solution, const RecoveryVisitor *visitor, json_t *summary);
  /* These two are for an equation that has load steps. The first raises the extremes of a run by one step's summary.
   * The second is collective, and warns where they are beyond the theory. */
  void (*keep_extremes)(const json_t *summary, json_t *extremes);
  PetscErrorCode (*warn_of_extremes)(const Model *model, const json_t *extremes);
  /* Prints the equation's own part of a summary. */
  void (*print_results)(const json_t *summary);
  const Headline *headlines; /* they end with an empty one */
  /* Adds what follows from a line's linear flux to its results, and to its rows, which are evenly spaced. May be NULL.
   */
  void (*describe_line)(int dim, const LinearFlux *flux, json_t *line, json_t *rows);
  Starter (*starter)(int dim, double millimeters);
  /* An equation without bake-off problems ignores that number. May be NULL. */
  Benchmark (*benchmark)(int bake_off_problem, int dim);
} Physics;

/* "x", or "xy" for an array that is a symmetric tensor, in the order in which VTK keeps that. */
static inline const char *component_name(int components, int k) {
  static const char *const names[] = {"x", "y", "z", "xx", "yy", "zz", "xy", "yz", "xz"};
  return names[components == SYMMETRIC_ENTRIES ? 3 + k : k];
}

/* The others are zero in 2D. */
static inline int components_in_use(int components, int dim) {
  return dim == 3 || components == 1 ? components : components == 3 ? 2 : 4;
}

/* A flux has no value where a cell shrinks to nothing. Viewers skip NaN, but scale their colors by an infinity. */
static inline double finite_or_nan(double value) { return isfinite(value) ? value : NAN; }
