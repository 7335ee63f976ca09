/* Brings a document into the form that the readers of its sections expect. */
#pragma once
#include "problem/schema/schema.h"

/* Refuses unknown and repeated keys, spells the known ones in lower case, and fills in the defaults. */
PetscErrorCode schema_normalize(const Schema *schema, Document *document);

/* Applies KEY.PATH=VALUE to the document. */
PetscErrorCode schema_override(const Schema *schema, Document *document, const char *assignment);
/* The same for a value of another document, which must last. */
PetscErrorCode schema_set(const Schema *schema, Document *document, const char *key_path, const Value *setting);
