/* The machine that a rank runs on, and its share of it. */
#pragma once
#include <petscsys.h>

typedef struct {
  int ranks;              /* on this node */
  int threads;            /* the cores that this rank may use without crowding the others */
  int threads_if_unbound; /* what it would have if Open MPI's mpirun had not bound it */
} Node;

/* Collective. */
PetscErrorCode node_query(MPI_Comm comm, Node *node);

/* What all ranks of this node may use together: its memory, or the control group's limit if that is lower. */
double node_memory_bytes(void);
/* The most memory that this process has held. */
double process_peak_bytes(void);
