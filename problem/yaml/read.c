#include "expression/compiler.h"
#include "problem/yaml/yaml.h"
#include <search.h>
#include <yaml.h>

/* In bytes of text, and one more for each value. */
enum { MAX_EXPANDED_SIZE = 2 * MAX_FILE_BYTES };

typedef struct {
  const char *name;
  const Value *value;
} Anchor;

typedef struct {
  Document *document;
  const char *text;
  size_t length;
  bool numbered;
  yaml_parser_t parser;
  yaml_event_t event;
  Value here; /* only its source and line */
  void *anchors;
  size_t expanded_size;
} Reader;

#define RefuseHere(reader, format, ...) Refuse("%s: " format, value_origin(&(reader)->here).text, __VA_ARGS__)

static int compare_anchors(const void *a, const void *b) {
  return strcmp(((const Anchor *)a)->name, ((const Anchor *)b)->name);
}
static void keep_entry(void *entry) { (void)entry; }

static PetscErrorCode refuse_syntax(Reader *reader) {
  const yaml_parser_t *parser = &reader->parser;
  const bool in_bytes = parser->error == YAML_READER_ERROR;
  size_t line = in_bytes ? 0 : parser->problem_mark.line, start = 0;
  for (size_t i = 0, passed = 0; i < reader->length && (in_bytes ? i < parser->problem_offset : passed < line); i++)
    if (reader->text[i] == '\n') start = i + 1, passed++, line += in_bytes;
  reader->here.line = reader->numbered ? (int)line + 1 : 0;
  if (in_bytes) RefuseHere(reader, "%s; save the file as UTF-8 text", parser->problem);
  const char *text = reader->text + start;
  if (text[strspn(text, " ")] == '\t') RefuseHere(reader, "%s", "YAML is indented with spaces, not tabs");
  const char *no_break = strstr(reader->text, "\xc2\xa0");
  if (no_break && no_break < text + strcspn(text, "\n"))
    RefuseHere(reader, "broken YAML: %s; the text up to here has a no-break space, which is no space to YAML",
               parser->problem ? parser->problem : "out of memory");
  char context[128] = "";
  if (parser->context && reader->numbered)
    snprintf(context, sizeof context, " %s that begins on line %zu", parser->context, parser->context_mark.line + 1);
  RefuseHere(reader, "broken YAML: %s%s", parser->problem ? parser->problem : "out of memory", context);
}

static PetscErrorCode advance(Reader *reader) {
  PetscFunctionBeginUser;
  yaml_event_delete(&reader->event);
  if (!yaml_parser_parse(&reader->parser, &reader->event)) PetscCall(refuse_syntax(reader));
  reader->here.line = reader->numbered ? (int)reader->event.start_mark.line + 1 : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode count_value(Reader *reader, int depth, size_t text_length) {
  PetscFunctionBeginUser;
  if (depth > MAX_NESTING) RefuseHere(reader, "the nesting is deeper than the limit of %d", MAX_NESTING);
  reader->expanded_size += text_length + 1;
  if (reader->expanded_size > MAX_EXPANDED_SIZE)
    RefuseHere(reader, "%s", "with its aliases expanded, the problem is larger than the limit of 1 MiB");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode clone(Reader *reader, const Value *original, int depth, Value **copy) {
  PetscFunctionBeginUser;
  PetscCall(count_value(reader, depth,
                        (original->text ? strlen(original->text) : 0) + (original->key ? strlen(original->key) : 0)));
  PetscCall(value_create(reader->document, original->kind, original, copy));
  (*copy)->text = original->text;
  (*copy)->quoted = original->quoted;
  FOR_EACH_ITEM (item, original) {
    Value *item_copy;
    PetscCall(clone(reader, item, depth + 1, &item_copy));
    value_append(*copy, item->key, item_copy);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_scalar(Reader *reader, bool in_flow, Value *value) {
  PetscFunctionBeginUser;
  const char *text = (const char *)reader->event.data.scalar.value;
  const size_t length = reader->event.data.scalar.length;
  if (strlen(text) != length) RefuseHere(reader, "%s", "a text holds a null character");
  char *copy;
  PetscCall(document_copy_text(reader->document, text, length, &copy));
  value->text = copy;
  value->quoted = reader->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
  if (value->quoted) PetscFunctionReturn(PETSC_SUCCESS);
  if (length == 0) value->kind = VALUE_EMPTY;
  if (!strcmp(text, "~") || !strcasecmp(text, "null")) value->kind = VALUE_NULL;
  int open = 0;
  for (const char *c = text; *c; c++) open += (*c == '(') - (*c == ')');
  if (in_flow && open != 0)
    RefuseHere(
        reader,
        "\"%.60s\" has unbalanced parentheses; inside { } or [ ] YAML splits at commas, so quote this expression",
        text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_value(Reader *reader, int depth, bool in_flow, Value **value);

static const char MERGE_KEY[] = "<<";

static int compare_keys(const void *a, const void *b) { return strcmp(a, b); }

/* Appends the items whose keys are not yet `taken`. They are copied, since an anchor may still lead to them. */
static PetscErrorCode merge_map(Reader *reader, const Value *source, void **taken, Value *map) {
  PetscFunctionBeginUser;
  if (source->kind != VALUE_MAP)
    Refuse("%s: << takes a map, such as an alias of one, or a list of maps", value_origin(source).text);
  const Value *before = map->last;
  FOR_EACH_ITEM (item, source) {
    Value *copy;
    if (tfind(item->key, taken, compare_keys)) continue;
    PetscCall(clone(reader, item, 0, &copy));
    value_append(map, item->key, copy);
  }
  for (const Value *item = before ? before->next : map->first; item; item = item->next)
    PetscCheck(tsearch(item->key, taken, compare_keys), PETSC_COMM_SELF, PETSC_ERR_MEM, "out of memory");
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Replaces each merge key by the items of its maps. The map's own keys win, and then the earlier maps'. */
static PetscErrorCode merge_keys(Reader *reader, Value *map, void **taken) {
  PetscFunctionBeginUser;
  Value *item = map->first;
  FOR_EACH_ITEM (own, map)
    PetscCheck(tsearch(own->key, taken, compare_keys), PETSC_COMM_SELF, PETSC_ERR_MEM, "out of memory");
  map->first = map->last = NULL;
  map->count = 0;
  for (Value *next; item; item = next) {
    next = item->next;
    if (item->key != MERGE_KEY)
      value_append(map, item->key, item);
    else if (item->kind != VALUE_LIST)
      PetscCall(merge_map(reader, item, taken, map));
    else
      FOR_EACH_ITEM (source, item) PetscCall(merge_map(reader, source, taken, map));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_items(Reader *reader, int depth, bool in_flow, Value *container) {
  PetscFunctionBeginUser;
  bool merges = false;
  PetscCall(advance(reader));
  while (reader->event.type != YAML_SEQUENCE_END_EVENT && reader->event.type != YAML_MAPPING_END_EVENT) {
    Value *key = NULL, *item;
    if (container->kind == VALUE_MAP) {
      PetscCall(read_value(reader, depth + 1, in_flow, &key));
      if (!key->text || !*key->text) RefuseHere(reader, "%s", "a key must be a name");
      if (!key->quoted && strcmp(key->text, MERGE_KEY) == 0) key->text = MERGE_KEY, merges = true;
      PetscCall(advance(reader));
    }
    PetscCall(read_value(reader, depth + 1, in_flow, &item));
    value_append(container, key ? key->text : NULL, item);
    if (key) item->line = key->line;
    PetscCall(advance(reader));
  }
  void *taken = NULL;
  const PetscErrorCode code = merges ? merge_keys(reader, container, &taken) : PETSC_SUCCESS;
  tdestroy(taken, keep_entry);
  PetscFunctionReturn(code);
}

static PetscErrorCode remember_anchor(Reader *reader, const char *name, const Value *value) {
  PetscFunctionBeginUser;
  Anchor *anchor;
  PetscCall(document_allocate(reader->document, sizeof *anchor, &anchor));
  anchor->name = name;
  Anchor **stored = tsearch(anchor, &reader->anchors, compare_anchors);
  PetscCheck(stored, PETSC_COMM_SELF, PETSC_ERR_MEM, "out of memory");
  (*stored)->value = value;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* From the current event to the value's last. */
static PetscErrorCode read_value(Reader *reader, int depth, bool in_flow, Value **value) {
  PetscFunctionBeginUser;
  const yaml_event_t *event = &reader->event;
  if (event->type == YAML_ALIAS_EVENT) {
    const Anchor wanted = {(const char *)event->data.alias.anchor, NULL};
    Anchor *const *found = tfind(&wanted, &reader->anchors, compare_anchors);
    if (!found) RefuseHere(reader, "the alias *%.60s has no finished anchor before it", wanted.name);
    PetscFunctionReturn(clone(reader, (*found)->value, depth, value));
  }
  const bool scalar = event->type == YAML_SCALAR_EVENT, list = event->type == YAML_SEQUENCE_START_EVENT;
  const yaml_char_t *tag = scalar ? event->data.scalar.tag
                           : list ? event->data.sequence_start.tag
                                  : event->data.mapping_start.tag;
  const char *anchor = (const char *)(scalar ? event->data.scalar.anchor
                                      : list ? event->data.sequence_start.anchor
                                             : event->data.mapping_start.anchor);
  if (tag)
    RefuseHere(reader, "%s",
               "YAML reads a leading ! as a tag, and tags are refused; write \"not\", or quote the expression");
  char *anchor_name = NULL;
  if (anchor) PetscCall(document_copy_text(reader->document, anchor, strlen(anchor), &anchor_name));
  PetscCall(count_value(reader, depth, scalar ? event->data.scalar.length : 0));
  PetscCall(value_create(reader->document,
                         scalar ? VALUE_SCALAR
                         : list ? VALUE_LIST
                                : VALUE_MAP,
                         &reader->here, value));
  if (scalar) {
    PetscCall(read_scalar(reader, in_flow, *value));
  } else {
    const bool flow = list ? event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE
                           : event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    PetscCall(read_items(reader, depth, flow, *value));
  }
  if (anchor_name) PetscCall(remember_anchor(reader, anchor_name, *value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_stream(Reader *reader, Value **root) {
  PetscFunctionBeginUser;
  PetscCall(value_create(reader->document, VALUE_EMPTY, &reader->here, root));
  while (reader->event.type != YAML_STREAM_END_EVENT) {
    PetscCall(advance(reader));
    if (reader->event.type != YAML_DOCUMENT_START_EVENT) continue;
    Value *content;
    PetscCall(advance(reader));
    PetscCall(read_value(reader, 0, false, &content));
    if (content->kind == VALUE_EMPTY) continue;
    if ((*root)->kind != VALUE_EMPTY)
      Refuse("%s: a second YAML document begins; a file holds one problem", value_origin(content).text);
    *root = content;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode yaml_read(Document *document, const char *source, bool numbered, const char *text, size_t length,
                         Value **root) {
  PetscFunctionBeginUser;
  Reader reader = {.document = document,
                   .text = text,
                   .length = length,
                   .numbered = numbered,
                   .here = {.source = source, .line = numbered}};
  PetscCheck(yaml_parser_initialize(&reader.parser), PETSC_COMM_SELF, PETSC_ERR_MEM, "out of memory");
  yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, length);
  const PetscErrorCode code = read_stream(&reader, root);
  yaml_event_delete(&reader.event);
  yaml_parser_delete(&reader.parser);
  tdestroy(reader.anchors, keep_entry);
  PetscFunctionReturn(code);
}
