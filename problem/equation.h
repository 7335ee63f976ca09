/* How an equation appears in the problem file. physics/ fills in one such table for each equation. */
#pragma once
#include "problem/entry.h"
#include "problem/schema/keys.h"

enum { LEADER, FOLLOWER, PART_COUNT };

typedef struct Equation {
  const char *name; /* the value of the key `equation` */
  /* A coupled equation is two others. The follower is solved with the leader's solution as its T. Besides these two
   * members, it has only its own top-level keys. */
  const struct Equation *parts[PART_COUNT];
  const char *part_names[PART_COUNT]; /* their keys in the summary */
  bool is_vector;                     /* the unknown has a component for each direction */
  bool is_solved_in_time;
  bool is_solved_nonlinear; /* its data may use T */
  const char *memory_name;  /* in load steps, the variable for what a point remembers */

  /* The keys that it adds at the top level, to a material and to a boundary. Each list ends with an empty key. */
  const Key *problem_keys, *material_keys, *boundary_keys;

  /* Finds the first key that can only be solved for in load steps, or NULL. May be NULL itself. */
  PetscErrorCode (*find_stepped_key)(const Value *root, const Value **key);
  /* Reads its top-level keys, once the mesh is known, and sets the reader's law. */
  PetscErrorCode (*read_settings)(ProblemReader *reader);
  /* Adds the default keys to a material that has no other to inherit from. May be NULL. */
  PetscErrorCode (*fill_defaults)(const ProblemReader *reader, Value *material);
  /* The entry starts as a copy of the material of `inherited`, which may be NULL. */
  PetscErrorCode (*read_material)(const ProblemReader *reader, const Entry *inherited, Entry *entry);
  PetscErrorCode (*read_boundary)(const ProblemReader *reader, Entry *entry);

  /* The keys that its summary has beyond every summary's, at any depth. The list ends with NULL. */
  const char *const *result_keys;

  /* Words for messages. */
  const char *boundary_loads; /* the keys that load a boundary, as a phrase */
  const char *unjoined;       /* two parts without shared nodes are "... each other" */
  const char *transmitted;    /* what would pass between them if they were joined */
} Equation;

enum { MAX_EQUATIONS = 8 };

/* All the equations that a problem may choose from. The first is the default. */
typedef struct {
  int count;
  const Equation *list[MAX_EQUATIONS];
} Equations;
