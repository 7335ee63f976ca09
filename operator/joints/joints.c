#include "operator/joints/joints.h"
#include "device/memory.h"
#include <petscsf.h>

PetscErrorCode fetch_for_others(const Joints *joints, size_t bytes, const void *of_faces, void *of_others) {
  PetscFunctionBeginUser;
  MPI_Datatype record;
  void *fetched;
  PetscCall(memory_allocate(ON_HOST, joints->others.count * bytes, &fetched));
  PetscCallMPI(MPI_Type_contiguous((int)bytes, MPI_BYTE, &record));
  PetscCallMPI(MPI_Type_commit(&record));
  PetscCall(PetscSFBcastBegin(joints->to_others, record, of_faces, fetched, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(joints->to_others, record, of_faces, fetched, MPI_REPLACE));
  PetscCallMPI(MPI_Type_free(&record));
  memcpy(of_others, &fetched, sizeof fetched);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode gather_records(MPI_Comm comm, size_t bytes, int count, const void *own, size_t *total, void *all) {
  PetscFunctionBeginUser;
  int ranks, *counts, *starts;
  MPI_Datatype record;
  char *gathered;
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  PetscCall(PetscCalloc2(ranks, &counts, ranks + 1, &starts));
  PetscCallMPI(MPI_Allgather(&count, 1, MPI_INT, counts, 1, MPI_INT, comm));
  for (int r = 0; r < ranks; r++) starts[r + 1] = starts[r] + counts[r];
  *total = (size_t)starts[ranks];
  PetscCall(PetscMalloc1(*total * bytes, &gathered));
  PetscCallMPI(MPI_Type_contiguous((int)bytes, MPI_BYTE, &record));
  PetscCallMPI(MPI_Type_commit(&record));
  PetscCallMPI(MPI_Allgatherv(own, count, record, gathered, counts, starts, record, comm));
  PetscCallMPI(MPI_Type_free(&record));
  PetscCall(PetscFree2(counts, starts));
  memcpy(all, &gathered, sizeof gathered);
  PetscFunctionReturn(PETSC_SUCCESS);
}
