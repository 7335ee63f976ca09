#include "partition/import/lists/sort.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, SHORT_LIST = 32, LONG_LIST = 4096 };

static void sort_by_insertion(size_t count, KeyedItem *items) {
  for (size_t i = 1; i < count; i++) {
    const KeyedItem next = items[i];
    size_t place = i;
    for (; place > 0 && items[place - 1].key > next.key; place--) items[place] = items[place - 1];
    items[place] = next;
  }
}

/* Sorts by the highest digit in which the keys differ, and then each digit's items on their own. */
static void sort_range(size_t count, KeyedItem *items, KeyedItem *spare) {
  if (count <= SHORT_LIST) {
    sort_by_insertion(count, items);
    return;
  }
  uint64_t differences = 0;
  for (size_t i = 1; i < count; i++) differences |= items[i].key ^ items[0].key;
  if (!differences) return;
  const int shift = PetscMax(0, 64 - __builtin_clzll(differences) - DIGIT_BITS);
  size_t ends[DIGITS + 1] = {0};
  for (size_t i = 0; i < count; i++) ends[(items[i].key >> shift) % DIGITS + 1]++;
  for (int digit = 0; digit < DIGITS; digit++) ends[digit + 1] += ends[digit];
  for (size_t i = 0; i < count; i++) spare[ends[(items[i].key >> shift) % DIGITS]++] = items[i];
  memcpy(items, spare, count * sizeof *items);
  for (size_t digit = 0, start = 0; digit < DIGITS; start = ends[digit++]) {
    const size_t length = ends[digit] - start;
    if (length <= SHORT_LIST) sort_by_insertion(length, items + start);
    if (length <= SHORT_LIST) continue;
#pragma omp task if (length > LONG_LIST)
    sort_range(length, items + start, spare + start);
  }
}

void sort_by_keys(MeshFile *file, size_t count, KeyedItem *items) {
  KeyedItem *spare = allocate(file, count, sizeof *spare);
#pragma omp parallel if (count > LONG_LIST)
#pragma omp single
  sort_range(count, items, spare);
  release(file, spare);
}
