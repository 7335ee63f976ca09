#pragma once
#include <resolv.h>
#include <stdlib.h>

/* A new text, which free takes; or NULL if there is no memory. */
static inline char *base64_of(const void *data, size_t bytes) {
  const size_t capacity = 4 * (bytes / 3 + 1) + 1;
  char *text = malloc(capacity);
  if (text) b64_ntop(data, bytes, text, capacity);
  return text;
}
