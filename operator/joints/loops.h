/* The loop bodies that apply the links' matrices. Each item writes one number, and sums in a fixed order. */
#pragma once
#include "device/loop.h"
#include "partition/rigid_map.h"

/* The joints' nodes have short vectors of their own. */
typedef struct {
  Precision precision;
  const int32_t *entries; /* in the long vector, negated and less one where constrained */
  bool reads_constrained;
  const void *from;
  void *to;
} JointEntryArgs;

PORTABLE void pick_joint_entry(const JointEntryArgs *args, size_t i) {
  const int32_t entry = args->entries[i];
  const double value = load_entry(args->precision, args->from, (size_t)(entry >= 0 ? entry : -1 - entry));
  store_entry(args->precision, args->to, i, entry >= 0 || args->reads_constrained ? value : 0);
}
DECLARE_LOOP(pick_joint_entry);

PORTABLE void add_joint_entry(const JointEntryArgs *args, size_t i) {
  const size_t entry = (size_t)(args->entries[i] >= 0 ? args->entries[i] : -1 - args->entries[i]);
  store_entry(args->precision, args->to, entry,
              load_entry(args->precision, args->to, entry) + load_entry(args->precision, args->from, i));
}
DECLARE_LOOP(add_joint_entry);

/* LinkMatrices explains the slots and the matrices. */
typedef struct {
  Precision precision;
  int components, modes, cell_nodes;
  int32_t own_slots;
  int32_t *partner_start, *link_of_partner, *map_of_link;
  RigidMap *maps;
  void *own, *partners;
  int32_t *slot_nodes;              /* in the short vectors */
  int32_t *node_start, *node_slots; /* the reverse of that */

  const void *values;
  double *slot_values; /* [slot][component]: first the values, and in the end the sums. A partner's are turned */
  double *products;    /* [link][R1 or R2][mode][component], with the sign of their energy */
  void *sums;
} LinkArgs;

/* NULL if the slot's components need no turn. */
PORTABLE const RigidMap *map_of_slot(const LinkArgs *args, int32_t slot) {
  if (slot < args->own_slots || args->components == 1) return NULL;
  const int32_t map = args->map_of_link[args->link_of_partner[slot - args->own_slots]];
  return map > 0 ? &args->maps[map] : NULL;
}

/* One item for each slot. */
PORTABLE void gather_slot(const LinkArgs *args, size_t slot) {
  const RigidMap *map = map_of_slot(args, (int32_t)slot);
  const size_t first = (size_t)args->slot_nodes[slot] * args->components;
  for (int c = 0; c < args->components; c++) {
    double value = map ? 0 : load_entry(args->precision, args->values, first + c);
    for (int d = 0; map && d < args->components; d++)
      value += map->turn[d][c] * load_entry(args->precision, args->values, first + d);
    args->slot_values[slot * args->components + c] = value;
  }
}
DECLARE_LOOP(gather_slot);

/* Several sums at once, so that none waits for the one before, and the host can use its vectors. */
PORTABLE_INLINE double strided_dot(Precision precision, int count, const void *matrix, size_t first, size_t stride,
                                   const double *vector, size_t vector_stride) {
  double sums[8] = {0};
  int k = 0;
  for (; k + 8 <= count; k += 8)
    UNROLLED_FOR (j, 8)
      sums[j] += load_entry(precision, matrix, first + (k + j) * stride) * vector[(k + j) * vector_stride];
  double sum = ((sums[0] + sums[4]) + (sums[1] + sums[5])) + ((sums[2] + sums[6]) + (sums[3] + sums[7]));
  for (; k < count; k++) sum += load_entry(precision, matrix, first + k * stride) * vector[k * vector_stride];
  return sum;
}

PORTABLE_INLINE size_t link_rows(const LinkArgs *args) { return (size_t)2 * args->modes * args->components; }
PORTABLE_INLINE size_t link_columns(const LinkArgs *args) { return (size_t)args->cell_nodes * args->components; }

PORTABLE_INLINE void multiply_row(const LinkArgs *args, Precision precision, size_t link, int row) {
  const size_t columns = link_columns(args), item = link * link_rows(args) + row,
               first = (size_t)args->partner_start[link];
  const int components = args->components;
  const double own =
      strided_dot(precision, (int)columns, args->own, item * columns, 1, &args->slot_values[link * columns], 1);
  args->products[item] =
      row >= args->modes * components
          ? -own
          : own + strided_dot(precision, args->partner_start[link + 1] - (int)first, args->partners,
                              first * args->modes + row / components, (size_t)args->modes,
                              &args->slot_values[(args->own_slots + first) * components + row % components],
                              (size_t)components);
}

/* The transposed product, for some columns of the link's own cell. */
PORTABLE_INLINE void multiply_columns(const LinkArgs *args, Precision precision, size_t link, size_t first,
                                      size_t count) {
  const size_t rows = link_rows(args), columns = link_columns(args);
  const void *__restrict__ own = args->own;
  const double *__restrict__ products = &args->products[link * rows];
  double *__restrict__ sums = &args->slot_values[link * columns + first];
  for (size_t k = 0; k < count; k++) sums[k] = 0;
  for (size_t row = 0, entry = link * rows * columns + first; row < rows; row += 2, entry += 2 * columns)
    for (size_t k = 0; k < count; k++)
      sums[k] += load_entry(precision, own, entry + k) * products[row] +
                 load_entry(precision, own, entry + columns + k) * products[row + 1];
}

/* On a GPU, one item for each row of each link, or for each column of its own cell. The host takes whole links. */
PORTABLE void multiply_link_row(const LinkArgs *args, size_t item) {
  multiply_row(args, args->precision, item / link_rows(args), (int)(item % link_rows(args)));
}
DECLARE_LOOP(multiply_link_row);

PORTABLE void multiply_link_column(const LinkArgs *args, size_t item) {
  multiply_columns(args, args->precision, item / link_columns(args), item % link_columns(args), 1);
}
DECLARE_LOOP(multiply_link_column);

/* One item for each slot of a partner. */
PORTABLE void multiply_partner_columns(const LinkArgs *args, size_t partner) {
  const double *products = &args->products[args->link_of_partner[partner] * link_rows(args)];
  for (int c = 0; c < args->components; c++)
    args->slot_values[(args->own_slots + partner) * args->components + c] = strided_dot(
        args->precision, args->modes, args->partners, partner * args->modes, 1, &products[c], (size_t)args->components);
}
DECLARE_LOOP(multiply_partner_columns);

/* One item for each node of the short vectors. */
PORTABLE void sum_slots(const LinkArgs *args, size_t node) {
  for (int c = 0; c < args->components; c++) {
    double sum = 0;
    for (int32_t k = args->node_start[node]; k < args->node_start[node + 1]; k++) {
      const RigidMap *map = map_of_slot(args, args->node_slots[k]);
      const double *values = &args->slot_values[(size_t)args->node_slots[k] * args->components];
      if (!map) sum += values[c];
      for (int d = 0; map && d < args->components; d++) sum += map->turn[c][d] * values[d];
    }
    store_entry(args->precision, args->sums, node * args->components + c, sum);
  }
}
DECLARE_LOOP(sum_slots);
