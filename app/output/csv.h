/* Tables as comma-separated values. The columns are the keys of a JSON object, in their order. */
#pragma once
#include <jansson.h>

/* A text stays one cell, and a spreadsheet does not take it for a formula. */
void csv_write_heading(json_t *columns, FILE *stream);
/* `row` maps the columns' names to numbers or texts. A cell that it lacks stays empty. */
void csv_write_row(json_t *columns, const json_t *row, FILE *stream);

/* A new object. */
json_t *csv_read_heading(FILE *stream);
/* A new text without the line end, or NULL if no whole line is left. */
char *csv_read_row(FILE *stream);
