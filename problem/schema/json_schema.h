/* The keys of the problem file as a JSON Schema, for editors. */
#pragma once
#include "problem/schema/schema.h"

/* Returns whether all of it was written. */
bool write_json_schema(const Schema *schema, FILE *stream);
