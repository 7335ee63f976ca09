/* The keys of the problem file, each declared once. The parser and the JSON Schema both read this table. */
#pragma once
#include <stdbool.h>

typedef enum {
  /* Settings, which problem.c and its parts read. */
  SCALAR, /* a number, an expression or a name */
  BOOLEAN,
  CHOICE,
  VECTOR, /* a list with a scalar for each direction */
  SCALAR_OR_LIST,
  TENSOR, /* a scalar, a vector, or a vector of vectors */
  /* Containers. */
  SECTION,       /* a map of the given keys */
  NAMED_SCALARS, /* maps from the user's names */
  NAMED_VECTORS,
  SECTIONS,
  LISTED, /* a list of sections, or just one */
} KeyShape;

typedef struct Key {
  const char *name;
  KeyShape shape;
  const char *help;
  const char *fallback;       /* as YAML */
  const char *const *choices; /* in the order of the enum that is read; ends with NULL */
  const struct Key *keys;     /* ends with an empty key */
} Key;

extern const Key problem_key;

extern const char *const equation_choices[];
extern const char *const plane_choices[];
extern const char *const quadrature_choices[];
extern const char *const preconditioner_choices[];
extern const char *const device_choices[];
extern const char *const scatter_choices[];
extern const char *const kernel_choices[];
extern const char *const exchange_choices[];
extern const char *const boolean_choices[];

static inline bool is_setting(const Key *key) { return key->shape < SECTION; }
