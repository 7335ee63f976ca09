/* The state of the Abaqus reader, which the files of this folder share. */
#pragma once
#include "partition/import/lists/tuples.h"
#include "partition/import/readers/abaqus/keywords.h"

typedef LIST(Card) Cards;

/* An instance of a part. Numbers and names are local to their scope. The first scope is the model itself. */
typedef struct {
  char *name; /* NULL for the model */
  Cards of_part, own;
  Text position;
} Scope;

typedef struct {
  MeshFile *file;
  LIST(Scope) scopes;
  /* their indices are those of the file's nodes, elements and groups */
  Tuples node_numbers, element_numbers, group_names;
  Tuples meshless_numbers; /* of springs, masses and the like */
} Abaqus;
