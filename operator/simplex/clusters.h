/* Lays out the nodes of a schedule's batches as the clusters of args.h. */
#pragma once
#include "operator/groups/schedule.h"
#include "operator/simplex/args.h"

/* `written` flags the entries that earlier clusters add to, and gets these clusters' too. If it is NULL, no index is
 * marked as a first write. *bytes grows by what an apply reads. */
PetscErrorCode clusters_create(Device device, const Elements *elements, const Schedule *schedule,
                               const bool *constrained, bool *written, Clusters *clusters, size_t *bytes);
PetscErrorCode clusters_destroy(Device device, Clusters *clusters);

/* The shared memory that gpu.cu needs for a cluster of `cells` cells. */
size_t cluster_shared_bytes(const Clusters *clusters, const Elements *elements, int cells, Precision precision);
