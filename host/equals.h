/* Finds the equal items of a long list, on all threads. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  int32_t at[8];
} ItemKey;

/* Returns false for an item that is to be left out. Any thread may call it, and more than once for an item. */
typedef bool KeyOfItem(const void *context, int32_t item, ItemKey *key);

static inline size_t equals_table_length(size_t count) { return count + count / 4 + 1; }

/* `firsts` gets for each item the first item with the same key, or -1 if it is left out. `slots` is a table of zeros.
 */
void find_equals(size_t count, KeyOfItem *key_of, const void *context, uint64_t *slots, int32_t *firsts);

/* Numbers the items that are their own firsts, in their order, and gives every item the number of its first. An item
 * that is left out gets none. Returns the count. */
int32_t number_distinct(size_t count, const int32_t *firsts, int32_t *numbers);
