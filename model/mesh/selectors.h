/* Which cells and faces an entry selects. Any rank can ask about any cell. */
#pragma once
#include "model/mesh/domain_types.h"

enum { NO_FACE = -1 }; /* the cell itself is meant */

/* The center of the ancestor in the initial mesh, so that adaptive refinement changes no selection. */
static inline void selection_center(const Domain *domain, const Cell *cell, int face, double center[3]) {
  double reference[3];
  center_point(tree_type(domain->coarse), reference);
  if (face != NO_FACE) face_center_point(tree_type(domain->coarse), face, reference);
  const Cell ancestor = cell_ancestor(domain->coarse, *cell, cell->initial_level);
  domain_point(domain, &ancestor, reference, center);
}

static inline bool groups_select(const Domain *domain, const GroupList *named, int32_t tree, int face) {
  const CellType type = tree_type(domain->coarse);
  return group_list_has(domain->coarse, named, face == NO_FACE ? whole_part(type, tree) : face_part(type, tree, face));
}

/* Of a material for a cell, and of a boundary for a face. Nonzero if the entry selects it; NaN if its condition is not
 * a number. The default selects nothing here. `known_center` may be NULL. */
static inline double entry_selects(const Domain *domain, int index, const Cell *cell, int face,
                                   const double *known_center) {
  const Entry *entry = &(face == NO_FACE ? &domain->problem->materials : &domain->problem->boundaries)->entries[index];
  double center[3];
  if (entry->is_default) return false;
  if (!entry->where)
    return groups_select(domain, &(face == NO_FACE ? domain->material_groups : domain->boundary_groups)[index],
                         cell->tree, face);
  if (!known_center) selection_center(domain, cell, face, center);
  return expression_value(&entry->condition, known_center ? known_center : center);
}
