/* The keywords, lines and fields of an Abaqus input file. */
#pragma once
#include "partition/import/readers/mesh_file.h"

/* A range of the file's text. */
typedef struct {
  const char *start, *end;
} Text;

#define SHOW_TEXT(text) (int)PetscMin((text).end - (text).start, 80), (text).start /* for %.*s */

/* A keyword's line and the lines of data under it. */
typedef struct {
  const char *start; /* of the keyword's line */
  Text keyword, parameters, data;
} Card;

static inline bool is_empty(Text text) { return text.start == text.end; }

/* Each takes its result off the front of `rest`, or returns false if there is none. */
bool next_card(Text *rest, Card *card);
/* Passes over comments and empty lines. */
bool next_line(Text *rest, Text *line);
/* A field runs up to the next comma. The spaces and quotes around it are dropped. */
bool next_field(Text *rest, Text *field);

/* Without the spaces and quotes around it. */
Text unquoted(Text text);

/* If the text is the word or its beginning, the number of its letters, and otherwise 0. Letter case and spaces do not
 * count. `word` is in lower case. */
int letters_of(Text text, const char *word);
static inline bool is_word(Text text, const char *word) { return letters_of(text, word) == (int)strlen(word); }
bool is_same_name(Text a, Text b);

bool parse_whole(Text field, int64_t *number);
int64_t whole_in(MeshFile *file, Text field);
/* Reads up to `most` numbers, and returns how many there were. An empty field is zero. */
int reals_in(MeshFile *file, Text line, int most, double *numbers);
