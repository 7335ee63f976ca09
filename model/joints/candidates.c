/* Every rank gets a box and a normal for each boundary face of the mesh. It fetches more only of those that it needs.
 */
#include "model/joints/candidates.h"
#include "device/memory.h"
#include "model/mesh/selectors.h"
#include "operator/joints/link_matrices.h"
#include "operator/joints/overlap.h"
#include <petscsf.h>

/* As shares of a face's size: how far a curved one may bulge past its nodes, and how far a seam's sides may part. */
static const double BULGE = 0.1, SEAM_WIDTH = 0.01;
/* The normals at the centers of two faces that overlap may be this far from opposite, if they are curved. */
static const float LARGEST_COSINE = -0.3F;

typedef struct {
  float lower[3], upper[3], normal[3];
} FaceBox;

static const FaceBox NOWHERE = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, {0}};

static bool law_changes(const Material *material) {
  for (int k = 0; k < SYMMETRIC_ENTRIES && !is_hooke(material->law); k++)
    if (expression_uses(&material->properties[CONDUCTIVITY + k], OP_TIME)) return true;
  return conductivity_is_nonlinear(material);
}

static FaceFacts describe_face(const Model *model, const Basis *basis, int32_t face) {
  const Region *cells = &model->regions[CELLS];
  const Elements *faces = &model->regions[FACES].elements;
  const CellFace side = model->faces[face];
  FaceFacts facts = {model->mesh->cells[side.cell], side.face, .material = cells->elements.materials[side.cell]};
  double at[3], conormal[3];
  for (int q = 0; q < point_count(basis); q++) facts.area += map_element_point(faces, basis, face, q).volume;
  face_center_point(type_of(&cells->elements), side.face, at);
  const MappedPoint center = map_through(&cells->elements, side.cell, at);
  face_conormal(type_of(&cells->elements), side.face, center.inverse, conormal);
  facts.thickness = ldexp(1 / sqrt(dot_product(conormal, conormal)), refinement_level(model->mesh, side.cell));
  facts.law_changes = law_changes(&model->problem->materials.entries[facts.material].material);
  facts.size = ldexp(longest_first_edge(faces, face), refinement_level(model->mesh, side.cell));
  return facts;
}

/* The box around the face, and around all that lies within `reach` along its normal. */
static FaceBox box_of_face(const Elements *faces, int32_t face, const RigidMap *map, double reach) {
  double at[3], x[3];
  center_point(type_of(faces), at);
  const MappedPoint center = map_through(faces, face, at);
  const double width = longest_first_edge(faces, face),
               bulge = faces->shapes[face] == SHAPE_CURVED ? BULGE * (width + reach) : 0;
  FaceBox box = NOWHERE;
  for (int c = 0; c < 3; c++) box.normal[c] = (float)dot_product(map->turn[c], center.normal);
  for (size_t node = 0; node < (size_t)shape_node_count(faces, face); node++) {
    map_forth(map, &shape_nodes(faces, face)[3 * node], x);
    for (int c = 0; c < 3; c++) {
      const double margin = reach * fabsf(box.normal[c]) + bulge + 1e-6 * fabs(x[c]); /* the last is for FP32 */
      box.lower[c] = fminf(box.lower[c], (float)(x[c] - margin));
      box.upper[c] = fmaxf(box.upper[c], (float)(x[c] + margin));
    }
  }
  return box;
}

/* Box k holds boxes 2 k and 2 k + 1. The faces start at `leaves`, in the order of their cells. */
typedef struct {
  PetscInt leaves;
  FaceBox *boxes;
} FaceTree;

static PetscErrorCode gather_tree(MPI_Comm comm, int32_t count, const FaceBox *own, FaceTree *tree) {
  PetscFunctionBeginUser;
  FaceBox *all;
  size_t total;
  PetscCall(gather_records(comm, sizeof *own, count, own, &total, &all));
  for (tree->leaves = 1; (size_t)tree->leaves < total;) tree->leaves *= 2;
  PetscCall(PetscMalloc1(2 * (size_t)tree->leaves, &tree->boxes));
  FaceBox *boxes = tree->boxes;
  for (size_t k = 0; k < (size_t)tree->leaves; k++) boxes[tree->leaves + k] = k < total ? all[k] : NOWHERE;
  PetscCall(PetscFree(all));
  for (size_t k = (size_t)tree->leaves - 1; k > 0; k--)
    for (int c = 0; c < 3; c++) {
      boxes[k].lower[c] = fminf(boxes[2 * k].lower[c], boxes[2 * k + 1].lower[c]);
      boxes[k].upper[c] = fmaxf(boxes[2 * k].upper[c], boxes[2 * k + 1].upper[c]);
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Returns the number of faces opposite the box, and lists them in ascending order unless `found` is NULL. */
static int32_t find_opposite(const FaceTree *tree, PetscInt node, const FaceBox *box, PetscInt *found) {
  const FaceBox *other = &tree->boxes[node];
  for (int c = 0; c < 3; c++)
    if (!(other->lower[c] <= box->upper[c] && box->lower[c] <= other->upper[c])) return 0;
  if (node < tree->leaves) {
    const int32_t count = find_opposite(tree, 2 * node, box, found);
    return count + find_opposite(tree, 2 * node + 1, box, found ? found + count : NULL);
  }
  if (box->normal[0] * other->normal[0] + box->normal[1] * other->normal[1] + box->normal[2] * other->normal[2] >
      LARGEST_COSINE)
    return 0;
  if (found) *found = node - tree->leaves;
  return 1;
}

/* A periodic face is only ever wanted by the opposite side, so it is moved there. */
static PetscErrorCode fetch_others(const Model *model, Joints *joints, Candidates *candidates) {
  PetscFunctionBeginUser;
  const Elements *faces = &model->regions[FACES].elements;
  const size_t corners = (size_t)corners_per_element(faces), nodes = (size_t)nodes_per_curved_element(faces);
  Elements *others = &joints->others;
  bool has[2] = {faces->nodes, faces->masks};
  void *zeros; /* for a rank that lacks one of those */
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, has, 2, MPI_C_BOOL, MPI_LOR, model->mesh->comm));
  PetscCall(memory_allocate(ON_HOST, faces->count * nodes * sizeof(double[3]), &zeros));
  PetscCall(fetch_for_others(joints, sizeof(FaceFacts), candidates->own, &candidates->of_others));
  PetscCall(fetch_for_others(joints, 1, faces->shapes, &others->shapes));
  PetscCall(fetch_for_others(joints, 1, faces->sides, &others->sides));
  PetscCall(fetch_for_others(joints, corners * sizeof(double[3]), faces->corners, &others->corners));
  if (has[0])
    PetscCall(fetch_for_others(joints, nodes * sizeof(double[3]), faces->nodes ? faces->nodes : zeros, &others->nodes));
  if (has[1])
    PetscCall(fetch_for_others(joints, sizeof(HangingMask), faces->masks ? faces->masks : zeros, &others->masks));
  PetscCall(memory_free(ON_HOST, &zeros));
  for (int32_t other = 0; other < others->count; other++) {
    const int map = map_of_face(model->domain, &candidates->of_others[other]);
    for (size_t k = 0; map > 0 && k < corners + (has[0] ? nodes : 0); k++) {
      double *x =
          k < corners ? &others->corners[3 * (other * corners + k)] : &others->nodes[3 * (other * nodes + k - corners)];
      map_forth(&joints->maps[map], (double[3]){x[0], x[1], x[2]}, x);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* `numbers` has those of all the faces' candidates. */
static PetscErrorCode list_others(const Model *model, PetscLayout ownership, const PetscInt *numbers, Joints *joints,
                                  Candidates *candidates) {
  PetscFunctionBeginUser;
  const Elements *faces = &model->regions[FACES].elements;
  const int32_t total = candidates->start[faces->count];
  PetscInt count = total, *distinct, place;
  PetscCall(PetscMalloc1(total, &distinct));
  PetscCall(PetscMalloc1(total, &candidates->others));
  PetscCall(PetscArraycpy(distinct, numbers, total));
  PetscCall(PetscSortRemoveDupsInt(&count, distinct));
  for (int32_t k = 0; k < total; k++) {
    PetscCall(PetscFindInt(numbers[k], count, distinct, &place));
    candidates->others[k] = (int32_t)place;
  }
  joints->others = (Elements){faces->dim,       faces->space_dim,       faces->is_simplex,
                              faces->degree,    faces->curved_degree,   faces->orientation,
                              faces->is_vector, faces->is_axisymmetric, .count = (int32_t)count};
  PetscCall(PetscSFCreate(model->mesh->comm, &joints->to_others));
  PetscCall(PetscSFSetType(joints->to_others, PETSCSFBASIC));
  PetscCall(PetscSFSetGraphLayout(joints->to_others, ownership, count, NULL, PETSC_COPY_VALUES, distinct));
  PetscCall(PetscFree(distinct));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static double widest_given_gap(const JointEntries *joints) {
  double widest = 0;
  for (int j = 0; j < joints->count; j++) widest = fmax(widest, joints->entries[j].gap);
  return widest;
}

PetscErrorCode candidates_create(const Model *model, bool everywhere, Joints *joints, Candidates *candidates) {
  PetscFunctionBeginUser;
  const Elements *faces = &model->regions[FACES].elements;
  const Basis basis = basis_of(faces, gauss_rule(faces->curved_degree + 1));
  const double given_gap = widest_given_gap(&model->problem->joints);
  PetscLayout ownership;
  FaceBox *boxes, *moved;
  FaceTree tree;
  PetscInt *numbers;
  PetscCall(PetscLayoutCreateFromSizes(model->mesh->comm, faces->count, PETSC_DECIDE, 1, &ownership));
  PetscCall(PetscCalloc2(faces->count, &candidates->own, faces->count + 1, &candidates->start));
  PetscCall(PetscMalloc2(faces->count, &boxes, faces->count, &moved));
  int32_t *start = candidates->start;
#pragma omp parallel for
  for (int32_t face = 0; face < faces->count; face++) {
    FaceFacts *facts = &candidates->own[face];
    *facts = describe_face(model, &basis, face);
    facts->number = ownership->rstart + face;
    const bool is_cut = is_seam(model->domain, facts->cell.tree, facts->face),
               is_wanted = (everywhere || is_cut) && facts->area > 0;
    const double reach =
        is_cut ? SEAM_WIDTH * facts->size : fmax(SEARCHED_SHARE * facts->size, fmin(given_gap, facts->size));
    boxes[face] = is_wanted ? box_of_face(faces, face, joints->maps, reach) : NOWHERE;
    moved[face] =
        is_wanted ? box_of_face(faces, face, &joints->maps[map_of_face(model->domain, facts)], reach) : NOWHERE;
  }
  PetscCall(gather_tree(model->mesh->comm, faces->count, boxes, &tree));
#pragma omp parallel for schedule(dynamic, 256)
  for (int32_t face = 0; face < faces->count; face++) {
    FaceFacts *facts = &candidates->own[face];
    start[face + 1] = find_opposite(&tree, 1, &moved[face], NULL);
    if (start[face + 1] == 0) continue;
    facts->flux_bound = flux_bound(&model->regions[CELLS], model->faces[face]);
    for (int b = 0; b < model->problem->boundaries.count; b++)
      facts->has_condition |= model->problem->boundaries.entries[b].role != ROLE_REPORTED &&
                              entry_selects(model->domain, b, &facts->cell, facts->face, NULL) != 0;
  }
  for (int32_t face = 0; face < faces->count; face++) start[face + 1] += start[face];
  PetscCall(PetscMalloc1(start[faces->count], &numbers));
#pragma omp parallel for schedule(dynamic, 256)
  for (int32_t face = 0; face < faces->count; face++)
    if (start[face + 1] > start[face]) find_opposite(&tree, 1, &moved[face], &numbers[start[face]]);
  PetscCall(list_others(model, ownership, numbers, joints, candidates));
  PetscCall(fetch_others(model, joints, candidates));
  PetscCall(PetscFree(numbers));
  PetscCall(PetscFree(tree.boxes));
  PetscCall(PetscFree2(boxes, moved));
  PetscCall(PetscLayoutDestroy(&ownership));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode candidates_destroy(Candidates *candidates) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree2(candidates->own, candidates->start));
  PetscCall(PetscFree(candidates->others));
  PetscCall(memory_free(ON_HOST, &candidates->of_others));
  PetscFunctionReturn(PETSC_SUCCESS);
}
