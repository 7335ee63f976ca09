/* VTK's Lagrange cells, from file version 2.2 on. */
#pragma once
#include "partition/reference_cell.h"

uint8_t vtk_cell_code(CellType type);

/* For each of VTK's nodes, `order` gets the number of ours. A mirrored cell is turned right side out. */
void order_vtk_nodes(CellType type, int degree, bool mirrored, int *order);
