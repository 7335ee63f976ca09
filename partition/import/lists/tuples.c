#include "partition/import/lists/tuples.h"

static const int32_t *key_at(const Tuples *tuples, int32_t index) {
  return &tuples->keys[(size_t)index * tuples->width];
}

/* The slot that has the key, or the empty one where it belongs. */
static int32_t *slot_for(const Tuples *tuples, const int32_t *key) {
  uint64_t hash = 0;
  for (int k = 0; k < tuples->width; k++) {
    hash = (hash + (uint32_t)key[k]) * 0x9e3779b97f4a7c15u;
    hash ^= hash >> 32;
  }
  for (;; hash++) {
    int32_t *slot = &tuples->slots[hash & (tuples->slot_count - 1)];
    if (*slot < 0) return slot;
    int32_t difference = 0;
    for (int k = 0; k < tuples->width; k++) difference |= key_at(tuples, *slot)[k] ^ key[k];
    if (!difference) return slot;
  }
}

int32_t tuples_find(const Tuples *tuples, const int32_t *key) { return tuples->count ? *slot_for(tuples, key) : -1; }

bool tuples_insert(MeshFile *file, Tuples *tuples, const int32_t *key, int32_t *index) {
  if (2 * (size_t)tuples->count >= tuples->slot_count) {
    release(file, tuples->slots);
    tuples->slot_count = tuples->slot_count ? 2 * tuples->slot_count : 64;
    tuples->slots = allocate_indices(file, tuples->slot_count);
    for (int32_t i = 0; i < tuples->count; i++) *slot_for(tuples, key_at(tuples, i)) = i;
  }
  int32_t *slot = slot_for(tuples, key);
  const bool is_new = *slot < 0;
  if (is_new) {
    const size_t bytes = tuples->width * sizeof *key;
    tuples->keys = grow(file, tuples->keys, ((size_t)tuples->count + 1) * bytes);
    memcpy(&tuples->keys[(size_t)tuples->count * tuples->width], key, bytes);
    *slot = tuples->count++;
  }
  *index = *slot;
  return is_new;
}

void tuples_release(MeshFile *file, Tuples *tuples) {
  release(file, tuples->keys);
  release(file, tuples->slots);
  *tuples = (Tuples){.width = tuples->width};
}

ItemKey key_of_set(const int32_t *indices, unsigned mask) {
  ItemKey key = {{-1, -1, -1, -1, -1, -1, -1, -1}};
  for (int count = 0; mask; mask &= mask - 1, count++) {
    const int32_t index = indices[__builtin_ctz(mask)];
    int place = count;
    for (; place > 0 && key.at[place - 1] > index; place--) key.at[place] = key.at[place - 1];
    key.at[place] = index;
  }
  return key;
}

int32_t *find_first_equals(MeshFile *file, size_t count, KeyOfItem *key_of, const void *context) {
  uint64_t *slots = allocate(file, equals_table_length(count), sizeof *slots);
  int32_t *firsts = allocate(file, count, sizeof *firsts);
  find_equals(count, key_of, context, slots, firsts);
  release(file, slots);
  return firsts;
}
