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
