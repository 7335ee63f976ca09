#include "operator/joints/link_matrices.h"
#include "device/memory.h"
#include "operator/geometry/shape_functions.h"
#include "operator/joints/overlap.h"
#include "operator/laws/law.h"
#include <omp.h>

/* The joints take at most the inverse of this share of a cell's energy. */
static const double STABILITY_MARGIN = 1.5;
/* A mode is dropped if the covered part of the face is so small that its square has less than this share. */
static const double FAINTEST_MODE = 1e-9;

enum { MOST_FACE_MODES = MAX_NODES * MAX_NODES, HOOP = 3 };

/* The flux through a face, for a slope of 1: [flux's component][field's component][direction, or HOOP for a value]. */
typedef struct {
  double of_slope[3][3][4], at_rest[3];
} FaceResponse;

static FaceResponse respond(const Region *cells, int32_t cell, const double at[3], const double normal[3],
                            double temperature) {
  const Material *material = &cells->materials[cells->elements.materials[cell]];
  const int components = components_of(&cells->elements);
  double x[3] = {at[0], at[1], at[2]}, flux[3][3] = {{0}};
  move_off_border(&cells->elements, cell, material, &(Rule){0}, x);
  const Response response = is_hooke(material->law) && !isnan(temperature) ? response_at(material, x, temperature)
                                                                           : linear_response_at(material, x);
  FaceResponse face = {0};
  whole_flux(&response, (double[3][3]){{0}}, flux);
  for (int c = 0; c < components; c++) face.at_rest[c] = dot_product(flux[c], normal);
  for (int d = 0; d < components; d++)
    for (int k = 0; k <= HOOP; k++) {
      double gradient[3][3] = {{0}};
      if (k < cells->elements.dim)
        gradient[d][k] = 1;
      else if (k == HOOP && d == 0 && has_hoop_strain(&cells->elements))
        gradient[2][2] = hoop_factor_at(material, x);
      else
        continue;
      linear_flux(&response, gradient, flux);
      for (int c = 0; c < components; c++) face.of_slope[c][d][k] = dot_product(flux[c], normal);
    }
  return face;
}

static double temperature_from(const Region *cells, int32_t cell, const ShapeFunctions *functions) {
  double sum = 0;
  for (int i = 0; cells->temperatures && i < functions->count; i++)
    sum += functions->value[i] * cells->temperatures[(size_t)cell * functions->count + i];
  return sum;
}

/* The trace inequality for polynomials, with the worst of the face's Gauss points standing for a distorted cell. */
double flux_bound(const Region *cells, CellFace side) {
  const Elements *elements = &cells->elements;
  const CellType type = type_of(elements);
  const int degree = elements->degree, components = components_of(elements);
  const double trace = type.is_simplex ? degree * (degree + type.dim - 1) : (degree + 1) * (degree + 1);
  double at[3], on_face[3], largest = 0;
  center_point(type, at);
  const MappedPoint center = map_through(elements, side.cell, at);
  for (int q = 0; q < 1 << (type.dim - 1); q++) {
    ShapeFunctions functions;
    double normal[3], square = 0;
    point_from_cube(face_type(type), (double[3]){q & 1 ? 0.8 : 0.2, q & 2 ? 0.8 : 0.2}, on_face);
    point_on_part(type, face_part(type, 0, side.face), on_face, at);
    const MappedPoint point = map_through(elements, side.cell, at);
    face_conormal(type, side.face, point.inverse, normal);
    const double inverse_thickness = sqrt(dot_product(normal, normal));
    for (int c = 0; c < 3; c++) normal[c] /= inverse_thickness;
    if (cells->temperatures) shape_functions_through(type, degree, at, &functions);
    const FaceResponse face = respond(cells, side.cell, point.x, normal,
                                      cells->temperatures ? temperature_from(cells, side.cell, &functions) : NAN);
    for (int k = 0; k < components * components; k++)
      square += pow(dot_product(face.of_slope[k / components][k % components], normal), 2);
    const double spread = point.determinant * revolution_at(elements->is_axisymmetric, point.x) /
                          (center.determinant * revolution_at(elements->is_axisymmetric, center.x));
    largest = fmax(largest, sqrt(square) * inverse_thickness * fmax(1, spread));
  }
  return trace * largest;
}

/* Each mode has one row, with its integrals against all that the columns stand for. */
typedef struct {
  const Region *regions;
  const LinkMatrices *matrices;
  const Link *link;
  Elements others; /* at the regions' degree */
  int32_t partner;
  int slots[MOST_FACE_MODES]; /* of the partner's nodes, within the link */
  /* Where the columns start. The modes themselves come first. */
  int jumps, fluxes, at_rest, integrals, partners, width;
  double *rows, *terms;
} LinkSums;

/* A solid's value reaches across a gap as if a rigid arm held it, so that a rotation opens no jump. */
static void list_cell_terms(const LinkSums *sums, const OverlapPoint *point) {
  const Region *cells = &sums->regions[CELLS];
  const CellFace side = sums->link->side;
  const CellType type = type_of(&cells->elements);
  const int components = sums->matrices->components, columns = sums->matrices->cell_nodes * components;
  ShapeFunctions functions;
  FaceResponse face = {0};
  double at[3], arm[3];
  point_on_part(type, face_part(type, 0, side.face), point->reference[0], at);
  const MappedPoint in_cell = map_through(&cells->elements, side.cell, at);
  shape_functions_through(type, cells->elements.degree, at, &functions);
  if (sums->link->uses_flux)
    face = respond(cells, side.cell, in_cell.x, point->on[0].normal, temperature_from(cells, side.cell, &functions));
  constrain_shape_functions(&cells->elements, side.cell, &functions);
  for (int c = 0; c < 3; c++) arm[c] = components > 1 ? (point->on[1].x[c] - point->on[0].x[c]) / 2 : 0;
  for (int i = 0; i < functions.count; i++) {
    const double *along = functions.gradient[i], value = functions.value[i];
    double slope[3];
    for (int k = 0; k < 3; k++)
      slope[k] = along[0] * in_cell.inverse[0][k] + along[1] * in_cell.inverse[1][k] + along[2] * in_cell.inverse[2][k];
    for (int c = 0; c < components; c++)
      for (int d = 0; d < components; d++) {
        double *term = &sums->terms[c * columns + i * components + d];
        term[sums->jumps] = (c == d) * (value + dot_product(slope, arm)) - slope[c] * arm[d];
        term[sums->fluxes] = dot_product(face.of_slope[c][d], slope) + face.of_slope[c][d][HOOP] * value;
      }
  }
  memcpy(&sums->terms[sums->at_rest], face.at_rest, sizeof face.at_rest);
}

static void add_point(void *context, const OverlapPoint *point) {
  const LinkSums *sums = context;
  const Elements *others = &sums->others;
  double *restrict terms = sums->terms;
  ShapeFunctions functions;
  shape_functions_through(type_of(others), others->degree, point->reference[0], &functions);
  memcpy(terms, functions.value, functions.count * sizeof *terms);
  list_cell_terms(sums, point);
  terms[sums->integrals] = 1;
  memcpy(&terms[sums->integrals + 1], point->on[1].x, sizeof(double[3]));
  shape_functions_through(type_of(others), others->degree, point->reference[1], &functions);
  constrain_shape_functions(others, sums->partner, &functions);
  for (int mode = 0; mode < functions.count; mode++) {
    double *restrict row = &sums->rows[(size_t)mode * sums->width];
    const double weight = point->weight * terms[mode];
#pragma omp simd
    for (int k = 0; k < sums->partners; k++) row[k] += weight * terms[k];
    for (int k = 0; k < functions.count; k++) row[sums->partners + sums->slots[k]] += weight * functions.value[k];
  }
}

/* Cholesky's elimination, with the largest pivot first. The rows of dropped modes become zero. */
static void orthonormalize(int modes, size_t width, double *rows) {
  bool is_done[MOST_FACE_MODES] = {false};
  for (double least = 0;;) {
    int best = -1;
    double pivot = least;
    for (int k = 0; k < modes; k++)
      if (!is_done[k] && rows[k * width + k] > pivot) best = k, pivot = rows[k * width + k];
    if (best < 0) break;
    least = fmax(least, FAINTEST_MODE * pivot);
    is_done[best] = true;
    double *chosen = &rows[best * width];
    for (int k = 0; k < modes; k++) {
      const double factor = rows[k * width + best] / pivot;
      for (size_t j = 0; j < width && !is_done[k]; j++) rows[k * width + j] -= factor * chosen[j];
    }
    for (size_t j = 0; j < width; j++) chosen[j] /= sqrt(pivot);
  }
  for (int k = 0; k < modes; k++)
    if (!is_done[k]) memset(&rows[k * width], 0, width * sizeof *rows);
}

/* All of a cell's joined faces draw on the same energy. */
static double flux_weight(const Region *cells, const Joints *joints, const Link *link) {
  if (!link->uses_flux) return 0;
  const Link *first = link, *end = joints->links + joints->link_count;
  double bound = 0;
  while (first > joints->links && first[-1].side.cell == link->side.cell) first--;
  for (const Link *next = first; next < end && next->side.cell == link->side.cell; next++)
    if (next == first || next->face != next[-1].face) bound += flux_bound(cells, next->side);
  return 1 / (STABILITY_MARGIN * link->tightening * bound);
}

static void store_link(const LinkSums *sums, int32_t index) {
  const LinkMatrices *matrices = sums->matrices;
  const Region *faces = &sums->regions[FACES];
  const int components = matrices->components, modes = matrices->modes, per_mode = sums->fluxes - sums->jumps;
  const double weight = flux_weight(&sums->regions[CELLS], faces->joints, sums->link), second = sqrt(weight),
               first = 1 / sqrt(weight + 1 / (faces->joint_scale * sums->link->conductance));
  for (int mode = 0; mode < modes; mode++) {
    const double *row = &sums->rows[(size_t)mode * sums->width];
    const size_t upper = (size_t)2 * index * modes + mode, lower = upper + modes;
    for (int k = 0; k < per_mode; k++) {
      matrices->own[upper * per_mode + k] = first * (row[sums->jumps + k] - weight * row[sums->fluxes + k]);
      matrices->own[lower * per_mode + k] = second * row[sums->fluxes + k];
    }
    for (int c = 0; c < components; c++) {
      matrices->offsets[upper * components + c] = -first * weight * row[sums->at_rest + c];
      matrices->offsets[lower * components + c] = second * row[sums->at_rest + c];
    }
    for (int k = 0; k < 4; k++) matrices->integrals[(size_t)index * modes + mode][k] = first * row[sums->integrals + k];
    for (int k = 0; k < sums->width - sums->partners; k++)
      matrices->partners[((size_t)matrices->partner_start[index] + k) * modes + mode] =
          -first * row[sums->partners + k];
  }
}

/* Returns the place of a node's numbers among the `*count` that are listed, which it joins if it is new. */
static int place_of_node(size_t components, const PetscInt *node, PetscInt *listed, int *count) {
  int place = *count - 1;
  while (place >= 0 && memcmp(&listed[place * components], node, components * sizeof *node) != 0) place--;
  if (place >= 0) return place;
  memcpy(&listed[*count * components], node, components * sizeof *node);
  return (*count)++;
}

/* Returns the number of the partners' distinct nodes. With `sums`, it integrates over each partner too. */
static int visit_partners(const Region *faces, const Link *link, const PetscInt *of_others, PetscInt *listed,
                          const Rule *rule, LinkSums *sums) {
  const size_t components = (size_t)components_of(&faces->elements), nodes = (size_t)dofs_per_element(&faces->elements);
  int count = 0;
  for (int32_t k = 0; k < link->partner_count; k++) {
    const int32_t partner = faces->joints->partners[link->first_partner + k];
    for (size_t node = 0; node < nodes; node++) {
      const int place = place_of_node(components, &of_others[(partner * nodes + node) * components], listed, &count);
      if (sums) sums->slots[node] = place;
    }
    if (!sums) continue;
    sums->partner = partner;
    visit_overlap(&faces->elements, link->face, &sums->others, partner, rule, add_point, sums);
  }
  return count;
}

static PetscErrorCode fetch_numbers(const Region *region, const PetscInt *numbers, PetscInt **of_others) {
  PetscFunctionBeginUser;
  const Elements *faces = &region->elements;
  const size_t components = (size_t)components_of(faces), per_face = components * dofs_per_element(faces);
  PetscInt *of_faces;
  PetscCall(PetscMalloc1(faces->count * per_face, &of_faces));
  for (size_t k = 0; k < faces->count * per_face; k++)
    of_faces[k] = numbers[faces->dofs[k / components] * components + k % components];
  PetscCall(fetch_for_others(region->joints, per_face * sizeof *of_faces, of_faces, of_others));
  PetscCall(PetscFree(of_faces));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* *most gets the largest number of partners' slots in one link. */
static PetscErrorCode allocate_matrices(const Region *faces, const PetscInt *of_others, LinkMatrices *matrices,
                                        int *most) {
  PetscFunctionBeginUser;
  const Joints *joints = faces->joints;
  const size_t links = (size_t)joints->link_count, components = (size_t)matrices->components;
  int32_t most_partners = 0;
  PetscInt *listed;
  for (size_t l = 0; l < links; l++) most_partners = PetscMax(most_partners, joints->links[l].partner_count);
  PetscCall(PetscMalloc1(components * most_partners * matrices->modes, &listed));
  PetscCall(memory_allocate(ON_HOST, (links + 1) * sizeof(int32_t), &matrices->partner_start));
  *most = 0;
  for (size_t l = 0; l < links; l++) {
    const int count = visit_partners(faces, &joints->links[l], of_others, listed, NULL, NULL);
    matrices->partner_start[l + 1] = matrices->partner_start[l] + count;
    *most = PetscMax(*most, count);
  }
  PetscCall(PetscFree(listed));
  matrices->slots = matrices->own_slots + matrices->partner_start[links];
  const size_t rows = links * rows_per_link(matrices), partner_slots = (size_t)matrices->partner_start[links];
  PetscCall(memory_allocate(ON_HOST, matrices->slots * components * sizeof(PetscInt), &matrices->numbers));
  PetscCall(memory_allocate(ON_HOST, rows * matrices->cell_nodes * components * sizeof(double), &matrices->own));
  PetscCall(memory_allocate(ON_HOST, partner_slots * matrices->modes * sizeof(double), &matrices->partners));
  PetscCall(memory_allocate(ON_HOST, rows * sizeof(double), &matrices->offsets));
  PetscCall(memory_allocate(ON_HOST, links * matrices->modes * sizeof *matrices->integrals, &matrices->integrals));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode link_matrices_create(const Region regions[REGION_COUNT], const PetscInt *numbers,
                                    LinkMatrices *matrices) {
  PetscFunctionBeginUser;
  const Elements *cells = &regions[CELLS].elements;
  const Joints *joints = regions[FACES].joints;
  const int components = components_of(cells), nodes = dofs_per_element(cells), degree = cells->degree,
            modes = dofs_per_element(&regions[FACES].elements), per_mode = components * components * nodes;
  /* Along a slanted line, a square's polynomials have twice their degree. */
  const Rule rule = gauss_rule(cells->is_simplex ? degree + 1 : PetscMin(MAX_POINTS, (3 * degree + 3) / 2));
  PetscInt *of_others;
  double *scratch;
  int most = 0;
  *matrices = (LinkMatrices){components, modes, nodes, joints->link_count, .own_slots = joints->link_count * nodes};
  PetscCall(fetch_numbers(&regions[FACES], numbers, &of_others));
  PetscCall(allocate_matrices(&regions[FACES], of_others, matrices, &most));
  LinkSums sums = {regions, matrices, .others = joints->others, .jumps = modes, .fluxes = modes + per_mode};
  sums.others.degree = degree;
  sums.at_rest = sums.fluxes + per_mode, sums.integrals = sums.at_rest + 3, sums.partners = sums.integrals + 4;
  const size_t per_thread = (size_t)(modes + 1) * (sums.partners + most);
  PetscCall(PetscMalloc1(per_thread * omp_get_max_threads(), &scratch));
#pragma omp parallel for schedule(dynamic, 8) firstprivate(sums)
  for (int32_t l = 0; l < joints->link_count; l++) {
    sums.link = &joints->links[l];
    sums.width = sums.partners + matrices->partner_start[l + 1] - matrices->partner_start[l];
    sums.terms = memset(&scratch[per_thread * omp_get_thread_num()], 0, (modes + 1) * sizeof(double) * sums.width);
    sums.rows = sums.terms + sums.width;
    for (int k = 0; k < nodes * components; k++)
      matrices->numbers[(size_t)l * nodes * components + k] =
          numbers[cells->dofs[(size_t)sums.link->side.cell * nodes + k / components] * components + k % components];
    PetscInt *listed = &matrices->numbers[((size_t)matrices->own_slots + matrices->partner_start[l]) * components];
    visit_partners(&regions[FACES], sums.link, of_others, listed, &rule, &sums);
    orthonormalize(modes, (size_t)sums.width, sums.rows);
    store_link(&sums, l);
  }
  PetscCall(PetscFree(scratch));
  PetscCall(memory_free(ON_HOST, &of_others));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode link_matrices_destroy(LinkMatrices *matrices) {
  PetscFunctionBeginUser;
  void *arrays[] = {&matrices->partner_start, &matrices->numbers, &matrices->own,
                    &matrices->partners,      &matrices->offsets, &matrices->integrals};
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(arrays); a++) PetscCall(memory_free(ON_HOST, arrays[a]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
