/* Doubts that do not stop a run. The first rank prints each one, and keeps it for the summary. */
#pragma once
#include <jansson.h>
#include <stdbool.h>

/* Each kind's name is its `kind` in the summary, which programs rely on. docs/warnings.md explains them. */
#define WARNING_KINDS(X)                                                                                               \
  /* The problem file. */                                                                                              \
  X(DEFAULT_VALUE, "default_value")                                                                                    \
  X(UNUSED_NAME, "unused_name")                                                                                        \
  X(IDLE_SETTING, "idle_setting")                                                                                      \
  X(ZERO_VARIABLE, "zero_variable")                                                                                    \
  X(DISTANT_POINT, "distant_point")                                                                                    \
  X(UNDERIVED, "underived")                                                                                            \
  /* The mesh. */                                                                                                      \
  X(LOOSE_CONTACT, "loose_contact")                                                                                    \
  X(JOINT_GAP, "joint_gap")                                                                                            \
  X(JOINT_RIM, "joint_rim")                                                                                            \
  X(AXISYMMETRIC_ELEMENTS, "axisymmetric_elements")                                                                    \
  X(LEFT_OUT_ELEMENTS, "left_out_elements")                                                                            \
  X(SURPLUS_NODES, "surplus_nodes")                                                                                    \
  X(UNTANGLED_CELLS, "untangled_cells")                                                                                \
  X(MESH_OVERLAP, "mesh_overlap")                                                                                      \
  X(OPEN_SEAM, "open_seam")                                                                                            \
  X(PERIODIC_MISMATCH, "periodic_mismatch")                                                                            \
  /* Data that the cells or the steps do not resolve. */                                                               \
  X(UNRESOLVED_DATA, "unresolved_data")                                                                                \
  X(UNRESOLVED_SELECTION, "unresolved_selection")                                                                      \
  X(UNRESOLVED_IN_TIME, "unresolved_in_time")                                                                          \
  /* The answer. */                                                                                                    \
  X(OUT_OF_RANGE, "out_of_range")                                                                                      \
  X(TABLE_RANGE, "table_range")                                                                                        \
  X(COARSE_MESH, "coarse_mesh")                                                                                        \
  X(LOCKING, "locking")                                                                                                \
  X(UNRESOLVED_PEAK, "unresolved_peak")                                                                                \
  X(FEW_MODES, "few_modes")                                                                                            \
  X(FIXED_DIRECTION, "fixed_direction")                                                                                \
  X(BIFURCATION, "bifurcation")                                                                                        \
  X(LARGE_DEFORMATION, "large_deformation")                                                                            \
  X(SOFTENING, "softening")                                                                                            \
  X(IMBALANCE, "imbalance")                                                                                            \
  X(ROUNDING, "rounding")                                                                                              \
  /* Restarts. */                                                                                                      \
  X(NOTHING_SOLVED, "nothing_solved")                                                                                  \
  X(HISTORY_GAP, "history_gap")                                                                                        \
  X(PROBE_MOVED, "probe_moved")                                                                                        \
  /* The job. */                                                                                                       \
  X(UNUSED_OPTION, "unused_option")                                                                                    \
  X(LONE_TASKS, "lone_tasks")                                                                                          \
  X(SHARED_GPU, "shared_gpu")

#define WARNING_ENUMERATOR(kind, name) WARNING_##kind,
typedef enum { WARNING_KINDS(WARNING_ENUMERATOR) } WarningKind;

/* Only the first rank's call counts. A warning should give the size of the doubt, its place, and the remedy. */
__attribute__((format(printf, 2, 3))) void warn(WarningKind kind, const char *format, ...);

/* The same for a doubt that no later result replaces, so it is never held back. */
__attribute__((format(printf, 2, 3))) void warn_at_once(WarningKind kind, const char *format, ...);

/* For a result that a later one may replace, as in an adaptive run. Drops the warnings that are being held, and holds
 * the coming ones back until release_warnings. */
void hold_warnings(void);
void release_warnings(void);
/* For one of several results, of which only one is going to count. The first ends the holding, and returns the warnings
 * as a new list. */
json_t *take_held_warnings(void);
void give_warnings(const json_t *list);

/* For the cases of one job, each of which has its own. Drops the held warnings too. */
size_t warning_count(void);
void forget_warnings_after(size_t count);

/* A new list of the warnings so far, each with its `kind` and its `text`. It is empty on the other ranks. */
json_t *list_warnings(void);
/* Collective. */
bool has_warnings(void);
