/* Reads the rows of numbers in a CSV file, as spreadsheets of any language save them. */
#pragma once
#include "problem/messages.h"

enum { MOST_CSV_COLUMNS = 4, MOST_CSV_ROWS = 1000000 };

typedef struct {
  double numbers[MOST_CSV_COLUMNS];
  int line;
} CsvRow;

typedef struct {
  int column_count, row_count;
  CsvRow *rows;  /* the caller frees them, also after a mistake */
  Label mistake; /* empty if there is none */
} CsvNumbers;

/* The text is UTF-8 or ASCII, and ends with a zero. */
PetscErrorCode read_csv_numbers(const char *text, CsvNumbers *csv);
