/* Holds a document to the keys of the problem file. */
#pragma once
#include "problem/yaml/document.h"

/* Refuses unknown and repeated keys, spells the known ones in lower case, and fills in the defaults. */
PetscErrorCode schema_normalize(Document *document);

/* Applies KEY.PATH=VALUE to the document. */
PetscErrorCode schema_override(Document *document, const char *assignment);
