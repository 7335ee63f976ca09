#include "app/report/page.h"
#include "app/output/authorship.h"
#include "app/report/base64.h"
#include <jansson.h>
#include <stdint.h>

/* Makes a file a part of the program, from `name` to `name_end`, with a null byte after it. */
#define EMBED(name, path)                                                                                              \
  __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n" #name "_end: .byte 0\n.popsection");               \
  extern const char name[] __attribute__((visibility("hidden"))), name##_end[] __attribute__((visibility("hidden")))

EMBED(page_markup, "app/report/page/page.html");
EMBED(page_elements, "app/report/page/elements.js");
EMBED(page_tables, "app/report/page/tables.js");
EMBED(page_plots, "app/report/page/plots.js");
EMBED(page_surface, "app/report/page/surface.js");
EMBED(page_view, "app/report/page/view.js");
EMBED(page_main, "app/report/page/main.js");
#ifndef PLOTLY_ARCHIVE
#define PLOTLY_ARCHIVE "/dev/null"
#endif
EMBED(plotly_archive, PLOTLY_ARCHIVE);

static size_t archive_bytes(void) { return (uintptr_t)plotly_archive_end - (uintptr_t)plotly_archive; }

bool has_plotting_library(void) { return archive_bytes() > 0; }

/* Without a "<", no text of the user's can end the script or open a comment. */
static int write_json_piece(const char *piece, size_t length, void *stream) {
  for (size_t i = 0; i < length; i++)
    if (piece[i] == '<')
      fputs("\\u003c", stream);
    else
      fputc(piece[i], stream);
  return 0;
}

bool write_page(const void *data, FILE *stream) {
  const char *const scripts[] = {page_elements, page_tables, page_plots, page_surface, page_view, page_main};
  char *library = base64_of(plotly_archive, archive_bytes());
  fprintf(stream, REPORT_OPENING "%s<script id=\"data\" type=\"application/json\">", page_markup);
  const bool has_all =
      library && json_dump_callback(data, write_json_piece, stream, JSON_COMPACT | JSON_REAL_PRECISION(10)) == 0;
  fprintf(stream, "</script>\n<script id=\"plotly\" type=\"application/gzip\">%s</script>\n", library ? library : "");
  for (size_t s = 0; s < sizeof scripts / sizeof *scripts; s++) fprintf(stream, "<script>\n%s</script>\n", scripts[s]);
  free(library);
  return has_all && !ferror(stream);
}
