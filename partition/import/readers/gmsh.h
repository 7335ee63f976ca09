/* Reads Gmsh's formats 1, 2, 4.0 and 4.1, as text or binary. */
#pragma once
#include "partition/import/readers/mesh_file.h"

/* Fills the file's lists from its text, or rejects it. */
void read_gmsh(MeshFile *file);
