/* The 1D matrices, points and weights that a cell kernel reads, in the folded form of kernels/line.h. */
#pragma once
#include "operator/kernels/args.h"

/* Fills in the tables of `args` for a row of `cells` cells of `degree`. Only a brick has more than one cell. */
void set_kernel_tables(Precision precision, const Rule *rule, int degree, int cells, Form form, CellArgs *args);
