#include "host/equals.h"
#include <string.h>

/* A slot of the hash table has a key's hash in its upper half, and in its lower half 1 + the first item that is known
 * to have that key. */
typedef struct {
  KeyOfItem *key_of;
  const void *context;
  size_t slot_count;
  uint64_t *slots;
} Table;

static uint32_t hash_of(const ItemKey *key) {
  uint64_t pairs[4], hash = 0;
  memcpy(pairs, key, sizeof pairs);
  for (int k = 0; k < 4; k++) {
    hash = (hash + pairs[k]) * 0x9e3779b97f4a7c15u;
    hash ^= hash >> 32;
  }
  return (uint32_t)hash;
}

static size_t first_slot(const Table *table, uint32_t hash) { return hash * table->slot_count >> 32; }

static bool has_key(const Table *table, uint64_t entry, uint32_t hash, const ItemKey *key) {
  ItemKey other;
  return entry >> 32 == hash && table->key_of(table->context, (int32_t)entry - 1, &other) &&
         memcmp(&other, key, sizeof other) == 0;
}

/* Returns the key's slot. In whatever order the threads come, it ends up with the first item. */
static size_t insert(const Table *table, int32_t item, uint32_t hash, const ItemKey *key) {
  const uint64_t own = (uint64_t)hash << 32 | (uint32_t)(item + 1);
  for (size_t place = first_slot(table, hash);; place = place + 1 < table->slot_count ? place + 1 : 0) {
    uint64_t *slot = &table->slots[place], entry = __atomic_load_n(slot, __ATOMIC_RELAXED);
    while (entry == 0 || has_key(table, entry, hash, key))
      if ((entry != 0 && entry < own) ||
          __atomic_compare_exchange_n(slot, &entry, own, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        return place;
  }
}

/* The items are taken a few at a time, so that their cache misses overlap. */
enum { AT_A_TIME = 16 };

/* NOLINTNEXTLINE(readability-non-const-parameter): the table writes the slots */
void find_equals(size_t count, KeyOfItem *key_of, const void *context, uint64_t *slots, int32_t *firsts) {
  const Table table = {key_of, context, equals_table_length(count), slots};
#pragma omp parallel for
  for (size_t start = 0; start < count; start += AT_A_TIME) {
    const int length = count - start < AT_A_TIME ? (int)(count - start) : AT_A_TIME;
    ItemKey keys[AT_A_TIME];
    uint32_t hashes[AT_A_TIME];
    for (int k = 0; k < length; k++) {
      firsts[start + k] = key_of(context, (int32_t)start + k, &keys[k]) ? 0 : -1;
      hashes[k] = firsts[start + k] < 0 ? 0 : hash_of(&keys[k]);
      __builtin_prefetch(&table.slots[first_slot(&table, hashes[k])], 1);
    }
    for (int k = 0; k < length; k++)
      if (firsts[start + k] == 0) firsts[start + k] = (int32_t)insert(&table, (int32_t)start + k, hashes[k], &keys[k]);
  }
#pragma omp parallel for
  for (size_t item = 0; item < count; item++)
    if (firsts[item] != -1) firsts[item] = (int32_t)table.slots[(uint32_t)firsts[item]] - 1;
}

int32_t number_distinct(size_t count, const int32_t *firsts, int32_t *numbers) {
  enum { PARTS = 256 };
  int32_t before[PARTS + 1] = {0};
#pragma omp parallel for
  for (size_t part = 0; part < PARTS; part++) {
    int32_t own = 0;
    for (size_t item = part * count / PARTS; item < (part + 1) * count / PARTS; item++)
      own += (size_t)firsts[item] == item;
    before[part + 1] = own;
  }
  for (int part = 0; part < PARTS; part++) before[part + 1] += before[part];
#pragma omp parallel for
  for (size_t part = 0; part < PARTS; part++) {
    int32_t next = before[part];
    for (size_t item = part * count / PARTS; item < (part + 1) * count / PARTS; item++)
      if ((size_t)firsts[item] == item) numbers[item] = next++;
  }
#pragma omp parallel for
  for (size_t item = 0; item < count; item++)
    if (firsts[item] >= 0 && (size_t)firsts[item] != item) numbers[item] = numbers[firsts[item]];
  return before[PARTS];
}
