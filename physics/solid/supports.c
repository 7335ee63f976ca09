/* Each fixed component and each hinge is a linear condition on the rigid motions of the pieces. A motion is left free
 * if the sum of their squares, a quadratic form, is singular. */
#include "physics/solid/supports.h"
#include "partition/disjoint_sets.h"
#include "physics/solid/loads/accelerations.h"
#include "physics/solid/pieces.h"

/* A piece has three translations, then three rotations. Pieces that hold each other through hinges are judged
 * together, up to MOST_LINKED of them. */
enum { MOTIONS = 6, MOST_LINKED = 200 };
/* A support with a lever shorter than this share of the piece's size does not stop a rotation. A mesh file may hold as
 * few as six digits, so its limit grows with the coordinates. */
static const double NO_LEVER = 1e-6, FILE_ROUNDING = 5e-6, MOST_LEVER_IN_FILE = 2e-4;

/* A round face that slides must not seem to stop a turn about its axis. The mean of flat facets' normals is off by a
 * share of their spread, and a curved face's normal by a multiple of the square of the angle that it turns through. */
static const double DOUBTFUL_SPREAD = 0.3, DOUBTFUL_BULGE = 0.2;
/* Such a face counts so little, so that its doubts do not outweigh the supports that are exact. */
static const double ROUND_WEIGHT = 1e-4;

typedef struct {
  int32_t tree; /* its lowest */
  double origin[3];
  bool is_held;
} Piece;

typedef struct {
  const Model *model;
  Pieces pieces;
  Piece *list;
  double *sizes;
  double *doubts; /* [piece]: what the errors of its curved supports' normals may add to its form */
  long double (*forms)[MOTIONS][MOTIONS];
  int *free_count; /* gets the number of free motions; if it is NULL, any is refused */
} Assembly;

/* What each motion of the piece does to one component at a point. */
static void motions_at(const Assembly *assembly, int32_t piece, const double point[3], int component,
                       double row[MOTIONS]) {
  const double *origin = assembly->list[piece].origin, size = assembly->sizes[piece];
  const int next = (component + 1) % 3, last = (component + 2) % 3;
  for (int k = 0; k < MOTIONS; k++) row[k] = k == component;
  row[3 + next] = (point[last] - origin[last]) / size;
  row[3 + last] = (origin[next] - point[next]) / size;
}

static void add_square(const double row[MOTIONS], long double form[MOTIONS][MOTIONS]) {
  for (int i = 0; i < MOTIONS; i++)
    for (int j = 0; j < MOTIONS && row[i] != 0; j++) form[i][j] += (long double)row[i] * row[j];
}

static void fix_component(const Assembly *assembly, int32_t piece, const double point[3], int component) {
  double row[MOTIONS];
  motions_at(assembly, piece, point, component, row);
  add_square(row, assembly->forms[piece]);
}

static PetscErrorCode measure_pieces(Assembly *assembly) {
  PetscFunctionBeginUser;
  const Model *model = assembly->model;
  const Elements *cells = &model->regions[CELLS].elements;
  for (int32_t tree = 0, next = 0; next < assembly->pieces.count; tree++) {
    if (assembly->pieces.of_tree[tree] != next) continue;
    assembly->list[next].tree = tree;
    tree_corner(model->domain, tree, 0, assembly->list[next++].origin);
  }
  for (size_t slot = 0, corners = (size_t)corners_per_element(cells); slot < cells->count * corners; slot++) {
    const int32_t piece = assembly->pieces.of_tree[model->mesh->cells[slot / corners].tree];
    for (int c = 0; c < cells->dim; c++)
      assembly->sizes[piece] =
          PetscMax(assembly->sizes[piece], fabs(cells->corners[3 * slot + c] - assembly->list[piece].origin[c]));
  }
  PetscCallMPI(
      MPI_Allreduce(MPI_IN_PLACE, assembly->sizes, assembly->pieces.count, MPI_DOUBLE, MPI_MAX, model->mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void hold_direction(const Assembly *assembly, int32_t piece, const double point[3], const double direction[3],
                           double doubt) {
  const double weight = doubt > NO_LEVER * NO_LEVER ? ROUND_WEIGHT : 1;
  double row[MOTIONS] = {0}, part[MOTIONS];
  assembly->doubts[piece] += weight * doubt;
  for (int c = 0; c < 3; c++) {
    motions_at(assembly, piece, point, c, part);
    for (int k = 0; k < MOTIONS; k++) row[k] += sqrt(weight) * direction[c] * part[k];
  }
  add_square(row, assembly->forms[piece]);
}

static void add_slide(const Assembly *assembly, int32_t piece, const double point[3], int32_t node, double doubt) {
  const Slides *slides = &assembly->model->slides;
  const int32_t index = find_sliding_node(slides, node);
  for (int k = 0; index >= 0 && k < slides->normals[index].count; k++)
    hold_direction(assembly, piece, point, slides->normals[index].directions[k],
                   doubt + DOUBTFUL_SPREAD * slides->normals[index].spread);
}

static void add_springs(const Assembly *assembly, int32_t piece, const Material *material, const double center[3],
                        const MappedPoint *point, double doubt) {
  if (property_at(material, NORMAL_SPRING, center) > 0) hold_direction(assembly, piece, point->x, point->normal, doubt);
  for (int d = 0; d < assembly->model->mesh->dim && property_at(material, REACTION, center) > 0; d++) {
    double along[3];
    for (int c = 0; c < 3; c++) along[c] = (c == d) - point->normal[d] * point->normal[c];
    hold_direction(assembly, piece, point->x, along, 0);
  }
}

static void add_slides_and_springs(const Assembly *assembly) {
  const Model *model = assembly->model;
  const Region *region = &model->regions[FACES];
  const Elements *faces = &region->elements;
  const Basis at_nodes = basis_at_nodes(faces), at_center = basis_of(faces, gauss_rule(1));
  for (int32_t face = 0; face < faces->count; face++) {
    const Material *material = &region->materials[faces->materials[face]];
    const int32_t piece = assembly->pieces.of_tree[model->mesh->cells[model->faces[face].cell].tree];
    for (int k = 0; (material->slides || material->has_springs) && k < corners_per_element(faces); k++) {
      const MappedPoint point =
          map_element_point(faces, &at_nodes, face, node_at_corner(type_of(faces), faces->degree, k));
      if (!(dot_product(point.normal, point.normal) > 0.5)) continue; /* the face shrinks to nothing there */
      const MappedPoint center = map_element_point(faces, &at_center, face, 0);
      const double bulge = distance_between(point.normal, center.normal),
                   doubt = pow(DOUBTFUL_BULGE * bulge * bulge, 2);
      if (material->slides) add_slide(assembly, piece, point.x, corner_dof(faces, face, k), doubt);
      if (material->has_springs) add_springs(assembly, piece, material, center.x, &point, doubt);
    }
  }
}

/* Only the cells' corners count, because multigrid's lowest degree has no other nodes. */
static PetscErrorCode add_fixed_components(Assembly *assembly) {
  PetscFunctionBeginUser;
  const Model *model = assembly->model;
  const Elements *cells = &model->regions[CELLS].elements;
  const int dim = cells->dim, corners = corners_per_element(cells);
  for (size_t slot = 0; slot < (size_t)cells->count * corners; slot++) {
    const int32_t cell = (int32_t)(slot / corners);
    const int corner = (int)(slot % corners);
    const bool *fixed = &model->constrained[(size_t)corner_dof(cells, cell, corner) * dim];
    for (int c = 0; c < dim; c++)
      if (fixed[c] && !hanging_directions(mask_of(cells, cell), dim, 2, corner))
        fix_component(assembly, assembly->pieces.of_tree[model->mesh->cells[cell].tree], &cells->corners[3 * slot], c);
  }
  add_slides_and_springs(assembly);
  PetscCallMPI(
      MPI_Allreduce(MPI_IN_PLACE, assembly->doubts, assembly->pieces.count, MPI_DOUBLE, MPI_SUM, model->mesh->comm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, assembly->forms, assembly->pieces.count * MOTIONS * MOTIONS, MPI_LONG_DOUBLE,
                             MPI_SUM, model->mesh->comm));
  /* A plane body has no motions out of its plane, and a ring can only move along its axis. */
  for (int32_t piece = 0; dim == 2 && piece < assembly->pieces.count; piece++) {
    const long double held = 1 + assembly->forms[piece][0][0] + assembly->forms[piece][1][1];
    for (int k = 0; k < MOTIONS; k++)
      if (cells->is_axisymmetric ? k != 1 : k >= 2 && k < 5) assembly->forms[piece][k][k] += held;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The value of the form that rounding alone could give, for each motion of a piece. It is the square of the shortest
 * lever, times the number of conditions that bear on the motion. */
static void find_rounding(const Assembly *assembly, int32_t piece, const long double *form, int stride,
                          double least[MOTIONS]) {
  const double *origin = assembly->list[piece].origin,
               reach = 1 + sqrt(dot_product(origin, origin)) / assembly->sizes[piece];
  const double lever =
      assembly->model->problem->mesh.file_origin ? fmin(MOST_LEVER_IN_FILE, FILE_ROUNDING * reach) : NO_LEVER;
  double conditions[3];
  for (int c = 0; c < 3; c++) conditions[c] = (double)form[c * stride + c];
  for (int c = 0; c < 3; c++) {
    least[c] = lever * lever *
               (has_turned_sides(assembly->model) ? conditions[0] + conditions[1] + conditions[2] : conditions[c]);
    least[3 + c] = lever * lever * (conditions[(c + 1) % 3] + conditions[(c + 2) % 3]) + assembly->doubts[piece];
  }
}

/* Cholesky's factorization, in place. Returns the row of the first pivot that vanishes, or -1. `motion` is then a free
 * motion that uses no later row, so translations and rotations about a coordinate axis are found first. The rows
 * before `first` have been factored. */
static int find_free_motion(int count, int first, long double *form, const double *least, double *motion) {
  for (int k = first; k < count; k++) {
    long double *row = &form[(size_t)k * count];
    for (int j = 0; j <= k; j++) {
      for (int i = 0; i < j; i++) row[j] -= row[i] * form[j * count + i];
      if (j < k) row[j] /= form[j * count + j];
    }
    double rounding = 0;
    for (int j = count - 1; j >= 0; j--) {
      long double rest = 0;
      for (int i = j + 1; i <= k; i++) rest -= form[i * count + j] * motion[i];
      motion[j] = j >= k ? j == k : (double)(rest / form[j * count + j]);
      rounding += least[j] * motion[j] * motion[j];
    }
    if (row[k] <= rounding) return k; /* the pivot is the form's value for that motion */
    row[k] = sqrtl(row[k]);
  }
  return -1;
}

static void hinge_rows(const Assembly *assembly, const Hinge *hinge, int component, double rows[2][MOTIONS]) {
  const double(*turn)[3] = assembly->model->domain->seams.maps[hinge->map].turn;
  double part[MOTIONS];
  motions_at(assembly, hinge->pieces[0], hinge->points[0], component, rows[0]);
  memset(rows[1], 0, sizeof part);
  for (int c = 0; c < 3; c++) {
    motions_at(assembly, hinge->pieces[1], hinge->points[1], c, part);
    for (int k = 0; k < MOTIONS; k++) rows[1][k] -= turn[c][component] * part[k];
  }
}

/* Adds the hinges that bear on one loose piece only, and drops them. Returns whether there were any. */
static bool settle_hinges(Assembly *assembly) {
  Pieces *pieces = &assembly->pieces;
  const size_t count = pieces->hinge_count;
  pieces->hinge_count = 0;
  for (const Hinge *hinge = pieces->hinges; hinge < pieces->hinges + count; hinge++) {
    const bool held[2] = {assembly->list[hinge->pieces[0]].is_held, assembly->list[hinge->pieces[1]].is_held};
    if (!held[0] && !held[1] && hinge->pieces[0] != hinge->pieces[1]) {
      pieces->hinges[pieces->hinge_count++] = *hinge;
      continue;
    }
    /* A turned side is known only as well as the file's digits allow. */
    if (hinge->map > 0) assembly->doubts[hinge->pieces[held[0]]] += FILE_ROUNDING * FILE_ROUNDING;
    for (int c = 0; c < assembly->model->mesh->dim; c++) {
      double rows[2][MOTIONS];
      hinge_rows(assembly, hinge, c, rows);
      for (int k = 0; k < MOTIONS; k++) rows[0][k] = !held[0] * rows[0][k] + !held[1] * rows[1][k];
      add_square(rows[0], assembly->forms[hinge->pieces[held[0]]]);
    }
  }
  return pieces->hinge_count < count;
}

static void mark_held_pieces(Assembly *assembly) {
  do {
    for (int32_t piece = 0; piece < assembly->pieces.count; piece++) {
      long double form[MOTIONS * MOTIONS];
      double least[MOTIONS], motion[MOTIONS];
      if (assembly->list[piece].is_held) continue;
      memcpy(form, assembly->forms[piece], sizeof form);
      find_rounding(assembly, piece, form, MOTIONS, least);
      assembly->list[piece].is_held = find_free_motion(MOTIONS, 0, form, least, motion) < 0;
    }
  } while (settle_hinges(assembly));
}

static Phrase direction_phrase(int dim, const double vector[3]) {
  double unit[3];
  for (int c = 0; c < 3; c++) unit[c] = round(1e6 * vector[c] / sqrt(dot_product(vector, vector))) / 1e6 + 0.0;
  for (int c = 0; c < 3; c++)
    if (fabs(unit[c]) == 1) return (Phrase){{"xyz"[c]}};
  return point_phrase(dim, unit);
}

static Label piece_label(const Assembly *assembly, int32_t piece) {
  Label label = {"the body"};
  if (assembly->pieces.count == 1) return label;
  snprintf(label.text, sizeof label.text, "the part that has %.200s",
           tree_label(assembly->model->domain, assembly->list[piece].tree).text);
  return label;
}

static Label motion_label(const Assembly *assembly, int32_t piece, const double motion[MOTIONS]) {
  const int dim = assembly->model->mesh->dim;
  const double *turn = &motion[3], square = dot_product(turn, turn), size = assembly->sizes[piece];
  Label label;
  if (square == 0) {
    snprintf(label.text, sizeof label.text, "slide (a translation along %s)", direction_phrase(dim, motion).text);
    return label;
  }
  double center[3];
  cross_product(turn, motion, center);
  for (int c = 0; c < 3; c++) {
    center[c] = assembly->list[piece].origin[c] + size * center[c] / square;
    if (fabs(center[c]) < 1e-9 * size) center[c] = 0;
  }
  snprintf(label.text, sizeof label.text, "turn (a rotation about an axis along %s through %s)",
           direction_phrase(3, turn).text, point_phrase(dim, center).text);
  return label;
}

/* `places` has each member's position. */
static PetscErrorCode judge_linkage(const Assembly *assembly, int count, const int32_t *members,
                                    const int32_t *places) {
  PetscFunctionBeginUser;
  const Value *origin = assembly->model->problem->boundaries.origin;
  const int size = count * MOTIONS;

  if (count > MOST_LINKED)
    RefuseValue(origin,
                ": %s is one of more than the limit of %d parts that hang together only at corners or edges; join them "
                "by faces",
                piece_label(assembly, members[0]).text, MOST_LINKED);
  long double *form;
  double *least, *motion;
  PetscCall(PetscCalloc3((size_t)size * size, &form, size, &least, size, &motion));
  for (int k = 0; k < size; k++)
    memcpy(&form[k * size + k - k % MOTIONS], assembly->forms[members[k / MOTIONS]][k % MOTIONS],
           sizeof(long double[MOTIONS]));
  for (const Hinge *hinge = assembly->pieces.hinges; hinge < assembly->pieces.hinges + assembly->pieces.hinge_count;
       hinge++)
    for (int c = 0; places[hinge->pieces[0]] >= 0 && c < assembly->model->mesh->dim; c++) {
      double rows[2][MOTIONS];
      hinge_rows(assembly, hinge, c, rows);
      for (int i = 0; i < 2 * MOTIONS; i++)
        for (int j = 0; j < 2 * MOTIONS; j++)
          form[(places[hinge->pieces[i / MOTIONS]] * MOTIONS + i % MOTIONS) * size +
               places[hinge->pieces[j / MOTIONS]] * MOTIONS + j % MOTIONS] +=
              (long double)rows[i / MOTIONS][i % MOTIONS] * rows[j / MOTIONS][j % MOTIONS];
    }
  for (int k = 0; k < size; k += MOTIONS)
    find_rounding(assembly, members[k / MOTIONS], &form[k * size + k], size, &least[k]);
  int row = find_free_motion(size, 0, form, least, motion);
  for (; row >= 0 && assembly->free_count; row = find_free_motion(size, row + 1, form, least, motion)) {
    ++*assembly->free_count;
    form[row * size + row] = 1e30; /* it is held from here on */
  }
  if (row >= 0)
    RefuseValue(origin, ": %s can still %s; fix more displacements%s",
                piece_label(assembly, members[row / MOTIONS]).text,
                motion_label(assembly, members[row / MOTIONS], &motion[row - row % MOTIONS]).text,
                assembly->model->regions[CELLS].elements.curved_degree > 1
                    ? ", or refine if only the bulge of a curved cell holds it"
                    : "");
  PetscCall(PetscFree3(form, least, motion));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Loose pieces may still hold each other, as the halves of a hinged arch do. */
static PetscErrorCode judge_loose_pieces(const Assembly *assembly) {
  PetscFunctionBeginUser;
  const Pieces *pieces = &assembly->pieces;
  int32_t *sets, *members, *places;
  PetscCall(PetscMalloc3(pieces->count, &sets, pieces->count, &members, pieces->count, &places));
  for (int32_t piece = 0; piece < pieces->count; piece++) sets[piece] = -1;
  for (size_t j = 0; j < pieces->hinge_count; j++)
    unite(sets, pieces->hinges[j].pieces[0], pieces->hinges[j].pieces[1]);
  for (int32_t root = 0; root < pieces->count; root++) {
    if (assembly->list[root].is_held || sets[root] >= 0) continue;
    int count = 0;
    for (int32_t piece = 0; piece < pieces->count; piece++) {
      places[piece] = root_of(sets, piece) == root ? count++ : -1;
      if (places[piece] >= 0) members[places[piece]] = piece;
    }
    PetscCall(judge_linkage(assembly, count, members, places));
  }
  PetscCall(PetscFree3(sets, members, places));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* It is judged where the sides are farthest apart, since rounding decides on the axis. */
static PetscErrorCode require_repeating_loads(const Model *model) {
  PetscFunctionBeginUser;
  const Seams *seams = &model->domain->seams;
  for (int map = 1; map < seams->map_count; map++) {
    const double *farthest = NULL;
    double longest = 0, image[3];
    for (size_t k = 0; k < model->contacts.count; k++) {
      const Contact *contact = &model->contacts.list[k];
      map_forth(&seams->maps[map], contact->at, image);
      if (contact->map == map && distance_between(image, contact->at) > longest)
        longest = distance_between(image, contact->at), farthest = contact->at;
    }
    if (farthest) PetscCall(require_repeating_acceleration(model->problem, &seams->maps[map], farthest));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode count_free_motions(const Model *model, int *free_count) {
  PetscFunctionBeginUser;
  Assembly assembly = {.model = model, .free_count = free_count};
  if (free_count) *free_count = 0;
  PetscCall(pieces_create(model, &assembly.pieces));
  const int32_t count = assembly.pieces.count;
  PetscCall(
      PetscCalloc4(count, &assembly.forms, count, &assembly.list, count, &assembly.sizes, count, &assembly.doubts));
  PetscCall(measure_pieces(&assembly));
  PetscCall(add_fixed_components(&assembly));
  mark_held_pieces(&assembly);
  PetscCall(judge_loose_pieces(&assembly));
  PetscCall(PetscFree4(assembly.forms, assembly.list, assembly.sizes, assembly.doubts));
  PetscCall(pieces_destroy(&assembly.pieces));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode require_support(const Model *model) {
  PetscFunctionBeginUser;
  PetscCall(require_repeating_loads(model));
  PetscCall(count_free_motions(model, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}
