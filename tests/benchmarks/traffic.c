/* Preloaded into a run, this counts what each rank asks of MPI, PETSc and p4est included. At the end the first rank
 * prints the largest of each count, as "traffic: JSON". A persistent send counts once. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum { PEERS, SENT, RECEIVED, GATHERED, BROADCAST, LARGEST_REDUCTION, ALL_TO_ALLS, WRITTEN, COUNTS } Count;
static const char *const names[COUNTS] = {"peers",          "sent_bytes",      "received_bytes",
                                          "gathered_bytes", "broadcast_bytes", "largest_reduction_bytes",
                                          "all_to_alls",    "written_bytes"};
enum { MOST_RANKS = 4096 };
static long counts[COUNTS], sent_to[MOST_RANKS];

static long bytes_of(long count, MPI_Datatype type) {
  int size;
  PMPI_Type_size(type, &size);
  return count * size;
}

static void note_send(int count, MPI_Datatype type, int to, MPI_Comm comm) {
  MPI_Group group, world;
  int peer;
  PMPI_Comm_group(comm, &group);
  PMPI_Comm_group(MPI_COMM_WORLD, &world);
  PMPI_Group_translate_ranks(group, 1, &to, world, &peer);
  PMPI_Group_free(&group);
  PMPI_Group_free(&world);
  if (peer >= 0 && peer < MOST_RANKS) sent_to[peer] += bytes_of(count, type);
}

/* With one count for all ranks, or a list of them. */
static void note_gather(int count, const int *list, MPI_Datatype type, MPI_Comm comm) {
  int ranks;
  PMPI_Comm_size(comm, &ranks);
  for (int rank = 0; rank < ranks; rank++) counts[GATHERED] += bytes_of(list ? list[rank] : count, type);
}

static int is_rank(int wanted, MPI_Comm comm) {
  int rank;
  PMPI_Comm_rank(comm, &rank);
  return rank == wanted;
}

#define INTERCEPT(name, parameters, arguments, counting)                                                               \
  int MPI_##name parameters {                                                                                          \
    counting;                                                                                                          \
    return PMPI_##name arguments;                                                                                      \
  }
#define INTERCEPT_SEND(name)                                                                                           \
  INTERCEPT(name,                                                                                                      \
            (const void *out, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request *request),     \
            (out, count, type, to, tag, comm, request), note_send(count, type, to, comm))
#define SENDING const void *out, int sent, MPI_Datatype sent_type, void *in

INTERCEPT_SEND(Isend)
INTERCEPT_SEND(Issend)
INTERCEPT_SEND(Send_init)
INTERCEPT(Send, (const void *out, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm),
          (out, count, type, to, tag, comm), note_send(count, type, to, comm))
INTERCEPT(Allgather, (SENDING, int count, MPI_Datatype type, MPI_Comm comm),
          (out, sent, sent_type, in, count, type, comm), note_gather(count, NULL, type, comm))
INTERCEPT(Allgatherv, (SENDING, const int *list, const int *starts, MPI_Datatype type, MPI_Comm comm),
          (out, sent, sent_type, in, list, starts, type, comm), note_gather(0, list, type, comm))
INTERCEPT(Gather, (SENDING, int count, MPI_Datatype type, int root, MPI_Comm comm),
          (out, sent, sent_type, in, count, type, root, comm),
          if (is_rank(root, comm)) note_gather(count, NULL, type, comm))
INTERCEPT(Gatherv, (SENDING, const int *list, const int *starts, MPI_Datatype type, int root, MPI_Comm comm),
          (out, sent, sent_type, in, list, starts, type, root, comm),
          if (is_rank(root, comm)) note_gather(0, list, type, comm))
INTERCEPT(Alltoall, (SENDING, int count, MPI_Datatype type, MPI_Comm comm),
          (out, sent, sent_type, in, count, type, comm), counts[ALL_TO_ALLS]++)
INTERCEPT(Alltoallv,
          (const void *out, const int *sent, const int *from, MPI_Datatype sent_type, void *in, const int *list,
           const int *starts, MPI_Datatype type, MPI_Comm comm),
          (out, sent, from, sent_type, in, list, starts, type, comm), counts[ALL_TO_ALLS]++)
INTERCEPT(Bcast, (void *data, int count, MPI_Datatype type, int root, MPI_Comm comm), (data, count, type, root, comm),
          counts[BROADCAST] += bytes_of(count, type))
INTERCEPT(Allreduce, (const void *out, void *in, int count, MPI_Datatype type, MPI_Op operation, MPI_Comm comm),
          (out, in, count, type, operation, comm),
          if (bytes_of(count, type) > counts[LARGEST_REDUCTION]) counts[LARGEST_REDUCTION] = bytes_of(count, type))

static long written_bytes(void) {
  char line[64];
  long bytes = 0;
  FILE *io = fopen("/proc/self/io", "r");
  while (io && fgets(line, sizeof line, io))
    if (strncmp(line, "wchar:", 6) == 0) bytes = strtol(line + 6, NULL, 10);
  if (io) fclose(io);
  return bytes;
}

int MPI_Finalize(void) {
  for (int peer = 0; peer < MOST_RANKS; peer++) {
    counts[PEERS] += sent_to[peer] > 0;
    counts[SENT] += sent_to[peer];
  }
  counts[WRITTEN] = written_bytes();
  PMPI_Reduce_scatter_block(sent_to, &counts[RECEIVED], 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  PMPI_Allreduce(MPI_IN_PLACE, counts, COUNTS, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
  for (Count count = 0; count < COUNTS && is_rank(0, MPI_COMM_WORLD); count++)
    printf("%s\"%s\": %ld%s", count ? ", " : "traffic: {", names[count], counts[count],
           count == COUNTS - 1 ? "}\n" : "");
  return PMPI_Finalize();
}
