/* The arguments of the simplex kernels, and the layout of their data.
 *
 * Some 20 to 50 tetrahedra share a vertex, which is too many to color. So the kernel works on clusters of consecutive
 * cells, and the clusters are colored. A cluster reads each of its distinct nodes once, and writes each once.
 *
 * On the GPU, each node of each cell has a slot for its result. A cluster's nodes are sorted by how many slots they
 * have, and the slots are stored in layers. Layer k has the k-th slot of every node that has one:
 *
 *   node       0  1  2  3  4
 *   layer 0    0  1  2  3  4
 *   layer 1    5  6  7
 *   layer 2    8
 *
 * Neighboring threads then add up neighboring nodes from neighboring slots, in about as many steps each. */
#pragma once
#include "operator/kernels/args.h"

typedef struct {
  int32_t first_node, first_layer; /* in the arrays of all clusters */
  uint16_t node_count, layer_count, cell_count;
} Cluster;

/* A link says which of the cluster's nodes a cell's node is, and which slot it has. The links of an idle cell name the
 * node after the last. */
PORTABLE_INLINE uint32_t make_link(int node, int slot) { return (uint32_t)slot << 16 | (uint32_t)node; }
PORTABLE_INLINE uint32_t linked_node(uint32_t link) { return link & 0xFFFFu; }
PORTABLE_INLINE uint32_t linked_slot(uint32_t link) { return link >> 16; }

/* The arrays are on the operator's device. */
typedef struct {
  int32_t count;
  int most_nodes, most_layers;
  Cluster *list;
  uint32_t *indices;      /* [node][component], with the flags of kernels/args.h */
  uint32_t *links;        /* [cluster][the cell's node][cell] */
  uint16_t *layer_starts; /* a cluster has one for each layer, and one more for the end */
} Clusters;

/* Adds up the slots of one entry, which is a component of a node. */
#define ADD_SLOTS(sum, slots, layer_starts, layer_count, entry, components)                                            \
  for (int layer = 0, position = (entry);                                                                              \
       layer < (layer_count) && position < (layer_starts)[layer + 1] * (components);                                   \
       position = (layer_starts)[++layer] * (components) + (entry))                                                    \
  (sum) += (slots)[position]

/* The members that CellArgs has too mean the same. All data of cells and points are indexed [cluster][item][cell]. */
typedef struct {
  const void *src;
  void *dst;
  uint32_t spare_entry, zero_flags;
  Clusters clusters;
  const void *constants, *stiffness, *mass, *drift, *parameters, *hoop;
  bool has_mass;
  AnisotropicLaw law;

  const int32_t *predecessors;
  int32_t predecessor_width;
  uint32_t *finished;
  uint32_t launch;
} SimplexArgs;

typedef enum {
  SCALAR_AFFINE,
  SCALAR_STORED,
  SCALAR_MASS,
  COUPLED_AFFINE,
  ORTHOTROPIC_AFFINE, /* of a uniform law */
  COUPLED_STORED,
  ANISOTROPIC_STORED,

  SIMPLEX_FORM_COUNT
} SimplexForm;

typedef struct {
  int cells_per_cluster;
  void (*run_on_cpu)(const SimplexArgs *args);
  GpuKernel on_gpu;
} SimplexKernel;

/* Each build of cpu.c or gpu.cu defines one such array, indexed by SimplexForm. The set is 0 or FP32_SET. */
#define SIMPLEX_KERNELS(device, dim, degree, set) SIMPLEX_KERNELS_NAME(device, dim, degree, set)
#define SIMPLEX_KERNELS_NAME(device, dim, degree, set) device##_simplex_##dim##d_p##degree##_q##set

#ifndef __CUDACC__
SimplexKernel *simplex_kernel(Device device, Precision precision, int dim, int degree, SimplexForm form);
#endif
