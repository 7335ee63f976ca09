/* The keys that every problem file has, each declared once. An equation declares its own in physics/. The reader and
 * the JSON Schema both work from these tables. */
#pragma once
#include <stdbool.h>

typedef enum {
  /* Settings, which have a value. */
  SCALAR,  /* a number, an expression or a name */
  BOOLEAN, /* with `choices`, it takes other words too */
  CHOICE,
  VECTOR, /* a list with a scalar for each direction */
  SCALAR_OR_LIST,
  TENSOR,    /* a scalar, a vector, or a vector of vectors */
  POINTS,    /* a vector, or a list of them */
  OVERRIDES, /* a map from paths of keys to their values */
  /* Containers. */
  SECTION, /* a map of the given keys */
  SCALAR_OR_SECTION,
  NAMED_SCALARS, /* maps from the user's names */
  NAMED_VECTORS,
  SECTIONS,
  NAMED_OVERRIDES,
  SWEPT, /* a map from paths of keys to lists of their values */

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

/* schema.c joins these with the equations' keys. */
extern const Key common_problem_keys[], common_material_keys[], common_boundary_keys[];

extern const char *const element_choices[]; /* by dimension, and in each the cube before the simplex */
extern const char *const quadrature_choices[];
extern const char *const interpolation_choices[];
typedef enum { PLANE_STRAIN, PLANE_STRESS, PLANE_AXISYMMETRIC } Plane;
extern const char *const plane_choices[];

extern const char *const device_choices[];
extern const char *const scatter_choices[];
extern const char *const kernel_choices[];
extern const char *const exchange_choices[];
extern const char *const boolean_choices[];
enum { NAMED_FIELD_COUNT = 3 };
extern const char *const field_choices[]; /* the named kinds, and then the booleans */

/* In any letter case. NULL if the list has no such key. */
const Key *find_key(const Key *keys, const char *name);

static inline bool is_setting(const Key *key) { return key->shape < SECTION; }
