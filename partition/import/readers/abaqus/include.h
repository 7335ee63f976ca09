/* The other files that an Abaqus input file names, with *Include or with input=. */
#pragma once
#include "partition/import/readers/mesh_file.h"

/* Puts their text into the file's own, in the places that name them. */
void include_files(MeshFile *file);
