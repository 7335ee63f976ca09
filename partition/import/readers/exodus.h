/* Reads Exodus II files through their library, if the build has it. */
#pragma once
#include "partition/import/readers/mesh_file.h"

/* Fills the file's lists, or rejects it. */
void read_exodus(MeshFile *file);
