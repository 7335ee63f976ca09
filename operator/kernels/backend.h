/* What the kernels need from a backend.
 *
 * Each kernel is written once, for the CPU and the GPU. A backend is the source file that supplies what differs between
 * them: the number type, the loop over the threads' work, the barriers and the access to memory.
 *
 *   kernel      backends                          the backend first defines
 *   cell.h      cpu.c, gpu.cu                     CELL_BACKEND
 *   stencil.h   stencil_cpu.c, stencil_gpu.cu     STENCIL_BACKEND
 *
 * A backend defines the types and constants listed below, includes this header, defines the functions declared here,
 * and includes the kernel. */
#pragma once
#include "operator/kernels/sizes.h"

#if defined(CELL_BACKEND)
/* Before it includes this header, a backend of cell.h defines:
 *
 *   Number          What the kernel computes with: one Real on the GPU, and on the CPU a SIMD vector with a Real
 *                   for each cell of the batch. It has the arithmetic operators, also with a Real on one side.
 *   LANES           The number of Reals in a Number.
 *   POINT_SHARERS   How many of a vector's components share out the points of a line in the coupled form.
 *   Batch           The cells that are worked on together. Beside the backend's own members, it has:
 *                     const CellArgs *args;
 *                     Form form;             a constant, so that branches on it cost nothing
 *                     Number *workspace;     the fields that pass from one phase to the next
 *                     Strides strides;       the layout of the workspace
 *
 *   FOR_EACH_LINE(line, batch, count) statement
 *                   Declares `Line line`, and runs the statement for lines 0 to count - 1 of each component of each
 * cell. The lines may run in any order or all at once. */

/* The laws compute with the backend's numbers. */
#define LAW_NUMBER Number
#define LAW_DIM KERNEL_DIM

PORTABLE_INLINE Number broadcast(Real value);
/* a / b, where b is neither zero, subnormal nor infinite. */
PORTABLE_INLINE Number quotient(Number a, Number b);
PORTABLE_INLINE Real *lane_of(Number *number, int lane);

/* Waits until all lines have finished the phase, so that other lines can read what they wrote to the workspace. */
PORTABLE_INLINE void barrier(const Batch *batch);
/* The barrier after the source vector is read. cell_constant may be called only after it. */
PORTABLE_INLINE void first_barrier(const Batch *batch);
/* The barrier before the result is written. It also waits for the batches that must add to the same entries first. */
PORTABLE_INLINE void last_barrier(const Batch *batch);

/* Reads the NODES values of a line along the last direction from the source vector. Constrained entries read as zero.
 */
PORTABLE_INLINE void gather_line(Batch *batch, Line line, Number *nodal);
/* Adds values to the same entries of the result vector. The backend may put that off until the batch is done. */
PORTABLE_INLINE void scatter_line(Batch *batch, Line line, const Number *nodal);

/* One of the constants of the line's cell. args.h lists them. */
PORTABLE_INLINE Number cell_constant(const Batch *batch, Line line, int item);
/* Number k at point q of a line along x, from an array that has `per_point` numbers at each quadrature point. */
PORTABLE_INLINE Number point_datum(const Batch *batch, const void *data, int per_point, Line line, int q, int k);

/* Whether any cell of the batch has hanging nodes. Only then may hanging_mask be called. */
PORTABLE_INLINE bool has_hanging_nodes(const Batch *batch);

/* Which law a coupled form has. */
PORTABLE_INLINE bool is_anisotropic(const Batch *batch);
PORTABLE_INLINE unsigned hanging_mask(const Batch *batch, Line line, int lane);

#elif defined(STENCIL_BACKEND)
/* Before it includes this header, a backend of stencil.h defines:
 *
 *   TILE_WIDTH      The number of nodes that a tile owns along x.
 *   PACK_BYTES      The size of one access to the workspace. It holds one node's values in several planes.
 *   PACKS           The number of such packs that a column advances by in one step.
 *
 * The loops over a tile's points and the barriers between them come from device/tile.h. */
#include "operator/kernels/stencil_args.h"

typedef struct Block Block;
typedef struct Column Column;

/* Reads an entry of the source vector. */
PORTABLE_INLINE Real read_entry(const Real *entry);
/* Adds to an entry of the result vector. No other thread of the launch writes that entry. */
PORTABLE_INLINE void add_to_entry(Real *entry, Real value);
/* Where the state of the column at `point` is kept from one step to the next. The backend defines this function after
 * it includes stencil.h, which completes the two types. */
PORTABLE_INLINE Column *column_at(const Block *block, TilePoint point);

#else
#error "Only a backend includes the kernels, after it has defined CELL_BACKEND or STENCIL_BACKEND."
#endif
