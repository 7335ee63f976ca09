/* Between YAML text and documents. */
#pragma once
#include "problem/yaml/document.h"

/* Values from a file get their own lines. Values from an option (`numbered` false) get none. */
PetscErrorCode yaml_read(Document *document, const char *source, bool numbered, const char *text, size_t length,
                         Value **root);
/* False if the file could not be written. */
bool yaml_write(const Value *root, FILE *file);
