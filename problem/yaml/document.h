/* A YAML document as a tree in which each value knows where the user wrote it. */
#pragma once
#include "problem/messages.h"

enum { MAX_FILE_BYTES = 1 << 20 };

typedef enum { VALUE_EMPTY, VALUE_NULL, VALUE_SCALAR, VALUE_LIST, VALUE_MAP } ValueKind;

typedef struct Value {
  ValueKind kind;
  const char *key;  /* if the parent is a map */
  const char *text; /* of a scalar */
  bool quoted;
  bool is_fallback; /* the user left the key out, and this is its default */
  int count;
  struct Value *first, *last, *next, *parent;
  const char *source; /* the file, or the option that set it */
  int line;           /* 0 for an option */
} Value;

#define FOR_EACH_ITEM(item, container)                                                                                 \
  for (Value *item = (container) ? (container)->first : NULL; item; (item) = (item)->next)

/* Owns all values and texts, and whatever else is allocated from it. */
typedef struct {
  Value *root;
  struct Block *blocks;
} Document;

PetscErrorCode document_allocate(Document *document, size_t bytes, void *pointer);
PetscErrorCode document_copy_text(Document *document, const char *text, size_t length, char **copy);
PetscErrorCode document_destroy(Document *document);

/* A value without a parent, which came from the same place as `beside`. */
PetscErrorCode value_create(Document *document, ValueKind kind, const Value *beside, Value **value);
/* With all its items, but without its parent. The texts stay those of the original. */
PetscErrorCode value_copy(Document *document, const Value *original, Value **copy);
void value_append(Value *container, const char *key, Value *item);
void value_remove(Value *item);
/* NULL if the map, which may be NULL, lacks the key. */
Value *value_find(const Value *map, const char *key);
/* The map's items in the order of their keys, in an array that the document owns. */
PetscErrorCode value_sort_items(Document *document, const Value *map, const Value ***items);

/* A new one, in which the plain numbers are numbers. */
json_t *value_as_json(const Value *value);

/* "materials.steel" */
Label value_path(const Value *value);
/* "plate.yaml:12" */
Label value_origin(const Value *value);
/* "plate.yaml:12: materials.steel" */
Label value_label(const Value *value);

#define RefuseValue(value, format, ...) Refuse("%s" format, value_label(value).text, __VA_ARGS__)
