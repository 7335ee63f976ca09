/* The numbers and lines of a Gmsh file. Each function rejects a file that does not have what it asks for. */
#pragma once
#include "partition/import/readers/mesh_file.h"

typedef struct {
  MeshFile *file;
  const char *at;
  char section[64];
  bool in_binary; /* a binary file has text too */
  int size_bytes; /* the width of binary counts and numbers; in version 2 they are ints */
} Scanner;

/* Moves into the next section, or returns false at the end of the file. */
bool open_section(Scanner *scanner);
void close_section(Scanner *scanner);
/* Moves to the end of the section without parsing the rest of it. */
void skip_section(Scanner *scanner);

/* Moves to the next line, and rejects the file if anything is left on this one. It does nothing in binary data. */
void end_line(Scanner *scanner);
/* Whether `word` comes next in the text; if so it is read. */
bool take_word(Scanner *scanner, const char *word);

/* Looks at the next line without moving on. */
bool line_begins_with_two_numbers(const Scanner *scanner);

int64_t scan_int(Scanner *scanner);
int64_t scan_size(Scanner *scanner);
double scan_real(Scanner *scanner);
/* Reads a count of items that have at least `numbers_each` numbers each. It rejects a count that the rest of the file
 * cannot hold. */
size_t scan_count(Scanner *scanner, int numbers_each);
/* The rest of the line, without its quotes. */
void scan_name(Scanner *scanner, char *name, size_t capacity);

/* Reads so many lines of three coordinates each, on all threads. If any line is different, it returns false and stays
 * where it was. */
bool scan_plain_points(Scanner *scanner, size_t count, Node *points);
