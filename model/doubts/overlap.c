/* Wherever a mesh overlaps itself, some of its boundary lies on it too. So samples on the boundary find even a thin
 * overlap: the mesh is there a second time just inside them. At a seam it is there again just outside. */
#include "model/doubts/overlap.h"
#include "model/doubts/preimages.h"
#include "problem/warnings.h"

enum { SAMPLES_PER_SIDE = 32, INNER_SAMPLES = 128 };
/* How far inside and outside a sample is looked, as a share of the mesh. For a ring, this is two degrees. */
static const double REACH = 0.0055;

typedef struct {
  bool is_found;
  Linearized own, twin;
} Meeting;

typedef struct {
  Meeting overlap;
  /* [direction of the sides] */
  Meeting seams[3];
  bool is_meant[3];
  double gaps[3];
} Findings;

static bool has_condition(const Domain *domain, TreePart face, const double image[3]) {
  const Entries *list = &domain->problem->boundaries;
  for (int e = 0; e < list->count; e++) {
    const Entry *entry = &list->entries[e];
    const GroupList *named = &domain->boundary_groups[e];
    if (entry->role == ROLE_REPORTED) continue;
    if (entry->is_default || (entry->where && expression_value(&entry->condition, image) != 0)) return true;
    if (group_list_has(domain->coarse, named, face)) return true;
  }
  return false;
}

/* Whether the mesh has the point that lies `share` of `step` away from the twin. The step is one of the image. */
static bool is_covered(Preimages *preimages, const Linearized *twin, const double step[3], double share) {
  double point[3];
  for (int d = 0; d < 3; d++) point[d] = twin->point[d] + share * dot_product(twin->image.inverse[d], step);
  return is_in_mesh(preimages, point);
}

/* The width of the gap along the step; it is negative if the sides have passed each other. */
static double measure_gap(Preimages *preimages, const Linearized *twin, const double step[3]) {
  double open = -1, covered = 1;
  for (int halving = 0; halving < 24; halving++) {
    const double middle = (open + covered) / 2;
    *(is_covered(preimages, twin, step, middle) ? &covered : &open) = middle;
  }
  return fabs(covered) < 1e-5 ? 0 : covered * sqrt(dot_product(step, step));
}

/* A direction that leaves the tree through a face, at a reference point. */
static void leaving_direction(const CoarseMesh *coarse, int32_t tree, int face, const double at[3],
                              double direction[3]) {
  double tangents[3][3];
  MappedPoint mapped;
  tree_tangents(coarse, tree, at, tangents);
  if (coarse->is_simplex) invert_tangents(coarse->dim, coarse->dim, tangents, &mapped);
  face_conormal(tree_type(coarse), face, coarse->is_simplex ? mapped.inverse : tangents, direction);
}

/* Which of the sides of a box a face belongs to, numbered as a cube's faces; or -1 if it is not on the boundary. */
static int side_of_face(const CoarseMesh *coarse, int32_t tree, int face) {
  if (!is_boundary(coarse, tree, face)) return -1;
  if (!coarse->is_simplex) return face;
  double normal[3];
  leaving_direction(coarse, tree, face, (double[3]){0}, normal);
  int axis = 0;
  for (int d = 1; d < coarse->dim; d++)
    if (fabs(normal[d]) > fabs(normal[axis])) axis = d;
  return 2 * axis + (normal[axis] > 0);
}

static void look_from_face(Preimages *preimages, int32_t tree, int face, int sample, Findings *findings) {
  const CoarseMesh *coarse = preimages->domain->coarse;
  const CellType type = tree_type(coarse);
  const int across = side_of_face(coarse, tree, face) / 2;
  double spread[3], on_face[3], at[3], point[3], leaving[3], shares[3], outward[3] = {0};
  spread_point(sample, spread);
  point_from_cube(face_type(type), (double[3]){spread[first_across(across)], spread[second_across(across)]}, on_face);
  point_on_part(type, face_part(type, tree, face), on_face, at);
  tree_point(coarse, tree, at, point);
  leaving_direction(coarse, tree, face, at, leaving);
  const Linearized own = linearize(preimages->domain, point);
  for (int d = 0; d < 3; d++) shares[d] = leaving[d] / preimages->extent[d];
  const double factor = REACH / sqrt(dot_product(shares, shares));
  for (int d = 0; d < coarse->dim; d++)
    for (int c = 0; c < 3; c++) outward[c] += factor * leaving[d] * own.tangents[d][c];

  Linearized twins[MAX_TWINS];
  const int count = find_twins(preimages, &own, twins);
  for (const Linearized *twin = twins; twin < twins + count; twin++) {
    const bool is_inside = is_covered(preimages, twin, outward, -1),
               is_outside = is_covered(preimages, twin, outward, 1);
    if (preimages->trees_left < 0) return;
    if (is_inside && !findings->overlap.is_found) findings->overlap = (Meeting){true, own, *twin};
    if (is_inside || !is_outside) continue;
    findings->is_meant[across] |= has_condition(preimages->domain, face_part(type, tree, face), own.image.x);
    if (findings->seams[across].is_found) continue;
    findings->seams[across] = (Meeting){true, own, *twin};
    findings->gaps[across] = measure_gap(preimages, twin, outward);
  }
}

/* Each side gets its own samples, because the ends of a long box have few faces. */
static void look_from_side(Preimages *preimages, int side, Findings *findings) {
  const CoarseMesh *coarse = preimages->domain->coarse;
  const int faces = face_count(tree_type(coarse));
  int64_t count = 0, passed = 0;
  for (int32_t k = 0; k < coarse->tree_count * faces; k++) count += side_of_face(coarse, k / faces, k % faces) == side;
  for (int32_t k = 0, sample = 0; k < coarse->tree_count * faces; k++) {
    passed += side_of_face(coarse, k / faces, k % faces) == side;
    for (; sample * count < passed * SAMPLES_PER_SIDE; sample++)
      look_from_face(preimages, k / faces, k % faces, sample, findings);
  }
}

/* The share of the inner samples at which the mesh is there twice. */
static double overlapping_share(Preimages *preimages, Meeting *overlap) {
  int samples = 0, doubled = 0;
  for (const Linearized *own = preimages->seeds; own < preimages->seeds + INNER_SAMPLES; own++) {
    if (!is_in_mesh(preimages, own->point)) continue;
    Linearized twins[MAX_TWINS];
    int left = find_twins(preimages, own, twins);
    while (left > 0 && !is_in_mesh(preimages, twins[left - 1].point)) left--;
    samples++;
    doubled += left > 0;
    if (left > 0 && !overlap->is_found) *overlap = (Meeting){true, *own, twins[left - 1]};
  }
  return doubled / fmax(1, samples);
}

/* "(1, 0) and (1, 6.28) both to (2, 0)", in the coordinates that the transform sees. */
static Label meeting_label(const Domain *domain, const Meeting *meeting) {
  const int dim = domain->coarse->dim;
  const double *image = meeting->own.image.x, scale = domain->problem->mesh.transform.scale;
  double own[3], twin[3], place[3];
  for (int d = 0; d < 3; d++) {
    own[d] = scale * meeting->own.point[d];
    twin[d] = scale * meeting->twin.point[d];
    if (fabs(twin[d]) < 1e-9 * scale * sqrt(dot_product(meeting->own.point, meeting->own.point))) twin[d] = 0;
    place[d] = fabs(image[d]) < 1e-12 * sqrt(dot_product(image, image)) ? 0 : image[d];
  }
  Label label;
  snprintf(label.text, sizeof label.text, "%s and %s both to %s", point_phrase(dim, own).text,
           point_phrase(dim, twin).text, point_phrase(dim, place).text);
  return label;
}

static void warn_of_seam(const Domain *domain, const Findings *findings, int across) {
  const Problem *problem = domain->problem;
  const double gap = findings->gaps[across];
  char how[64] = "together";
  if (gap != 0) snprintf(how, sizeof how, "together but for %s of %.2g", gap > 0 ? "a gap" : "an overlap", fabs(gap));
  warn(WARNING_OPEN_SEAM,
       "%s brings two sides of the mesh %s: it moves %s. They are not joined, so they are %s each other; if %s should "
       "pass, %sjoin them with %s",
       value_label(problem->mesh.transform_origin).text, how, meeting_label(domain, &findings->seams[across]).text,
       problem->equation->unjoined, problem->equation->transmitted,
       gap != 0 ? "make them meet exactly, as with 2*pi for a ring, and " : "",
       problem->mesh.file_origin ? "mesh.periodic" : "mesh.box.periodic");
}

PetscErrorCode warn_of_overlap(const Domain *domain) {
  PetscFunctionBeginUser;
  const MeshSettings *mesh = &domain->problem->mesh;
  if (!mesh->transform.has_map || !is_first_rank()) PetscFunctionReturn(PETSC_SUCCESS);
  Preimages *preimages;
  Findings findings = {0};
  PetscCall(PetscNew(&preimages));
  preimages_start(domain, preimages);
  for (int side = 0; side < 2 * mesh->dim; side++) look_from_side(preimages, side, &findings);
  int seam = 0;
  while (seam < mesh->dim && (!findings.seams[seam].is_found || findings.is_meant[seam])) seam++;
  /* The ends of a ring may pass each other by a hair, which is a seam. */
  const bool has_seam = findings.seams[0].is_found || findings.seams[1].is_found || findings.seams[2].is_found;
  const double share = overlapping_share(preimages, &findings.overlap);
  PetscCall(PetscFree(preimages));
  if (findings.overlap.is_found && (!has_seam || share > 4 * REACH)) {
    char size[32] = "a small part";
    if (share > 0) snprintf(size, sizeof size, "about %.0f%%", 100 * share);
    warn(
        WARNING_MESH_OVERLAP,
        "%s lays %s of the mesh on other parts of it, and each layer counts in the results: it moves %s. Angles are in "
        "radians, and a ring must end at 2*pi",
        value_label(mesh->transform_origin).text, size, meeting_label(domain, &findings.overlap).text);
  } else if (seam < mesh->dim) {
    warn_of_seam(domain, &findings, seam);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
