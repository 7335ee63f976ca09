/* Joins the sides that the file makes periodic. */
#pragma once
#include "partition/import/joiner.h"

/* Returns the number of pairs of tree faces that it joined. */
size_t join_periodic(const FaceJoiner *joiner);
