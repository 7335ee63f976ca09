/* An entry of `materials` or `boundaries`, and the functions with which an equation reads its keys into one. */
#pragma once
#include "problem/reader.h"

/* A boundary fixes values, applies a load, or only has its results reported. */
typedef enum { ROLE_MATERIAL, ROLE_FIXED, ROLE_LOADED, ROLE_REPORTED } Role;

/* A member that points at a Value says where the user wrote a setting. It is NULL if the setting was not given. */
typedef struct {
  const char *name;
  const Value *origin;
  Role role;

  /* The entry selects by `where`, `near` or `groups`, or as the default, or else by its name. */
  const Value *where, *groups, *near;
  int near_count;
  double (*near_points)[3];
  Expression condition;
  bool is_default;

  Material material;
  const Value *property_origins[PROPERTY_COUNT];
  const Value *total; /* the source is a total, which is spread over all that the entry selects */
  const Value *distribution_origin;
  Expression distribution; /* if it is given, the source is the total times this weight */
  const char *missing_key; /* a default may lack a required key, as long as it selects nothing */
  bool is_loaded;

  Expression values[3];
  const Value *value_origins[3]; /* NULL for a free component */
  int priority;
  double pivot[3];                /* the point that a boundary's moment is taken about */
  bool is_remote;                 /* its total is this force at the pivot, with this moment */
  Expression force[3], moment[3]; /* they depend at most on t */
} Entry;

/* The entries of one section, in the order of their names. */
typedef struct {
  int count;
  Entry *entries;
  const Value *origin;
} Entries;

static inline bool any_where(const Entries *list) {
  for (int e = 0; e < list->count; e++)
    if (list->entries[e].where) return true;
  return false;
}

static inline bool any_near(const Entries *list) {
  for (int e = 0; e < list->count; e++)
    if (list->entries[e].near) return true;
  return false;
}

/* `inherited` may be NULL. */
const Value *own_or_inherited(const Entry *inherited, const Entry *entry, const char *key);
/* Refuses an entry that has both keys. */
PetscErrorCode refuse_together(const Value *entry, const char *first, const char *second);
/* Compiles `value` into one property of the entry's material. Does nothing if `value` is NULL. */
PetscErrorCode read_property(Compiler *compiler, const Value *value, int property, Entry *entry);
/* The same for a formula, which the format makes from texts that have been read. Messages then name `origin`. */
__attribute__((format(printf, 5, 6))) PetscErrorCode read_formula(const ProblemReader *reader, const Value *origin,
                                                                  int property, Entry *entry, const char *format, ...);
/* The same for the product of two values. Messages then name the first. */
PetscErrorCode read_product(const ProblemReader *reader, const Value *first, const Value *second, int property,
                            Entry *entry);
/* Reads the source, given either as a density or as a total. `total_key` is NULL if there is no such key. */
PetscErrorCode read_load(const ProblemReader *reader, const char *density_key, const char *total_key, Entry *entry);
/* Refuses a material that lacks a required key. */
PetscErrorCode require_complete(const Entry *entry);
