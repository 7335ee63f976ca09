/* The keys of the problem file, each declared once with its default. */
#pragma once
#include "app/document.h"

/* Refuses unknown and repeated keys, spells the known ones in lower case, and fills in the defaults. */
PetscErrorCode schema_normalize(Document *document);

/* Applies KEY.PATH=VALUE to the document. */
PetscErrorCode schema_override(Document *document, const char *assignment);

/* The nearest of `count` names to a misspelled one, as ` (did you mean "name"?)`; or empty. */
Label suggestion(const char *word, const char *const *names, int count);
/* `opening`, then the names with commas. */
Label listing(const char *opening, const char *const *names, int count);
