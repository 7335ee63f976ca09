/* Runs the mesher that lies beside this program. protocol.h has the request and the answer. */
#pragma once
#include "partition/cad/cad_file.h"
#include <jansson.h>
#include <stdbool.h>

bool has_mesher(void);

/* Adds what it knows of the file to the request. Without a `mesh_path` the file is only described. There is always an
 * answer: if the mesher gave none, it is an error that says why. A description also gets the file's `unit`. */
json_t *run_mesher(const CadFile *file, json_t *request, const char *cad_path, const char *mesh_path);
