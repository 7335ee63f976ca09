/* The elements of an Abaqus input file. */
#pragma once
#include "partition/import/readers/abaqus/model.h"

/* Reads one *Element. All nodes must have been read. */
void read_elements(Abaqus *abaqus, int32_t scope, const Card *card);
