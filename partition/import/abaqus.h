/* What the parts of the Abaqus reader share. */
#pragma once
#include "partition/import/abaqus_text.h"
#include "partition/import/tuples.h"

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

typedef enum { ELEMENT_SET, NODE_SET, SURFACE, IMPLIED_SET } SetKind;

/* The group of that name in the scope, which is created if it is new. */
int32_t define_set(Abaqus *abaqus, SetKind kind, int32_t scope, Text name);
/* *Nset and *Elset; other cards are ignored. */
void read_set(Abaqus *abaqus, int32_t scope, const Card *card);
/* *Surface, and the sections, whose materials become groups. */
void read_use_of_sets(Abaqus *abaqus, int32_t scope, const Card *card);

Text required_parameter(MeshFile *file, const Card *card, const char *name);
