/* history.csv: a row for each summary, with its numbers under their dotted names. */
#pragma once
#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* `summaries` is a list of objects of one shape. */
bool history_write(const json_t *summaries, FILE *stream);
