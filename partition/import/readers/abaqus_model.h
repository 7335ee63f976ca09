/* What the parts of the Abaqus reader share. */
#pragma once
#include "partition/import/readers/abaqus_text.h"
#include "partition/import/readers/tuples.h"

typedef LIST(Card) Cards;

/* An instance of a part, within which numbers and names count. The first is the model itself. */
typedef struct {
  char *name; /* NULL for the model */
  Cards of_part, own;
  Text position;
} Scope;

typedef struct {
  MeshFile *file;
  LIST(Scope) scopes;
  Tuples node_numbers, element_numbers, group_names; /* they count as the file's lists do */
} Abaqus;
