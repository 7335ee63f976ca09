/* The numbers and lines of a Gmsh file. Each function rejects a file that does not have what it asks for. */
#pragma once
#include "partition/import/readers/mesh_file.h"

typedef struct {
  MeshFile *file;
  const char *at;
  char section[64];
  bool in_binary; /* a binary file has text too */
  int size_bytes; /* of version 4's counts and numbers in binary; those of version 2 are ints */
} Scanner;

/* Moves into the next section, or returns false at the end of the file. */
bool open_section(Scanner *scanner);
void close_section(Scanner *scanner);
/* Without looking at what is left of it. */
void skip_section(Scanner *scanner);

/* In text, nothing else may stand on the line. */
void end_line(Scanner *scanner);
/* Whether `word` comes next in the text; if so it is read. */
bool take_word(Scanner *scanner, const char *word);

int64_t scan_int(Scanner *scanner);
int64_t scan_size(Scanner *scanner);
double scan_real(Scanner *scanner);
/* A number of items, each of at least `numbers_each` numbers, which must fit in the rest of the file. */
size_t scan_count(Scanner *scanner, int numbers_each);
/* The rest of the line, without its quotes. */
void scan_name(Scanner *scanner, char *name, size_t capacity);
