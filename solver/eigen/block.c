/* The host has BLAS for these products. A GPU runs the loops, which sum in a fixed order. */
#include "solver/eigen/block.h"
#include "device/memory.h"
#include "solver/eigen/block_loops.h"
#include <petscblaslapack.h>

/* Enough threads to fill a GPU, whatever the number of tiles. */
enum { GPU_THREADS = 1 << 18 };

PetscErrorCode block_create(const GhostLayout *layout, int count, VectorBlock *block) {
  *block = (VectorBlock){layout, count, NULL};
  return memory_allocate(layout->device, count * block_stride(layout) * sizeof(double), &block->values);
}

PetscErrorCode block_destroy(VectorBlock *block) {
  return block->values ? memory_free(block->layout->device, &block->values) : PETSC_SUCCESS;
}

static PetscErrorCode gram_on_gpu(GramArgs args, double *gram) {
  PetscFunctionBeginUser;
  const size_t tiles = (size_t)column_tiles(args.left_count) * column_tiles(args.right_count),
               entries = (size_t)args.left_count * args.right_count;
  args.parts = PetscClipInterval(GPU_THREADS / tiles / 32, 1, 128) * 32;
  PetscCall(memory_allocate(ON_GPU, entries * (args.parts + 1) * sizeof(double), &args.sums));
  RUN_LOOP(ON_GPU, sum_gram_tile, tiles * args.parts, &args);
  RUN_LOOP(ON_GPU, sum_gram_parts, entries, &args);
  PetscCall(memory_transfer(ON_GPU, gram, &args.sums[entries * args.parts], entries * sizeof *gram));
  PetscCall(memory_free(ON_GPU, &args.sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode block_gram(VectorBlock left, VectorBlock right, double *gram) {
  PetscFunctionBeginUser;
  const GhostLayout *layout = left.layout;
  const PetscBLASInt rows = layout->pattern.owned_count, stride = (PetscBLASInt)block_stride(layout),
                     height = left.count, width = right.count;
  if (height == 0 || width == 0) PetscFunctionReturn(PETSC_SUCCESS);
  if (layout->device == ON_GPU)
    PetscCall(gram_on_gpu(
        (GramArgs){(size_t)rows, (size_t)stride, 0, left.count, right.count, left.values, right.values, NULL}, gram));
  else
    BLASgemm_("T", "N", &height, &width, &rows, &(double){1}, left.values, &stride, right.values, &stride, &(double){0},
              gram, &height);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, gram, left.count * right.count, MPI_DOUBLE, MPI_SUM, layout->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode block_mix(VectorBlock from, const double *weights, double kept, VectorBlock to) {
  PetscFunctionBeginUser;
  const GhostLayout *layout = from.layout;
  const PetscBLASInt rows = layout->pattern.owned_count, stride = (PetscBLASInt)block_stride(layout),
                     inner = from.count, width = to.count;
  if (rows == 0 || inner == 0 || width == 0) PetscFunctionReturn(PETSC_SUCCESS);
  if (layout->device == ON_HOST) {
    BLASgemm_("N", "N", &rows, &width, &inner, &(double){1}, from.values, &stride, weights, &inner, &kept, to.values,
              &stride);
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  MixArgs args = {(size_t)rows, (size_t)stride, from.count, to.count, from.values, NULL, kept, to.values};
  PetscCall(memory_clone(ON_GPU, weights, sizeof *weights * from.count * to.count, &args.weights));
  RUN_LOOP(ON_GPU, mix_columns, args.rows * column_tiles(to.count), &args);
  PetscCall(memory_free(ON_GPU, &args.weights));
  PetscFunctionReturn(PETSC_SUCCESS);
}
