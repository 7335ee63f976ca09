/* A hash table that numbers distinct tuples of integers from 0, in the order of their insertion. */
#pragma once
#include "host/equals.h"
#include "partition/import/readers/mesh_file.h"

typedef struct {
  int width; /* set it, and leave the rest zero */
  int32_t count;
  int32_t *keys;
  int32_t *slots;
  size_t slot_count;
} Tuples;

/* Returns the tuple's number, or -1 if it is not in the table. */
int32_t tuples_find(const Tuples *tuples, const int32_t *key);
/* Sets *index to the tuple's number, and returns whether the tuple is new. */
bool tuples_insert(MeshFile *file, Tuples *tuples, const int32_t *key, int32_t *index);
void tuples_release(MeshFile *file, Tuples *tuples);

/* find_equals, with a new array for its result. */
int32_t *find_first_equals(MeshFile *file, size_t count, KeyOfItem *key_of, const void *context);

/* A key of the indices that have a bit in `mask`, sorted and padded with -1. */
ItemKey key_of_set(const int32_t *indices, unsigned mask);
/* A key of width 3 for a 64-bit number within a scope. */
static inline ItemKey key_of_number(int32_t scope, int64_t number) {
  return (ItemKey){{scope, (int32_t)(number >> 32), (int32_t)number}};
}
static inline int64_t number_in_key(const int32_t *key) { return (int64_t)((uint64_t)key[1] << 32 | (uint32_t)key[2]); }
