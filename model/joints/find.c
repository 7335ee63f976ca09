#include "model/joints/find.h"
#include "device/memory.h"
#include "model/joints/pairs.h"
#include "model/joints/seams.h"
#include "model/joints/sides.h"
#include "model/mesh/selectors.h"
#include "partition/disjoint_sets.h"
#include <petscsf.h>

/* Shares of a face. They allow for the flat facets of a curved joint. */
static const double COVERED_TWICE = 1.25, SEAM_COVERED = 0.9;

static void add_contact(const Contact *contact, ContactSums *sums) {
  if (sums->area == 0 || contact->gap > sums->gap) {
    sums->gap = contact->gap;
    memcpy(sums->at, contact->at, sizeof sums->at);
  }
  sums->area += contact->area;
}

ContactSums sum_contacts(const Contacts *contacts, int joint, ContactKind kind) {
  ContactSums sums = {0};
  for (size_t k = 0; k < contacts->count; k++)
    if (contacts->list[k].joint == joint && contacts->list[k].kind == kind) add_contact(&contacts->list[k], &sums);
  return sums;
}

/* Only trees can be cut apart, so a joint's material must not begin inside one. */
static PetscErrorCode require_whole_trees(const Model *model) {
  PetscFunctionBeginUser;
  const Domain *domain = model->domain;
  const JointEntries *joints = &model->problem->joints;
  char message[MESSAGE_BYTES] = "";
  if (!any_where(&model->problem->materials)) PetscFunctionReturn(PETSC_SUCCESS);
  for (int32_t c = 0, tree = -1, of_tree = -1; c < model->mesh->cell_count && !*message; c++) {
    const Cell *cell = &model->mesh->cells[c];
    const int material = model->regions[CELLS].elements.materials[c];
    if (cell->level == 0) continue;
    if (cell->tree != tree) of_tree = material_of_tree(domain, tree = cell->tree);
    for (int k = 0; k < 2 * joints->count && material != of_tree; k++) {
      const JointSide *sides = domain->joint_sides[k / 2];
      if (sides[0].is_of_cells && sides[1].is_of_cells &&
          side_has(domain, &sides[k % 2], cell, NO_FACE, material) !=
              side_has(domain, &sides[k % 2], cell, NO_FACE, of_tree))
        snprintf(message, sizeof message,
                 "%.500s: the material \"%.80s\" ends inside %.200s, but a joint can part only the cells that "
                 "the mesh has before it is refined; put their faces on the material's border",
                 value_label(joints->entries[k / 2].origin).text, joints->entries[k / 2].sides[k % 2]->text,
                 tree_label(domain, tree).text);
    }
  }
  PetscFunctionReturn(fail_together(PETSC_ERR_USER_INPUT, message));
}

/* The distance beyond which the face sees nothing, because nearer faces cover all of it. */
static double horizon_of(const Candidates *candidates, const FacePair *pairs, int32_t face) {
  const FacePair *first = &pairs[candidates->start[face]], *end = &pairs[candidates->start[face + 1]];
  double nearest = INFINITY, areas[2] = {0}; /* within the horizon, and beyond it */
  for (const FacePair *pair = first; pair < end; pair++)
    if (pair->contact.area > 0) nearest = fmin(nearest, pair->distance);
  const double horizon = 2 * nearest + 1e-5 * candidates->own[face].size;
  for (const FacePair *pair = first; pair < end; pair++)
    areas[pair->distance > horizon] += pair->contact.area / candidates->own[face].area;
  return areas[0] > 0.999 && areas[1] > 0.01 ? horizon : INFINITY;
}

/* Two faces are not joined through a thin part that lies between them. */
static PetscErrorCode judge_pairs(Model *model, const Candidates *candidates, FacePair *pairs) {
  PetscFunctionBeginUser;
  const int32_t faces = model->regions[FACES].elements.count;
  double *horizons, *of_others;
  PetscCall(PetscMalloc1(faces, &horizons));
  PetscCall(PetscCalloc1(faces, &model->contacts.covered));
#pragma omp parallel for schedule(dynamic, 64)
  for (int32_t face = 0; face < faces; face++) {
    for (int32_t k = candidates->start[face]; k < candidates->start[face + 1]; k++)
      pairs[k] = judge_pair(model, candidates, face, candidates->others[k]);
    horizons[face] =
        candidates->start[face + 1] > candidates->start[face] ? horizon_of(candidates, pairs, face) : INFINITY;
  }
  PetscCall(fetch_for_others(&model->contacts.joints, sizeof(double), horizons, &of_others));
  for (int32_t face = 0; face < faces; face++)
    for (int32_t k = candidates->start[face]; k < candidates->start[face + 1]; k++) {
      Contact *contact = &pairs[k].contact;
      if (pairs[k].distance > fmin(horizons[face], of_others[candidates->others[k]])) contact->kind = CONTACT_NONE;
      if (contact->kind == CONTACT_JOINED)
        model->contacts.covered[face] += (float)(contact->area / candidates->own[face].area);
    }
  PetscCall(memory_free(ON_HOST, &of_others));
  PetscCall(PetscFree(horizons));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void look_for_conflict(const Model *model, const Candidates *candidates, const FacePair *pairs, int32_t face,
                              char *message) {
  const JointEntry *entries = model->problem->joints.entries;
  const FaceFacts *facts = &candidates->own[face];
  const double covered = model->contacts.covered[face];
  const int dim = model->mesh->dim;
  for (int32_t k = candidates->start[face]; k < candidates->start[face + 1] && !*message; k++) {
    const FacePair *pair = &pairs[k];
    const Contact *contact = &pair->contact;
    if (contact->kind != CONTACT_JOINED) continue;
    const Value *origin = contact->joint >= 0 ? entries[contact->joint].origin : model->problem->mesh.origin;
    if (pair->rival != NO_JOINT)
      snprintf(message, MESSAGE_BYTES, "%s and %s both join the faces at %s", value_label(origin).text,
               value_path(entries[pair->rival].origin).text, point_phrase(dim, contact->at).text);
    else if (covered > COVERED_TWICE)
      snprintf(message, MESSAGE_BYTES,
               "%s: the face at %s is joined to several that lie behind each other; set a smaller gap",
               value_label(origin).text, point_phrase(dim, contact->at).text);
  }
  if (!*message && covered < SEAM_COVERED && facts->area > 0 && is_seam(model->domain, facts->cell.tree, facts->face))
    snprintf(message, MESSAGE_BYTES,
             "%s: %s does not fit the face that it is joined to; periodic sides must be moved or turned copies",
             value_label(model->problem->mesh.origin).text, tree_label(model->domain, facts->cell.tree).text);
}

static bool share_a_link(const Domain *domain, const FacePair *a, const FacePair *b) {
  return a->contact.joint == b->contact.joint && a->is_reversed == b->is_reversed &&
         domain->coarse->bodies[a->contact.trees[1]] == domain->coarse->bodies[b->contact.trees[1]];
}

static bool is_linked(const FacePair *pair) { return pair->is_own && pair->contact.kind == CONTACT_JOINED; }

static PetscErrorCode list_links(Model *model, const Candidates *candidates, const FacePair *pairs) {
  PetscFunctionBeginUser;
  const int32_t faces = model->regions[FACES].elements.count, total = candidates->start[faces];
  Joints *joints = &model->contacts.joints;
  int32_t linked = 0, next = 0;
  bool *is_taken;
  for (int32_t k = 0; k < total; k++) linked += is_linked(&pairs[k]);
  PetscCall(PetscMalloc2(linked, &joints->links, linked, &joints->partners));
  PetscCall(PetscCalloc1(total, &is_taken));
  for (int32_t face = 0; face < faces; face++)
    for (int32_t k = candidates->start[face], end = candidates->start[face + 1]; k < end; k++) {
      const FacePair *pair = &pairs[k];
      if (!is_linked(pair) || is_taken[k]) continue;
      const FaceFacts *facts = &candidates->own[face];
      Link *link = &joints->links[joints->link_count++];
      *link = (Link){.face = face,
                     .side = model->faces[face],
                     .first_partner = next,
                     .map = pair->contact.map,
                     .conductance = pair->conductance,
                     .uses_flux = !facts->law_changes,
                     .joint = pair->contact.joint,
                     .is_reversed = pair->is_reversed};
      double area = 0, softest = INFINITY;
      for (int32_t m = k; m < end; m++) {
        if (!is_linked(&pairs[m]) || !share_a_link(model->domain, pair, &pairs[m])) continue;
        is_taken[m] = true;
        joints->partners[next++] = candidates->others[m];
        link->partner_count++;
        area += pairs[m].contact.area;
        softest = fmin(softest, candidates->of_others[candidates->others[m]].flux_bound);
      }
      /* A small part on a large face would rock on a penalty that suits the face. */
      link->tightening = fmax(1, fmin(facts->area / area, softest / facts->flux_bound));
    }
  PetscCall(PetscFree(is_taken));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode gather_contacts(MPI_Comm comm, int32_t total, const FacePair *pairs, Contacts *contacts) {
  PetscFunctionBeginUser;
  int count = 0;
  Contact *own;
  PetscCall(PetscCalloc1(total, &own));
  for (int32_t k = 0; k < total; k++)
    if (pairs[k].is_own && pairs[k].contact.kind != CONTACT_NONE) own[count++] = pairs[k].contact;
  PetscCall(gather_records(comm, sizeof *own, count, own, &contacts->count, &contacts->list));
  PetscCall(PetscFree(own));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode label_assemblies(const CoarseMesh *coarse, Contacts *contacts) {
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(coarse->body_count, &contacts->joints.assemblies));
  int32_t *sets = contacts->joints.assemblies;
  for (int32_t body = 0; body < coarse->body_count; body++) sets[body] = -1;
  for (size_t k = 0; k < contacts->count; k++) {
    const Contact *contact = &contacts->list[k];
    if (contact->kind == CONTACT_JOINED)
      unite(sets, coarse->bodies[contact->trees[0]], coarse->bodies[contact->trees[1]]);
  }
  for (int32_t body = 0; body < coarse->body_count; body++) sets[body] = sets[body] < 0 ? body : sets[sets[body]];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode require_faces(const Model *model, int joint) {
  PetscFunctionBeginUser;
  const JointEntry *entry = &model->problem->joints.entries[joint];
  if (sum_contacts(&model->contacts, joint, CONTACT_JOINED).area > 0) PetscFunctionReturn(PETSC_SUCCESS);
  const ContactSums near = sum_contacts(&model->contacts, joint, CONTACT_TOO_WIDE);
  if (near.area > 0)
    RefuseValue(entry->origin,
                " finds no faces that touch, but some that are up to %.3g apart, as at %s; set gap to bridge that",
                near.gap, point_phrase(model->mesh->dim, near.at).text);
  RefuseValue(entry->origin, " finds no faces: %s; gap says how far apart they may be, up to a cell's size",
              entry->sides[0] ? "those of its sides do not lie opposite each other, or share their nodes already"
                              : "no other parts touch, but for those that share their nodes");
}

PetscErrorCode find_joints(Model *model, bool in_any_case) {
  PetscFunctionBeginUser;
  const Seams *seams = &model->domain->seams;
  const int joint_count = model->problem->joints.count;
  const int32_t faces = model->regions[FACES].elements.count;
  Contacts *contacts = &model->contacts;
  if (contacts->exists || (joint_count == 0 && !seams->labels && !in_any_case)) PetscFunctionReturn(PETSC_SUCCESS);
  *contacts = (Contacts){.exists = true, .joints = {.map_count = seams->map_count, .maps = seams->maps}};
  Candidates candidates = {0};
  FacePair *pairs;
  char message[MESSAGE_BYTES] = "";
  PetscCall(require_whole_trees(model));
  PetscCall(candidates_create(model, joint_count > 0 || in_any_case, &contacts->joints, &candidates));
  PetscCall(PetscMalloc1(candidates.start[faces], &pairs));
  PetscCall(judge_pairs(model, &candidates, pairs));
  for (int32_t face = 0; face < faces && !*message; face++) look_for_conflict(model, &candidates, pairs, face, message);
  PetscCall(fail_together(PETSC_ERR_USER_INPUT, message));
  PetscCall(list_links(model, &candidates, pairs));
  PetscCall(gather_contacts(model->mesh->comm, candidates.start[faces], pairs, contacts));
  PetscCall(label_assemblies(model->domain->coarse, contacts));
  PetscCall(PetscFree(pairs));
  PetscCall(candidates_destroy(&candidates));
  for (int j = 0; j < joint_count; j++) PetscCall(require_faces(model, j));
  if (joint_count > 0 || seams->labels) model->regions[FACES].joints = &contacts->joints;
  model->regions[FACES].joint_scale = 1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode contacts_destroy(Contacts *contacts) {
  PetscFunctionBeginUser;
  Joints *joints = &contacts->joints;
  PetscCall(PetscFree2(joints->links, joints->partners));
  PetscCall(PetscFree(joints->assemblies));
  PetscCall(PetscSFDestroy(&joints->to_others));
  PetscCall(geometry_destroy(&joints->others));
  PetscCall(PetscFree(contacts->covered));
  PetscCall(PetscFree(contacts->list));
  *contacts = (Contacts){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}
