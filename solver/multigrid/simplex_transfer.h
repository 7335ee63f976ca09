/* The loop bodies of a transfer on simplices. An item is one component of one cell. The weights beyond the last coarse
 * node are zero, so that the loops over those nodes have a fixed length. */
#pragma once
#include "solver/multigrid/transfer_kernel.h"

PORTABLE void prolong_simplex(const TransferArgs *args, size_t cell) {
  float coarse[MAX_COARSE_SIMPLEX_NODES];
  UNROLLED_FOR (k, MAX_COARSE_SIMPLEX_NODES) {
    const int32_t dof = k < args->coarse_count ? args->coarse_dofs[cell * args->coarse_count + k] : -1;
    coarse[k] = dof >= 0 ? args->coarse[dof] : 0;
  }
  for (int i = 0; i < args->fine_count; i++) {
    const int32_t dof = args->fine_dofs[cell * args->fine_count + i];
    if (dof < 0) continue;
    float sum = 0;
    UNROLLED_FOR (k, MAX_COARSE_SIMPLEX_NODES) sum += args->simplex_weights[i][k] * coarse[k];
    args->fine[dof] += sum;
  }
}
DECLARE_LOOP(prolong_simplex);

PORTABLE void restrict_simplex(const TransferArgs *args, size_t cell) {
  float sums[MAX_COARSE_SIMPLEX_NODES] = {0};
  for (int i = 0; i < args->fine_count; i++) {
    const int32_t dof = args->fine_dofs[cell * args->fine_count + i];
    if (dof < 0) continue;
    const float residual = args->rhs[dof] - args->product[dof];
    UNROLLED_FOR (k, MAX_COARSE_SIMPLEX_NODES) sums[k] += args->simplex_weights[i][k] * residual;
  }
  UNROLLED_FOR (k, MAX_COARSE_SIMPLEX_NODES)
    if (k < args->coarse_count) args->cell_sums[cell * args->coarse_count + k] = sums[k];
}
DECLARE_LOOP(restrict_simplex);
