/* Names in expressions. */
#pragma once
#include <stddef.h>

/* The length of the plain name that the text begins with, or 0. */
size_t name_length(const char *text);

/* Knows further constants, whose names may be longer than plain ones. Returns the length of the one that the text
 * begins with, or 0. It is not asked for a defined name, unless a dot follows that. */
typedef size_t NameLookup(void *context, const char *text, double *value);
