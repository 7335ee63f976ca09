#include "operator/simplex/clusters.h"
#include "device/memory.h"

enum { MOST_CELLS = 256, MOST_SLOTS = MOST_CELLS * MAX_SIMPLEX_NODES, MOST_LAYERS = 4 * MOST_CELLS, BUCKETS = 1 << 14 };

/* A cluster's distinct nodes, in the order in which its cells first name them. */
typedef struct {
  int count;
  int32_t dofs[MOST_SLOTS];
  uint16_t valences[MOST_SLOTS];
  uint16_t buckets[BUCKETS]; /* a hash table of the nodes, which counts from 1 */
} NodeSet;

static int insert_node(NodeSet *set, uint32_t mask, int32_t dof) {
  uint32_t bucket = (uint32_t)dof * 2654435761U >> 16 & mask;
  while (set->buckets[bucket] && set->dofs[set->buckets[bucket] - 1] != dof) bucket = (bucket + 1) & mask;
  if (!set->buckets[bucket]) {
    set->dofs[set->count] = dof;
    set->valences[set->count] = 0;
    set->buckets[bucket] = (uint16_t)++set->count;
  }
  return set->buckets[bucket] - 1;
}

/* Fills in the cluster's counts and its links. `dofs` and `layer_starts` get its sorted nodes and its layers. */
static void describe_cluster(const Elements *elements, int width, const int32_t *members, Cluster *cluster,
                             uint32_t *links, int32_t *dofs, uint16_t *layer_starts) {
  const int nodes = dofs_per_element(elements);
  NodeSet set;
  uint32_t buckets = 1;
  while (buckets <= (uint32_t)(width * nodes)) buckets *= 2;
  set.count = 0;
  memset(set.buckets, 0, buckets * sizeof *set.buckets);
  uint16_t layer_sizes[MOST_LAYERS + 1] = {0};
  int cells = 0, layers = 0;
  /* For now, a link has the layer in place of the slot. */
  for (; cells < width && members[cells] != IDLE_SLOT; cells++)
    for (int k = 0; k < nodes; k++) {
      const int node = insert_node(&set, buckets - 1, elements->dofs[(size_t)members[cells] * nodes + k]),
                layer = set.valences[node]++;
      links[k * width + cells] = make_link(node, layer);
      layer_sizes[layer]++;
      layers = PetscMax(layers, layer + 1);
    }
  layer_starts[0] = 0;
  for (int layer = 0; layer < layers; layer++) layer_starts[layer + 1] = layer_starts[layer] + layer_sizes[layer];

  /* The nodes with v slots come after all that are in layer v. */
  uint16_t *next_of_valence = layer_sizes, places[MOST_SLOTS];
  for (int node = 0; node < set.count; node++)
    dofs[places[node] = next_of_valence[set.valences[node]]++] = set.dofs[node];
  for (int k = 0; k < nodes * width; k++) {
    const int place = k % width < cells ? places[linked_node(links[k])] : set.count;
    links[k] = make_link(place, k % width < cells ? layer_starts[linked_slot(links[k])] + place : 0);
  }
  *cluster =
      (Cluster){.node_count = (uint16_t)set.count, .layer_count = (uint16_t)layers, .cell_count = (uint16_t)cells};
}

static void write_indices(int count, const int32_t *dofs, int components, const bool *constrained, bool *written,
                          uint32_t *indices) {
  for (int node = 0; node < count; node++)
    for (int c = 0, entry = dofs[node] * components; c < components; c++, entry++) {
      *indices++ = (uint32_t)entry | (constrained[entry] ? INDEX_CONSTRAINED : 0) |
                   (written && !written[entry] ? INDEX_FIRST_WRITE : 0);
      if (written) written[entry] = true;
    }
}

PetscErrorCode clusters_create(Device device, const Elements *elements, const Schedule *schedule,
                               const bool *constrained, bool *written, Clusters *clusters, size_t *bytes) {
  PetscFunctionBeginUser;
  const int width = schedule->cells_per_batch, components = components_of(elements);
  const size_t count = (size_t)schedule->batch_count, slots = (size_t)width * dofs_per_element(elements);
  const size_t layer_stride = (size_t)width * corners_per_element(elements) + 1;
  int32_t *dofs;
  uint16_t *layer_starts;
  *clusters = (Clusters){.count = schedule->batch_count};
  PetscCall(memory_allocate(ON_HOST, count * sizeof(Cluster), &clusters->list));
  PetscCall(memory_allocate(ON_HOST, count * slots * sizeof(uint32_t), &clusters->links));
  PetscCall(PetscMalloc2(count * slots, &dofs, count * layer_stride, &layer_starts));
#pragma omp parallel for
  for (size_t k = 0; k < count; k++)
    describe_cluster(elements, width, &schedule->slots[k * width], &clusters->list[k], &clusters->links[k * slots],
                     &dofs[k * slots], &layer_starts[k * layer_stride]);

  size_t nodes = 0, layers = 0;
  for (Cluster *cluster = clusters->list; cluster < clusters->list + count; cluster++) {
    cluster->first_node = (int32_t)nodes;
    cluster->first_layer = (int32_t)layers;
    nodes += cluster->node_count;
    layers += cluster->layer_count + 1;
    clusters->most_nodes = PetscMax(clusters->most_nodes, cluster->node_count);
    clusters->most_layers = PetscMax(clusters->most_layers, cluster->layer_count);
  }
  PetscCheck(nodes <= INT32_MAX, PETSC_COMM_SELF, PETSC_ERR_SUP, "a rank has too many cells; use more ranks");
  PetscCall(memory_allocate(ON_HOST, nodes * components * sizeof(uint32_t), &clusters->indices));
  PetscCall(memory_allocate(ON_HOST, layers * sizeof(uint16_t), &clusters->layer_starts));
  for (size_t k = 0; k < count; k++) {
    const Cluster *cluster = &clusters->list[k];
    write_indices(cluster->node_count, &dofs[k * slots], components, constrained, written,
                  &clusters->indices[(size_t)cluster->first_node * components]);
    PetscCall(PetscArraycpy(&clusters->layer_starts[cluster->first_layer], &layer_starts[k * layer_stride],
                            cluster->layer_count + 1));
  }
  PetscCall(PetscFree2(dofs, layer_starts));

  void *arrays[] = {&clusters->list, &clusters->links, &clusters->indices, &clusters->layer_starts};
  const size_t sizes[] = {count * sizeof(Cluster), count * slots * sizeof(uint32_t),
                          nodes * components * sizeof(uint32_t), layers * sizeof(uint16_t)};
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(arrays); a++) {
    PetscCall(memory_move(device, sizes[a], arrays[a]));
    *bytes += sizes[a];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode clusters_destroy(Device device, Clusters *clusters) {
  PetscFunctionBeginUser;
  void *arrays[] = {&clusters->list, &clusters->links, &clusters->indices, &clusters->layer_starts};
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(arrays); a++) PetscCall(memory_free(device, arrays[a]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

size_t cluster_shared_bytes(const Clusters *clusters, const Elements *elements, int cells, Precision precision) {
  return (size_t)(cells * dofs_per_element(elements) + clusters->most_nodes) * components_of(elements) *
             entry_bytes(precision) +
         (clusters->most_layers + 1) * sizeof(uint16_t);
}
