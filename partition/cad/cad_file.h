/* What can be learned of a CAD file without Gmsh. */
#pragma once
#include <stdint.h>

typedef struct {
  const char *format; /* as Gmsh names it */
  const char *unit;   /* of length, in the plural; NULL if the format has none */
  double millimeters; /* in that unit; otherwise 1 */
  uint32_t checksums[2];
} CadFile;

/* By the extension. NULL if it is no CAD file's. */
const char *cad_format(const char *path);

/* Returns what is wrong with the file, or NULL. The checksums do not depend on its line ends. Those of a .geo file
 * also cover the files that it names. */
const char *cad_file_inspect(const char *path, CadFile *file);
void cad_file_add_to_checksums(CadFile *file, const char *text);
