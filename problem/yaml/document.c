#include "problem/yaml/document.h"
#include <stddef.h>

typedef struct Block {
  struct Block *next;
  max_align_t data[];
} Block;

PetscErrorCode document_allocate(Document *document, size_t bytes, void *pointer) {
  PetscFunctionBeginUser;
  Block *block;
  PetscCall(PetscCalloc(sizeof *block + bytes, &block));
  block->next = document->blocks;
  document->blocks = block;
  void *data = block->data;
  memcpy(pointer, &data, sizeof data);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode document_copy_text(Document *document, const char *text, size_t length, char **copy) {
  PetscFunctionBeginUser;
  PetscCall(document_allocate(document, length + 1, copy));
  memcpy(*copy, text, length);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode document_destroy(Document *document) {
  PetscFunctionBeginUser;
  while (document->blocks) {
    Block *block = document->blocks;
    document->blocks = block->next;
    PetscCall(PetscFree(block));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode value_create(Document *document, ValueKind kind, const Value *beside, Value **value) {
  PetscFunctionBeginUser;
  PetscCall(document_allocate(document, sizeof **value, value));
  **value = (Value){.kind = kind, .source = beside->source, .line = beside->line};
  PetscFunctionReturn(PETSC_SUCCESS);
}

void value_append(Value *container, const char *key, Value *item) {
  item->key = key;
  item->parent = container;
  item->next = NULL;
  *(container->last ? &container->last->next : &container->first) = item;
  container->last = item;
  container->count++;
}

PetscErrorCode value_copy(Document *document, const Value *original, Value **copy) {
  PetscFunctionBeginUser;
  PetscCall(value_create(document, original->kind, original, copy));
  (*copy)->text = original->text;
  (*copy)->quoted = original->quoted;
  (*copy)->is_fallback = original->is_fallback;
  FOR_EACH_ITEM (item, original) {
    Value *item_copy;
    PetscCall(value_copy(document, item, &item_copy));
    value_append(*copy, item->key, item_copy);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

void value_remove(Value *item) {
  Value *container = item->parent, *previous = NULL;
  for (Value *other = container->first; other != item; other = other->next) previous = other;
  *(previous ? &previous->next : &container->first) = item->next;
  if (container->last == item) container->last = previous;
  container->count--;
}

Value *value_find(const Value *map, const char *key) {
  FOR_EACH_ITEM (item, map)
    if (item->key && strcmp(item->key, key) == 0) return item;
  return NULL;
}

static int by_key_then_line(const void *a, const void *b) {
  const Value *x = *(const Value *const *)a, *y = *(const Value *const *)b;
  const int order = strcmp(x->key, y->key);
  return order ? order : x->line - y->line;
}

PetscErrorCode value_sort_items(Document *document, const Value *map, const Value ***items) {
  PetscFunctionBeginUser;
  size_t count = 0;
  PetscCall(document_allocate(document, (size_t)map->count * sizeof(Value *), items));
  FOR_EACH_ITEM (item, map) (*items)[count++] = item;
  qsort(*items, count, sizeof(Value *), by_key_then_line);
  PetscFunctionReturn(PETSC_SUCCESS);
}

Label value_path(const Value *value) {
  if (!value->parent) return (Label){"the problem"};
  Label path = value->parent->parent ? value_path(value->parent) : (Label){""};
  const size_t length = strlen(path.text);
  if (value->key) snprintf(path.text + length, sizeof path.text - length, "%s%.80s", length ? "." : "", value->key);
  return path;
}

Label value_origin(const Value *value) {
  Label origin;
  snprintf(origin.text, sizeof origin.text, value->line ? "%.300s:%d" : "%.300s", value->source, value->line);
  return origin;
}

Label value_label(const Value *value) {
  Label label;
  snprintf(label.text, sizeof label.text, "%.312s: %.190s", value_origin(value).text, value_path(value).text);
  return label;
}

json_t *value_as_json(const Value *value) {
  if (value->kind == VALUE_NULL || value->kind == VALUE_EMPTY) return json_null();
  if (value->kind == VALUE_SCALAR) {
    char *end;
    const double number = strtod(value->text, &end);
    if (*end || end == value->text || !isfinite(number)) return json_text(value->text);
    return fabs(number) < 1e15 && number == round(number) ? json_integer((json_int_t)number) : json_real(number);
  }
  json_t *container = value->kind == VALUE_MAP ? json_object() : json_array();
  FOR_EACH_ITEM (item, value)
    if (item->key)
      json_object_set_new(container, item->key, value_as_json(item));
    else
      json_array_append_new(container, value_as_json(item));
  return container;
}
