/* The keywords of an Abaqus input file that bear on its mesh. They and their parameters may be shortened. */
#pragma once
#include "partition/import/readers/abaqus/text.h"

typedef enum {
  KEYWORD_OTHER,
  KEYWORD_NODE,
  KEYWORD_ELEMENT,
  KEYWORD_NSET,
  KEYWORD_ELSET,
  KEYWORD_SURFACE,
  KEYWORD_SYSTEM,
  KEYWORD_INCLUDE,
  KEYWORD_PART,
  KEYWORD_END_PART,
  KEYWORD_ASSEMBLY,
  KEYWORD_END_ASSEMBLY,
  KEYWORD_INSTANCE,
  KEYWORD_END_INSTANCE,
  KEYWORD_CELL_SECTION, /* its material becomes a group */
  KEYWORD_OTHER_SECTION,
  KEYWORD_UNREADABLE, /* passing over it would give another mesh than the file describes */
} Keyword;

Keyword keyword_of(const Card *card);
/* Rejects a keyword or a parameter that could change the mesh, and is not understood. */
void require_understood(MeshFile *file, const Card *card);

/* Returns whether the card has the parameter, whose name is in lower case. The value is empty if there is none. */
bool find_parameter(const Card *card, const char *name, Text *value);
/* Rejects the file if the card has no value for the parameter. */
Text required_parameter(MeshFile *file, const Card *card, const char *name);
