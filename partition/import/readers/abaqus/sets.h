/* The sets and surfaces of an Abaqus input file. Those of an instance are named INSTANCE.SET. */
#pragma once
#include "partition/import/readers/abaqus/model.h"

typedef enum { ELEMENT_SET, NODE_SET, SURFACE, IMPLIED_SET } SetKind;

/* The group of that name in the scope, which is created if it is new. */
int32_t define_set(Abaqus *abaqus, SetKind kind, int32_t scope, Text name);
/* Reads *Nset and *Elset, and ignores other cards. */
void read_set(Abaqus *abaqus, int32_t scope, const Card *card);
/* Reads *Surface, and the section cards, whose materials become groups. */
void read_use_of_sets(Abaqus *abaqus, int32_t scope, const Card *card);
