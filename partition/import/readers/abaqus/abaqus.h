/* Reads Abaqus input files: their parts and instances, nodes, elements and sets. */
#pragma once
#include "partition/import/readers/mesh_file.h"

/* Fills the file's lists from its text, or rejects it. */
void read_abaqus(MeshFile *file);
