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

/* Four sums at once, so that none waits for the one before. */
PORTABLE_INLINE double strided_dot(Precision precision, int count, const void *matrix, size_t first, size_t stride,
                                   const double *vector, size_t vector_stride) {
  double sums[4] = {0};
  int k = 0;
  for (; k + 4 <= count; k += 4)
    UNROLLED_FOR (j, 4)
      sums[j] += load_entry(precision, matrix, first + (k + j) * stride) * vector[(k + j) * vector_stride];
  for (; k < count; k++) sums[0] += load_entry(precision, matrix, first + k * stride) * vector[k * vector_stride];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* One item for each row of each link. */
PORTABLE void multiply_link_row(const LinkArgs *args, size_t item) {
  const uint32_t components = (uint32_t)args->components, rows = components * args->modes,
                 link = (uint32_t)item / (2 * rows), row = (uint32_t)item % (2 * rows);
  const size_t columns = (size_t)args->cell_nodes * components, first = (size_t)args->partner_start[link];
  const double own =
      strided_dot(args->precision, (int)columns, args->own, item * columns, 1, &args->slot_values[link * columns], 1);
  args->products[item] =
      row >= rows ? -own
                  : own + strided_dot(args->precision, args->partner_start[link + 1] - (int)first, args->partners,
                                      first * args->modes + row / components, (size_t)args->modes,
                                      &args->slot_values[(args->own_slots + first) * components + row % components],
                                      components);
}
DECLARE_LOOP(multiply_link_row);

/* One item for each component of each slot. */
PORTABLE void multiply_link_column(const LinkArgs *args, size_t item) {
  const uint32_t components = (uint32_t)args->components, columns = components * args->cell_nodes,
                 slot = (uint32_t)item / components;
  const size_t rows = (size_t)2 * components * args->modes;
  if (slot < (uint32_t)args->own_slots) {
    const size_t first_row = (uint32_t)item / columns * rows;
    args->slot_values[item] =
        strided_dot(args->precision, (int)rows, args->own, first_row * columns + (uint32_t)item % columns, columns,
                    &args->products[first_row], 1);
    return;
  }
  const size_t partner = slot - args->own_slots;
  args->slot_values[item] =
      strided_dot(args->precision, args->modes, args->partners, partner * args->modes, 1,
                  &args->products[args->link_of_partner[partner] * rows + (uint32_t)item % components], components);
}
DECLARE_LOOP(multiply_link_column);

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
