#include "model/joints/warnings.h"
#include "model/joints/find.h"
#include "model/mesh/selectors.h"
#include "problem/warnings.h"

/* The share of an area that may be left out, or be counted wrongly, without a warning. */
static const double SLIGHT_SHARE = 0.01;

/* A condition acts on a whole face, or not at all. */
static PetscErrorCode warn_of_rims(const Model *model) {
  PetscFunctionBeginUser;
  const Entries *list = &model->problem->boundaries;
  const Elements *faces = &model->regions[FACES].elements;
  const Basis at_center = basis_of(faces, gauss_rule(1));
  double(*areas)[2]; /* on which it acts, and on which it should */
  int fallback = list->count;
  PetscCall(PetscCalloc1(list->count + 1, &areas));
  for (int e = 0; e < list->count; e++) fallback = list->entries[e].is_default ? e : fallback;
  for (int32_t face = 0; face < faces->count; face++) {
    const double area = map_element_point(faces, &at_center, face, 0).volume, share = joined_share(model, face);
    const CellFace side = model->faces[face];
    int entry = faces->materials[face];
    if (entry < list->count) {
      areas[entry][0] += area, areas[entry][1] += area * (share > 0.5 ? 1 : 1 - share);
    } else if (share > 0.5 && share < 1 - SLIGHT_SHARE) {
      entry = fallback;
      for (int e = 0; e < list->count; e++)
        if (list->entries[e].is_loaded &&
            entry_selects(model->domain, e, &model->mesh->cells[side.cell], side.face, NULL) != 0)
          entry = e;
      areas[entry][1] += area * (1 - share);
    }
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, areas, 2 * list->count, MPI_DOUBLE, MPI_SUM, model->mesh->comm));
  for (int e = 0; e < list->count; e++)
    if (list->entries[e].is_loaded && !list->entries[e].total &&
        fabs(areas[e][0] - areas[e][1]) > SLIGHT_SHARE * areas[e][1])
      warn(WARNING_JOINT_RIM,
           "%s acts on an area of %.4g, where the joints leave %.4g free: their rims cross its faces, and it takes a "
           "face whole or "
           "not at all; use smaller cells there, or mesh the rim",
           value_label(list->entries[e].origin).text, areas[e][0], areas[e][1]);
  PetscCall(PetscFree(areas));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode warn_of_joints(const Model *model) {
  PetscFunctionBeginUser;
  const Problem *problem = model->problem;
  const int dim = model->mesh->dim;
  if (problem->joints.count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  const ContactSums loose = sum_contacts(&model->contacts, NO_JOINT, CONTACT_LOOSE);
  double joined_area = 0;
  for (int j = 0; j < problem->joints.count; j++) {
    const ContactSums joined = sum_contacts(&model->contacts, j, CONTACT_JOINED),
                      open = sum_contacts(&model->contacts, j, CONTACT_TOO_WIDE);
    const JointEntry *entry = &problem->joints.entries[j];
    joined_area += joined.area;
    if (!entry->sides[0] && isfinite(entry->conductance) &&
        json_array_size(json_object_get(problem->mesh.file.cad, "solids")) > (size_t)model->domain->coarse->body_count)
      warn(WARNING_IDLE_SETTING,
           "%s does not act between the CAD file's solids that touch, as they share their nodes; name those in a joint "
           "of their own",
           value_label(value_find(entry->origin, "conductance")).text);
    if (open.area > SLIGHT_SHARE * joined.area)
      warn(WARNING_JOINT_GAP,
           "%s joins an area of %.4g, and leaves open %.4g whose faces are up to %.3g apart, as at %s; set gap to say "
           "how near is joined",
           value_label(problem->joints.entries[j].origin).text, joined.area, open.area, open.gap,
           point_phrase(dim, open.at).text);
  }
  if (loose.area > 1e-4 * joined_area)
    warn(WARNING_LOOSE_CONTACT,
         "%s: faces with an area of %.4g touch without a joint, as at %s, so they are %s each other; if %s should "
         "pass, add a joint",
         problem->path, loose.area, point_phrase(dim, loose.at).text, problem->equation->unjoined,
         problem->equation->transmitted);
  PetscCall(warn_of_rims(model));
  PetscFunctionReturn(PETSC_SUCCESS);
}
