/* report.html: the files of page/, the plotting library and the data, in one. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

bool has_plotting_library(void);
/* `data` is a JSON object. */
bool write_page(const void *data, FILE *stream);
