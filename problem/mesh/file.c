#include "problem/mesh/file.h"
#include "device/profile.h"
#include "problem/mesh/cad.h"
#include "problem/values.h"
#include "problem/warnings.h"

static PetscErrorCode import_and_broadcast(ImportedMesh *file) {
  PetscFunctionBeginUser;
  PetscCall(profile_begin(EVENT_READ_MESH));
  int code = is_first_rank() ? (int)mesh_import(file->path, file->choice, file->is_periodic, &file->order,
                                                &file->coarse, &file->facts)
                             : 0;
  PetscCallMPI(MPI_Bcast(&code, 1, MPI_INT, 0, PETSC_COMM_WORLD));
  PetscCall(fail_together((PetscErrorCode)code, code && is_first_rank() ? last_error_message().text : ""));
  PetscCall(coarse_mesh_broadcast(PETSC_COMM_WORLD, &file->coarse));
  PetscCallMPI(MPI_Bcast(&file->facts, sizeof file->facts, MPI_BYTE, 0, PETSC_COMM_WORLD));
  PetscCall(profile_end(EVENT_READ_MESH));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool take_over(ImportedMesh *earlier, ImportedMesh *file) {
  if (!earlier || earlier->is_lent || earlier->coarse.tree_count == 0 || strcmp(earlier->path, file->path) != 0 ||
      earlier->choice != file->choice || earlier->is_periodic != file->is_periodic)
    return false;
  file->order = earlier->order;
  file->coarse = earlier->coarse;
  file->facts = earlier->facts;
  return earlier->is_lent = true;
}

PetscErrorCode read_mesh_file(const ProblemReader *reader, Value *section, ElementChoice choice, ImportedMesh *file) {
  PetscFunctionBeginUser;
  Value *cad = value_find(section, "cad"), *setting = cad ? cad : value_find(section, "file"), *periodic;
  const char *path = "";
  PetscCall(read_input_path(reader->document, reader->path, setting, &path));
  PetscCall(key_or_default(reader->document, section, "periodic", "false", &periodic));
  PetscCall(read_boolean(periodic, &file->is_periodic));

  *(cad ? &file->cad_path : &file->path) = path;
  file->choice = cad && choice == CHOICE_OPEN ? CHOICE_SIMPLICES : choice;
  if (cad) PetscCall(provide_cad_mesh(reader, section, path, &file->path, &file->cad));
  if (!take_over(reader->earlier_mesh, file)) PetscCall(import_and_broadcast(file));
  PetscCall(make_path_absolute(reader->document, path, setting));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode reorder_mesh_file(CellOrder order, ImportedMesh *file) {
  PetscFunctionBeginUser;
  PetscCall(coarse_mesh_destroy(&file->coarse));
  PetscCall(PetscFree(file->order.runs));
  file->order = order;
  PetscCall(import_and_broadcast(file));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode imported_mesh_destroy(ImportedMesh *file) {
  PetscFunctionBeginUser;
  json_decref(file->cad);
  if (!file->is_lent) PetscCall(coarse_mesh_destroy(&file->coarse));
  if (!file->is_lent) PetscCall(PetscFree(file->order.runs));
  *file = (ImportedMesh){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

void warn_of_loose_parts(const ImportedMesh *file, const Equation *equation) {
  const MeshFacts *facts = &file->facts;
  if (file->cad_path && file->coarse.body_count > 1)
    warn(WARNING_LOOSE_CONTACT,
         "%s: its solids form %d separate bodies, which are %s each other; if %s should pass, close the gaps between "
         "them in the CAD file, however small they are, or add joints",
         file->cad_path, file->coarse.body_count, equation->unjoined, equation->transmitted);
  else if (facts->has_unconnected_contact)
    warn(WARNING_LOOSE_CONTACT,
         "%s: %s and %s touch at %s without sharing nodes, so they are %s each other; if %s should pass, "
         "mesh them as one (in Gmsh, with BooleanFragments or Coherence), or add joints",
         file->path, facts->touching[0].name, facts->touching[1].name,
         point_phrase(file->coarse.dim, facts->touching[0].at).text, equation->unjoined, equation->transmitted);
}

void warn_of_mesh_file(const ImportedMesh *file, bool is_axisymmetric) {
  const MeshFacts *facts = &file->facts;
  warn_of_cad_file(file->cad_path, file->cad);
  if (facts->overlap_share > 0)
    warn(WARNING_MESH_OVERLAP,
         "%s: about %.2g%% of a body lies inside another, as does %s at %s. Both count in the results, and contact is "
         "not solved; mesh them as one",
         file->path, 100 * facts->overlap_share, facts->overlapping.name,
         point_phrase(file->coarse.dim, facts->overlapping.at).text);
  if (facts->left_out_count)
    warn(WARNING_LEFT_OUT_ELEMENTS,
         "%s: %s element%s left out, as Tessera solves on no shells, beams, springs, masses or networks; "
         "mesh what matters with solid cells",
         file->path, count_phrase((double)facts->left_out_count).text, facts->left_out_count == 1 ? " is" : "s are");
  if (facts->surplus_count)
    warn(WARNING_SURPLUS_NODES,
         "%s: %s element%s more nodes than the type has. Those are passed over, so check the type", file->path,
         count_phrase((double)facts->surplus_count).text, facts->surplus_count == 1 ? " lists" : "s list");
  if (facts->untangled_count)
    warn(WARNING_UNTANGLED_CELLS,
         "%s: %s curved cell%s tangled, so nodes between the corners were moved, by up to %.3g in %s at %s, "
         "in the file's units; for the true shape use smaller cells there, or Gmsh's -optimize_ho",
         file->path, count_phrase((double)facts->untangled_count).text, facts->untangled_count == 1 ? " was" : "s were",
         facts->largest_move, facts->untangled.name, point_phrase(file->coarse.dim, facts->untangled.at).text);
  if (facts->is_axisymmetric && !is_axisymmetric)
    warn(WARNING_AXISYMMETRIC_ELEMENTS,
         "%s: the elements are axisymmetric, but are solved as a plane section; use plane: axisymmetric", file->path);
}
