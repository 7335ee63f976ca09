/* Reads text that an editor or a spreadsheet may have saved with other line ends. */
#pragma once
#include <stdio.h>

/* Like fgetc, but any line end comes as one '\n'. */
static inline int next_character(FILE *stream) {
  const int character = fgetc(stream);
  if (character != '\r') return character;
  const int next = fgetc(stream);
  if (next != '\n' && next != EOF) (void)ungetc(next, stream);
  return '\n';
}

/* Like fgets, with the same line ends. */
static inline char *next_line(char *line, size_t capacity, FILE *stream) {
  size_t length = 0;
  for (int character = 0; character != '\n' && length + 1 < capacity && (character = next_character(stream)) != EOF;)
    line[length++] = (char)character;
  line[length] = '\0';
  return length > 0 ? line : NULL;
}
