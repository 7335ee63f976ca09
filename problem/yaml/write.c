#include "problem/yaml/yaml.h"
#include <yaml.h>

static bool emit_text(yaml_emitter_t *emitter, const char *text, bool quoted) {
  yaml_event_t event;
  /* Quotes also keep a text such as "null" from meaning something else. */
  const yaml_scalar_style_t style = quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE;
  return yaml_scalar_event_initialize(&event, NULL, NULL, (yaml_char_t *)text, (int)strlen(text), 1, 1, style) &&
         yaml_emitter_emit(emitter, &event);
}

static bool emit_value(yaml_emitter_t *emitter, const Value *value) {
  yaml_event_t event;
  /* Inside [ ], a lone parenthesis would be read as part of an expression that a comma has split. */
  if (value->kind == VALUE_NULL || value->kind == VALUE_EMPTY)
    return emit_text(emitter, value->kind == VALUE_NULL ? "null" : "", false);
  if (value->kind == VALUE_SCALAR)
    return emit_text(emitter, value->text,
                     value->quoted || (value->parent->kind == VALUE_LIST && strpbrk(value->text, "()")));
  const bool map = value->kind == VALUE_MAP;
  bool good = map ? yaml_mapping_start_event_initialize(&event, NULL, NULL, 1, YAML_BLOCK_MAPPING_STYLE)
                  : yaml_sequence_start_event_initialize(&event, NULL, NULL, 1, YAML_FLOW_SEQUENCE_STYLE);
  good = good && yaml_emitter_emit(emitter, &event);
  FOR_EACH_ITEM (item, value)
    good = good && (!map || emit_text(emitter, item->key, false)) && emit_value(emitter, item);
  return good && (map ? yaml_mapping_end_event_initialize(&event) : yaml_sequence_end_event_initialize(&event)) &&
         yaml_emitter_emit(emitter, &event);
}

bool yaml_write(const Value *root, FILE *file) {
  yaml_emitter_t emitter;
  yaml_event_t event;
  if (!yaml_emitter_initialize(&emitter)) return false;
  yaml_emitter_set_output_file(&emitter, file);
  yaml_emitter_set_unicode(&emitter, 1);
  yaml_emitter_set_width(&emitter, -1);
  const bool good =
      yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING) && yaml_emitter_emit(&emitter, &event) &&
      yaml_document_start_event_initialize(&event, NULL, NULL, NULL, 1) && yaml_emitter_emit(&emitter, &event) &&
      emit_value(&emitter, root) && yaml_document_end_event_initialize(&event, 1) &&
      yaml_emitter_emit(&emitter, &event) && yaml_emitter_flush(&emitter);
  yaml_emitter_delete(&emitter);
  return good;
}
