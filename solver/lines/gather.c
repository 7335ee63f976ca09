/* A line that the partition cuts would smooth badly at the cuts. So its pieces agree on one rank, and move there. */
#include "device/memory.h"
#include "solver/algebraic/row_exchange.h"
#include "solver/lines/line_graph.h"

static PetscErrorCode send_nodes(const LineGraph *graph, PetscInt count, const PetscInt *targets, const LineNode *nodes,
                                 PetscInt *arrived_count, LineNode **arrived) {
  return send_to_owners(graph->comm, graph->owned, count, targets, sizeof *nodes, nodes, arrived_count, arrived);
}

static LineNode *owned_node(const LineGraph *graph, PetscInt number) {
  return &graph->nodes[number - graph->owned.first];
}

static PetscErrorCode add_ghosts_to_owners(LineGraph *graph) {
  PetscFunctionBeginUser;
  const PetscInt count = graph->count - graph->owned.count;
  PetscInt *targets, arrived_count;
  LineNode *ghosts = &graph->nodes[graph->owned.count], *arrived;
  PetscCall(PetscMalloc1(count, &targets));
  for (PetscInt k = 0; k < count; k++) targets[k] = ghosts[k].number;
  PetscCall(send_nodes(graph, count, targets, ghosts, &arrived_count, &arrived));
  for (const LineNode *part = arrived; part < arrived + arrived_count; part++) {
    owned_node(graph, part->number)->to_ground += part->to_ground;
    for (int side = 0; side < 2; side++)
      if (part->linked[side] != NO_LINK)
        add_link(owned_node(graph, part->number), part->linked[side], part->conductances[side]);
  }
  graph->count = graph->owned.count;
  PetscCall(PetscFree(targets));
  PetscCall(PetscFree(arrived));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool leads_abroad(const LineGraph *graph, const LineNode *node, int side) {
  return node->linked[side] != NO_LINK && !share_has(graph->owned, node->linked[side]);
}

static bool is_linked_to(const LineNode *node, PetscInt number) {
  return node->linked[0] == number || node->linked[1] == number;
}

/* A link from an owned node to another rank's. The line goes to the rank of the node that `leader` names. */
typedef struct {
  PetscInt from, to, leader;
} Crossing;

typedef struct {
  PetscInt count, *targets;
  Crossing *list;
} Crossings;

static PetscErrorCode list_crossings(const LineGraph *graph, Crossings *crossings) {
  PetscFunctionBeginUser;
  PetscInt count = 0;
  const PetscInt nodes = graph->owned.count < graph->owned.total ? graph->owned.count : 0;
  for (const LineNode *node = graph->nodes; node < graph->nodes + nodes; node++)
    count += leads_abroad(graph, node, 0) + leads_abroad(graph, node, 1);
  *crossings = (Crossings){0};
  PetscCall(PetscMalloc2(count + 1, &crossings->list, count + 1, &crossings->targets));
  for (const LineNode *node = graph->nodes; crossings->count < count; node++)
    for (int side = 0; side < 2; side++)
      if (leads_abroad(graph, node, side)) {
        crossings->targets[crossings->count] = node->linked[side];
        crossings->list[crossings->count++] = (Crossing){node->number, node->linked[side], node->number};
      }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode send_crossings(const LineGraph *graph, const Crossings *crossings, PetscInt *count,
                                     Crossing **arrived) {
  return send_to_owners(graph->comm, graph->owned, crossings->count, crossings->targets, sizeof(Crossing),
                        crossings->list, count, arrived);
}

/* Where lines branch, as at hanging nodes, a node may have kept a link that its neighbor has not. */
static PetscErrorCode ground_one_sided_links(LineGraph *graph) {
  PetscFunctionBeginUser;
  Crossings crossings;
  Crossing *arrived;
  PetscInt count;
  bool(*is_mutual)[2];
  PetscCall(list_crossings(graph, &crossings));
  PetscCall(send_crossings(graph, &crossings, &count, &arrived));
  PetscCall(memory_allocate(ON_HOST, graph->count * sizeof *is_mutual, &is_mutual));
  for (const Crossing *crossing = arrived; crossing < arrived + count; crossing++)
    for (int side = 0; side < 2; side++)
      is_mutual[crossing->to - graph->owned.first][side] |=
          owned_node(graph, crossing->to)->linked[side] == crossing->from;
#pragma omp parallel for
  for (PetscInt k = 0; k < graph->count; k++)
    for (int side = 0; side < 2; side++)
      if (share_has(graph->owned, graph->nodes[k].linked[side]))
        is_mutual[k][side] = is_linked_to(owned_node(graph, graph->nodes[k].linked[side]), graph->nodes[k].number);
#pragma omp parallel for
  for (PetscInt k = 0; k < graph->count; k++)
    for (int side = 0; side < 2; side++)
      if (!is_mutual[k][side]) ground_link(&graph->nodes[k], side);
  PetscCall(memory_free(ON_HOST, &is_mutual));
  PetscCall(PetscFree(arrived));
  PetscCall(PetscFree2(crossings.list, crossings.targets));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The numbers are scrambled, so that the lines spread evenly over the ranks that they pass. */
static bool outranks(PetscInt a, PetscInt b) {
  const uint64_t scrambler = 0x9E3779B97F4A7C15U;
  return (uint64_t)a * scrambler > (uint64_t)b * scrambler;
}

/* Gives a piece of a line the leader that comes in over a crossing, if that outranks its own. */
static bool follow_leader(const LineGraph *graph, Crossing crossing, PetscInt *leaders) {
  bool has_changed = false;
  for (PetscInt from = crossing.from, at = crossing.to; share_has(graph->owned, at);) {
    PetscInt *leader = &leaders[at - graph->owned.first];
    if (*leader != NO_LINK && !outranks(crossing.leader, *leader)) break;
    *leader = crossing.leader;
    has_changed = true;
    const LineNode *node = owned_node(graph, at);
    at = node->linked[side_away_from(node, from)];
    from = node->number;
  }
  return has_changed;
}

/* Each round carries the leaders over one more cut. A line that has no cut gets none. */
static PetscErrorCode elect_leaders(const LineGraph *graph, Crossings *crossings, PetscInt *leaders) {
  PetscFunctionBeginUser;
  for (PetscInt k = 0; k < graph->count; k++) leaders[k] = NO_LINK;
  for (const Crossing *own = crossings->list; own < crossings->list + crossings->count; own++)
    follow_leader(graph, (Crossing){own->to, own->from, own->leader}, leaders);
  for (bool has_changed = true; has_changed;) {
    Crossing *arrived;
    PetscInt count;
    for (Crossing *own = crossings->list; own < crossings->list + crossings->count; own++)
      own->leader = leaders[own->from - graph->owned.first];
    PetscCall(send_crossings(graph, crossings, &count, &arrived));
    has_changed = false;
    for (PetscInt k = 0; k < count; k++) has_changed |= follow_leader(graph, arrived[k], leaders);
    PetscCall(PetscFree(arrived));
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &has_changed, 1, MPI_C_BOOL, MPI_LOR, graph->comm));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int compare_nodes(const void *a, const void *b) {
  const PetscInt x = ((const LineNode *)a)->number, y = ((const LineNode *)b)->number;
  return (x > y) - (x < y);
}

static PetscErrorCode move_to_leaders(LineGraph *graph, PetscInt *leaders) {
  PetscFunctionBeginUser;
  PetscInt count = 0, arrived_count;
  LineNode *leaving, *arrived, *all;
  for (PetscInt k = 0; k < graph->count; k++) count += leaders[k] != NO_LINK && !share_has(graph->owned, leaders[k]);
  PetscCall(PetscMalloc1(count, &leaving));
  for (PetscInt k = 0, next = 0; next < count; k++) {
    if (leaders[k] == NO_LINK || share_has(graph->owned, leaders[k])) continue;
    leaving[next] = graph->nodes[k];
    leaders[next++] = leaders[k];
    graph->nodes[k] = (LineNode){.number = graph->nodes[k].number, .linked = {NO_LINK, NO_LINK}};
  }
  PetscCall(send_nodes(graph, count, leaders, leaving, &arrived_count, &arrived));
  qsort(arrived, (size_t)arrived_count, sizeof *arrived, compare_nodes);
  PetscCall(memory_allocate(ON_HOST, (graph->count + arrived_count) * sizeof *all, &all));
  PetscCall(PetscArraycpy(all, graph->nodes, graph->count));
  if (arrived_count > 0) PetscCall(PetscArraycpy(&all[graph->count], arrived, arrived_count));
  PetscCall(memory_free(ON_HOST, &graph->nodes));
  graph->nodes = all;
  graph->count += arrived_count;
  PetscCall(PetscFree(leaving));
  PetscCall(PetscFree(arrived));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode gather_lines(LineGraph *graph) {
  PetscFunctionBeginUser;
  Crossings crossings;
  PetscInt *leaders;
  PetscCall(add_ghosts_to_owners(graph));
  PetscCall(ground_one_sided_links(graph));
  PetscCall(list_crossings(graph, &crossings));
  bool has_cuts = crossings.count > 0;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &has_cuts, 1, MPI_C_BOOL, MPI_LOR, graph->comm));
  if (has_cuts) {
    PetscCall(PetscMalloc1(graph->count, &leaders));
    PetscCall(elect_leaders(graph, &crossings, leaders));
    PetscCall(move_to_leaders(graph, leaders));
    PetscCall(PetscFree(leaders));
  }
  PetscCall(PetscFree2(crossings.list, crossings.targets));
  PetscFunctionReturn(PETSC_SUCCESS);
}
