/* Calls Gmsh's C interface, and ends the mesher with an answer if a call fails. */
#pragma once
#include <gmshc.h>
#include <jansson.h>
#include <stdbool.h>

#define GMSH_AT_LEAST(minor) (GMSH_API_VERSION_MAJOR > 4 || GMSH_API_VERSION_MINOR >= (minor))

/* Each of Gmsh's functions takes the place for its status last. */
#define GmshCall(function, ...)                                                                                        \
  do {                                                                                                                 \
    int status = 0;                                                                                                    \
    function(__VA_ARGS__, &status);                                                                                    \
    if (status) refuse_with_gmsh_error();                                                                              \
  } while (0)

/* Pairs of a dimension and a number, as Gmsh passes them. */
typedef struct {
  int *pairs;
  size_t length;
} Entities;

/* Starts Gmsh, and keeps standard output for the answer. */
void start_gmsh(void);
/* Says what a failure from now on means: "cannot be read". */
void set_failure_phrase(const char *phrase);

_Noreturn void answer(const json_t *object);
/* The text follows the name of the key that is blamed. */
__attribute__((format(printf, 2, 3))) _Noreturn void refuse(const char *key, const char *format, ...);
_Noreturn void refuse_with_gmsh_error(void);

void set_option(const char *name, double value);
double option(const char *name);
Entities entities_of_dimension(int dim);
/* Zeroed. The mesher runs once and ends, so it frees little. */
void *allocate_items(size_t count, size_t item_bytes);
