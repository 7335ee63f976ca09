#include "model/joints/pairs.h"
#include "model/joints/sides.h"
#include "operator/joints/overlap.h"

/* As shares of the larger face's size. Faces that a joint names may be facets of one curved surface. Parts that it
 * only names as a whole may have clearances that are meant. */
static const double GAP_OF_FACES = 0.1, GAP_OF_PARTS = 0.02, TOUCHING = 1e-3;
/* As shares of the smaller face's area. A mesh file may hold as few as six digits. */
static const double SLIVER = 1e-5, FIRM = 1e-3;
/* The mean cosine between the normals of faces that lie on each other, and not at an angle. */
static const double OPPOSITE = -0.9;
/* The second side takes a pair only if it suits so much better, so that a joint seldom has links on both sides. */
static const double PREFERENCE = 1.3;

/* A bond between two materials that both change cannot use their flux. It is a conductance of this multiple of their
 * bound, which resists as much as about 0.2% of a cell's thickness. */
static const double STIFF_CONTACT = 50;

typedef struct {
  double area, cosine, gap, distance; /* the last three are integrals. A gap is negative where the parts overlap */
  double largest, at[3];
} OverlapSums;

static void add_point(void *context, const OverlapPoint *point) {
  OverlapSums *sums = context;
  const double *x = point->on[0].x, *other = point->on[1].x;
  const double gap = dot_product(point->on[0].normal, (double[3]){other[0] - x[0], other[1] - x[1], other[2] - x[2]});
  sums->area += point->weight;
  sums->cosine += point->weight * dot_product(point->on[0].normal, point->on[1].normal);
  sums->gap += point->weight * gap;
  sums->distance += point->weight * fabs(gap);
  if (fabs(gap) < sums->largest) return;
  sums->largest = fabs(gap);
  memcpy(sums->at, x, sizeof sums->at);
}

/* A seam is joined only to the face that it was cut from. */
static bool were_cut_apart(const Domain *domain, const FaceFacts *const faces[2]) {
  const CoarseMesh *uncut = domain->uncut;
  return uncut->face_neighbors[side_of(uncut, faces[0]->cell.tree, faces[0]->face)] == faces[1]->cell.tree &&
         corners_across(uncut, faces[0]->cell.tree, faces[0]->face, (int[4]){0}) == faces[1]->face;
}

static bool has_sides(const Domain *domain, int joint, const FaceFacts *first, const FaceFacts *second) {
  const JointSide *sides = domain->joint_sides[joint];
  return side_has(domain, &sides[0], &first->cell, first->face, first->material) &&
         side_has(domain, &sides[1], &second->cell, second->face, second->material);
}

/* Where the names do not tell the sides apart, the first has the lower body, or else the lower map, material or face.
 */
static void choose_joint(const Domain *domain, const FaceFacts *const faces[2], bool is_cut, FacePair *pair) {
  const JointEntries *joints = &domain->problem->joints;
  const int32_t bodies[2] = {domain->uncut->bodies[faces[0]->cell.tree], domain->uncut->bodies[faces[1]->cell.tree]};
  const int maps[2] = {map_of_face(domain, faces[0]), map_of_face(domain, faces[1])};
  const bool is_later = bodies[0] != bodies[1]                     ? bodies[0] > bodies[1]
                        : maps[0] != maps[1]                       ? maps[0] > maps[1]
                        : faces[0]->material != faces[1]->material ? faces[0]->material > faces[1]->material
                                                                   : faces[0]->number > faces[1]->number;
  int *chosen = &pair->contact.joint, fallback = is_cut ? SEAM_BOND : NO_JOINT;
  pair->is_reversed = is_later;
  for (int j = 0; j < joints->count; j++) {
    if (!joints->entries[j].sides[0]) {
      if (bodies[0] != bodies[1]) fallback = j;
      continue;
    }
    const bool forth = has_sides(domain, j, faces[0], faces[1]), back = has_sides(domain, j, faces[1], faces[0]);
    if (!forth && !back) continue;
    *(*chosen == NO_JOINT ? chosen : &pair->rival) = j;
    pair->is_reversed = forth == back ? is_later : back;
  }
  if (*chosen == NO_JOINT) *chosen = fallback;
}

static ContactKind kind_of(const Domain *domain, int joint, double size, double distance) {
  if (joint == NO_JOINT) return distance <= TOUCHING * size ? CONTACT_LOOSE : CONTACT_NONE;
  const JointEntry *entry = &domain->problem->joints.entries[joint];
  if (!isnan(entry->gap)) return distance <= entry->gap * (1 + 1e-6) ? CONTACT_JOINED : CONTACT_NONE;
  const JointSide *sides = domain->joint_sides[joint];
  const bool names_faces = entry->sides[0] && !(sides[0].is_of_cells && sides[1].is_of_cells);
  return distance <= (names_faces ? GAP_OF_FACES : GAP_OF_PARTS) * size ? CONTACT_JOINED
         : distance <= SEARCHED_SHARE * size                            ? CONTACT_TOO_WIDE
                                                                        : CONTACT_NONE;
}

/* A bond takes its flux from the side that yields more, since its stiffness then swamps neither. A weak conductance is
 * better resolved on the smaller faces. But the flux is of no use where the law changes, or a condition adds to it. */
static bool second_side_suits(const FaceFacts *first, const FaceFacts *second, double conductance) {
  if (first->law_changes != second->law_changes && isinf(conductance)) return first->law_changes;
  if (first->has_condition != second->has_condition) return first->has_condition;
  if (conductance < fmin(first->flux_bound, second->flux_bound)) return PREFERENCE * second->area < first->area;
  return PREFERENCE * second->flux_bound < first->flux_bound;
}

FacePair judge_pair(const Model *model, const Candidates *candidates, int32_t face, int32_t other) {
  const Domain *domain = model->domain;
  const FaceFacts *const faces[2] = {&candidates->own[face], &candidates->of_others[other]};
  FacePair pair = {{{faces[0]->cell.tree, faces[1]->cell.tree}, NO_JOINT, .map = map_of_face(domain, faces[0])},
                   NO_JOINT,
                   .conductance = INFINITY};
  Contact *contact = &pair.contact;
  const bool is_cut = is_seam(domain, faces[0]->cell.tree, faces[0]->face);
  if (is_cut != is_seam(domain, faces[1]->cell.tree, faces[1]->face) || (is_cut && !were_cut_apart(domain, faces)))
    return pair;
  static _Thread_local Rule rule;
  if (rule.count == 0) rule = gauss_rule(2);
  OverlapSums sums = {0};
  visit_overlap(&model->regions[FACES].elements, face, &model->contacts.joints.others, other, &rule, add_point, &sums);
  const double smaller = fmin(faces[0]->area, faces[1]->area);
  /* The two outer faces of a thin wall, or of a stack of thin parts, seem to overlap by its thickness. */
  const double behind = domain->coarse->bodies[contact->trees[0]] == domain->coarse->bodies[contact->trees[1]]
                            ? 0.5 * fmin(faces[0]->thickness, faces[1]->thickness)
                            : 0.9 * (faces[0]->thickness + faces[1]->thickness);
  if (!(sums.area > SLIVER * smaller) || sums.cosine > OPPOSITE * sums.area || sums.gap < -behind * sums.area)
    return pair;
  pair.distance = sums.distance / sums.area;
  choose_joint(domain, faces, is_cut, &pair);
  contact->kind =
      is_cut ? CONTACT_JOINED : kind_of(domain, contact->joint, fmax(faces[0]->size, faces[1]->size), pair.distance);
  contact->is_firm = sums.area > FIRM * smaller;
  contact->area = sums.area;
  contact->gap = sums.largest;
  memcpy(contact->at, sums.at, sizeof sums.at);
  if (contact->joint >= 0 && model->problem->components == 1)
    pair.conductance = model->problem->joints.entries[contact->joint].conductance;
  if (faces[0]->law_changes && faces[1]->law_changes && isinf(pair.conductance))
    pair.conductance = STIFF_CONTACT * fmin(faces[0]->flux_bound, faces[1]->flux_bound);
  pair.is_own =
      second_side_suits(faces[pair.is_reversed], faces[!pair.is_reversed], pair.conductance) == pair.is_reversed;
  return pair;
}
