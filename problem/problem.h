/* The problem file and its mesh file, read and checked as far as that needs no refined mesh. Every rank holds the same.
 */
#pragma once
#include "expression/compiler.h"
#include "operator/geometry/geometry.h"
#include "operator/laws/material.h"
#include "partition/import/import.h"
#include "problem/yaml/document.h"
#include "solver/linear_solver.h"

typedef enum { ROLE_MATERIAL, ROLE_FIXED, ROLE_LOADED, ROLE_REPORTED } Role;

/* An entry of `materials` or `boundaries`. */
typedef struct {
  const char *name;
  const Value *origin;
  Role role;
  /* It selects by `where`, else by `groups`, else as the default, else by its name. */
  const Value *where, *groups;
  Expression condition;
  bool is_default;
  int group_count; /* of the mesh's groups that it names, once find_groups has run */
  int32_t *mesh_groups;

  Material material;
  const Value *property_origins[PROPERTY_COUNT];
  const Value *total;      /* if the source is one, to be spread over what the entry selects */
  const char *missing_key; /* a default may lack one, as long as it selects nothing */
  bool is_loaded;

  Expression values[3];
  const Value *value_origins[3]; /* NULL for a free component */
  int priority;
} Entry;

/* In the order of their names. */
typedef struct {
  int count;
  Entry *entries;
  const Value *origin;
} Entries;

typedef struct {
  const Value *origin; /* its key is the name */
  double point[3];
} Probe;

/* An entry of `mesh.refine_where`. */
typedef struct {
  const Value *where;
  Expression condition;
  int levels;
} LocalRefinement;

typedef struct {
  const Value *origin; /* NULL without `adapt` */
  int cycles;          /* solves; 1 without `adapt` */
  double max_dofs;
} Adaptation;

typedef struct {
  const Value *origin; /* NULL without `time` */
  double end, step;
  const Value *initial_origin;
  Expression initial;
  int checkpoint_every;
} Timing;

typedef enum { DEVICE_AUTO, DEVICE_CUDA, DEVICE_CPU } DeviceChoice;
typedef enum { EXCHANGE_AUTO, EXCHANGE_STAGED, EXCHANGE_DIRECT } ExchangeChoice;

typedef struct {
  const char *path;
  Document document; /* with overrides and defaults filled in */
  Compiler *compiler;

  Law law; /* CONDUCTS_EVENLY for diffusion */
  int dim, degree;
  Box box;
  const Value *file_origin; /* NULL for a box */
  MeshFacts file;
  bool is_periodic;  /* of a file */
  CoarseMesh coarse; /* a box's waits for prepare_coarse_mesh, so that a problem that cannot fit is refused first */
  int refinements;
  int deepest_level; /* the limit, or less where smaller cells would be lost in rounding */
  int local_count;
  LocalRefinement *local_refinements;
  Adaptation adapt;
  Timing time;
  MeshTransform transform;
  const Value *mesh_origin, *transform_origin;

  Entries materials, boundaries;
  const Value *exact_origin; /* NULL without `exact` */
  Expression exact[3];

  OperatorSettings operator_settings;
  SolverSettings solver;
  DeviceChoice device;
  ExchangeChoice exchange;
  const Value *device_origin, *exchange_origin;

  const Value *directory;
  bool write_field;
  int field_every; /* steps */
  int probe_count;
  Probe *probes;
} Problem;

static inline bool is_elasticity(const Problem *problem) { return problem->law >= ELASTIC; }
static inline int component_count(const Problem *problem) { return is_elasticity(problem) ? problem->dim : 1; }

/* A transient problem is set up for the end of its first step, and for the weight of the capacity in a step like the
 * last. */
static inline double first_time(const Problem *problem) { return fmin(problem->time.step, problem->time.end); }
static inline double usual_weight(const Problem *problem) {
  return problem->time.origin ? 1.5 / problem->time.step : 0;
}

typedef struct {
  int count;
  const char **assignments; /* KEY.PATH=VALUE */
} Overrides;

/* Collective. */
PetscErrorCode problem_load(const char *path, Overrides overrides, Problem *problem);
PetscErrorCode problem_parse(const char *path, const char *text, size_t length, Overrides overrides, Problem *problem);
PetscErrorCode problem_destroy(Problem *problem);

/* Finds the groups that the entries name in the coarse mesh, or refuses them. */
PetscErrorCode find_groups(Problem *problem);
/* Refuses a material that lacks a key. */
PetscErrorCode require_complete(const Entry *entry);
/* Its name, or else its number. */
Label group_label(const MeshGroup *group);

/* That refine, refine_where and adapt can reach together. */
int deepest_possible_level(const Problem *problem);

/* The parts of problem_parse that have files of their own. */
PetscErrorCode read_mesh(Problem *problem);
PetscErrorCode read_mesh_file(Problem *problem, Value *mesh);
PetscErrorCode read_materials(Problem *problem);
PetscErrorCode read_boundaries(Problem *problem);
