/* The boundary faces that are joined to others, with which they share no nodes. model/joints/ finds them. */
#pragma once
#include "operator/geometry/geometry.h"
#include "partition/rigid_map.h"
#include <petscsftypes.h>

/* One of this rank's faces, with the faces of one other part that it overlaps. Each overlap is in exactly one link. */
typedef struct {
  int32_t face;
  CellFace side;
  int32_t first_partner, partner_count;
  int map;            /* takes the face to where its partners really are */
  double conductance; /* infinite for a bond */
  bool uses_flux;     /* the material behind the face never changes, so its flux can be stored */
  double tightening;  /* a factor of at least 1 on the penalty */
  int joint;          /* the caller's number for it */
  bool is_reversed;   /* the face is on the joint's second side */
} Link;

typedef struct Joints {
  int32_t link_count;
  Link *links;       /* in the order of their faces */
  int32_t *partners; /* each is one of `others` */
  /* Faces of any rank, without their DoFs. Those of a periodic side have been moved onto the opposite one. */
  Elements others;
  PetscSF to_others; /* from each rank's boundary faces */
  int map_count;
  const RigidMap *maps; /* the first is the identity */
  int32_t *assemblies;  /* [body]: the lowest body that it is joined to, directly or not */
} Joints;

/* Collective. `of_faces` has so many bytes for each of this rank's boundary faces. `of_others` points at a pointer,
 * which gets a new array on the host. */
PetscErrorCode fetch_for_others(const Joints *joints, size_t bytes, const void *of_faces, void *of_others);

/* Collective. Every rank gets the records of all ranks, in their order. `all` points at a pointer, which gets a new
 * array from PetscMalloc. */
PetscErrorCode gather_records(MPI_Comm comm, size_t bytes, int count, const void *own, size_t *total, void *all);

/* `joints` may be NULL. */
static inline int32_t assembly_of_cell(const Joints *joints, const Mesh *mesh, int32_t cell) {
  return joints ? joints->assemblies[mesh_cell_body(mesh, cell)] : mesh_cell_body(mesh, cell);
}
