/* Help for a user who has misspelled a name. */
#pragma once
#include "problem/messages.h"

/* The nearest of `count` names to a misspelled one, as ` (did you mean "name"?)`; or empty. */
Label suggestion(const char *word, const char *const *names, int count);
/* `opening`, then the names with commas. */
Label listing(const char *opening, const char *const *names, int count);
