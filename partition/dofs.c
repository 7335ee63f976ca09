/* p4est's numbering is slow, and slower still at higher degrees. But degree 3 already identifies every vertex, edge,
 * face and interior (the "parts" of a cell) and shows its orientation. So higher degrees are derived from it.
 *
 * A part is identified by its lowest p4est node, called its leader. The part's DoFs have a canonical order, which
 * starts at the leader and runs fastest toward the leader's lower neighbor. All ranks order a part's p4est nodes alike,
 * so they all find the same canonical order. */
#include "partition/dofs.h"
#include "host/claims.h"
#include "host/huge_pages.h"
#include "partition/forest.h"
#include "partition/simplex/numbering.h"

enum { FOREST_DEGREE = 3, MAX_PARTS = 27, MAX_CELL_NODES = 9 * 9 * 9 };

typedef struct {
  int size;      /* DoFs; 0 for the edges, faces and interior of degree 1 */
  int axes;      /* directions in which it extends */
  int first;     /* its first p4est node in the cell */
  int stride[3]; /* between its p4est nodes along each of those directions */
} Part;

typedef struct {
  uint8_t part, along[3];
} Position;

typedef struct {
  const ForestNodes *nodes;
  int degree, dofs_per_cell, nodes_per_cell, part_count;
  Part parts[MAX_PARTS];
  Position positions[MAX_CELL_NODES]; /* of each DoF of a cell */
  /* [p4est node + 1]: where the canonical numbers of the part that it leads begin */
  int32_t *start;
  uint32_t *claims;      /* [cell]: a bit for each owned part that this cell touches first */
  int32_t *first_number; /* [cell] */
  int32_t *number;       /* [canonical number] of an owned DoF */
} Numbering;

/* DoF `along` of a part has the canonical number start[leader] + origin + sum(stride * along). */
typedef struct {
  int32_t leader, origin, stride[3];
} Frame;

static int power(int base, int exponent) { return exponent == 0 ? 1 : base * power(base, exponent - 1); }

int32_t dofs_max_cells(CellType type, int degree) {
  return INT32_MAX / node_count(type, PetscMin(degree, FOREST_DEGREE));
}

static void describe_parts(int dim, Numbering *numbering) {
  const int degree = numbering->degree, forest_degree = numbering->nodes->degree;
  numbering->dofs_per_cell = power(degree + 1, dim);
  numbering->nodes_per_cell = power(forest_degree + 1, dim);
  numbering->part_count = power(3, dim);
  for (int dof = 0; dof < numbering->dofs_per_cell; dof++) {
    Part part = {.size = 1};
    int index = 0;
    for (int d = 0; d < dim; d++) {
      const int at = dof / power(degree + 1, d) % (degree + 1), stride = power(forest_degree + 1, d);
      const int side = at == 0 ? 0 : at == degree ? 2 : 1;
      index += side * power(3, d);
      part.first += stride * (side == 2 ? forest_degree : side);
      if (side != 1 || degree == 2) continue;
      numbering->positions[dof].along[part.axes] = (uint8_t)(at - 1);
      part.stride[part.axes++] = stride;
      part.size *= degree - 1;
    }
    numbering->positions[dof].part = (uint8_t)index;
    numbering->parts[index] = part;
  }
}

static void describe_faces(int dim, Numbering *numbering) {
  const int points = numbering->degree - 1, per_face = power(points, dim - 1);
  numbering->part_count = 2 * dim;
  numbering->dofs_per_cell = numbering->part_count * per_face;
  numbering->nodes_per_cell = power(FOREST_DEGREE + 1, dim);
  for (int face = 0; face < numbering->part_count; face++) {
    Part *part = &numbering->parts[face];
    part->size = per_face;
    for (int d = 0; d < dim; d++) {
      const int stride = power(FOREST_DEGREE + 1, d);
      part->first += stride * (d == face / 2 ? face % 2 * FOREST_DEGREE : 1);
      if (d != face / 2) part->stride[part->axes++] = stride;
    }
    for (int k = 0; k < per_face; k++)
      numbering->positions[face * per_face + k] =
          (Position){(uint8_t)face, {(uint8_t)(k % points), (uint8_t)(k / points)}};
  }
}

static Frame frame_of(const Numbering *numbering, int32_t cell, const Part *part) {
  const int32_t *node = &numbering->nodes->cell_nodes[(size_t)cell * numbering->nodes_per_cell + part->first];
  int32_t ids[8] = {node[0]};
  int leader = 0;
  for (int a = 0; a < part->axes; a++)
    for (int k = 1 << a; k < 2 << a; k++) {
      ids[k] = node[(k & 1) * part->stride[0] + (k >> 1 & 1) * part->stride[1] + (k >> 2) * part->stride[2]];
      if (ids[k] < ids[leader]) leader = k;
    }
  Frame frame = {.leader = ids[leader]};
  const int length = numbering->degree - 1;
  for (int a = 0; a < part->axes; a++) {
    int stride = 1;
    for (int b = 0; b < part->axes; b++)
      if (ids[leader ^ 1 << b] < ids[leader ^ 1 << a]) stride *= length;
    const bool reversed = leader >> a & 1;
    frame.stride[a] = reversed ? -stride : stride;
    frame.origin += reversed ? (length - 1) * stride : 0;
  }
  return frame;
}

static int32_t leader_of(const Numbering *numbering, int32_t cell, const Part *part) {
  const int32_t *node = &numbering->nodes->cell_nodes[(size_t)cell * numbering->nodes_per_cell + part->first];
  int32_t leader = node[0];
  for (int k = 1; k < 1 << part->axes; k++)
    leader =
        PetscMin(leader, node[(k & 1) * part->stride[0] + (k >> 1 & 1) * part->stride[1] + (k >> 2) * part->stride[2]]);
  return leader;
}

/* `first_cells` has a claim for each p4est node. */
static void claim_parts(const Mesh *mesh, uint32_t *first_cells, Numbering *numbering) {
  const ForestNodes *nodes = numbering->nodes;
  int32_t *claimed = numbering->first_number, *size = numbering->start + 1;
#pragma omp parallel for
  for (int32_t cell = 0; cell < mesh->cell_count; cell++)
    for (const Part *part = numbering->parts; part < numbering->parts + numbering->part_count; part++)
      if (part->size > 0) stake_claim(&first_cells[leader_of(numbering, cell, part)], (uint32_t)cell);
#pragma omp parallel for
  for (int32_t cell = 0; cell < mesh->cell_count; cell++)
    for (int p = 0; p < numbering->part_count; p++) {
      const Part *part = &numbering->parts[p];
      if (part->size == 0) continue;
      const int32_t leader = leader_of(numbering, cell, part);
      if (first_claimant(first_cells[leader]) != (uint32_t)cell || size[leader]) continue;
      size[leader] = part->size;
      if (leader >= nodes->owned_count) continue;
      numbering->claims[cell] |= 1u << p;
      claimed[cell] += part->size;
    }
  for (int32_t node = 0; node < nodes->local_count; node++) numbering->start[node + 1] += numbering->start[node];

  /* Cells that number the usual count of DoFs come first. At even degrees, their DoFs then all start on a memory
   * sector. */
  const int usual = power(numbering->degree, mesh->dim);
  int32_t next_usual = 0, next_other = 0;
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) next_other += claimed[cell] == usual ? usual : 0;
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) {
    const int32_t count = claimed[cell];
    int32_t *next = count == usual ? &next_usual : &next_other;
    numbering->first_number[cell] = *next;
    *next += count;
  }
}

/* Numbers the DoFs of the parts that this cell has claimed. cell_dofs gets canonical numbers, which the caller
 * translates. */
static void number_claimed(const Numbering *numbering, int32_t cell, int32_t *cell_dofs) {
  Frame frames[MAX_PARTS] = {0};
  for (int p = 0; p < numbering->part_count; p++) {
    if (numbering->parts[p].size == 0) continue;
    frames[p] = frame_of(numbering, cell, &numbering->parts[p]);
    frames[p].origin += numbering->start[frames[p].leader];
  }
  int32_t next = numbering->first_number[cell];
  for (int dof = 0; dof < numbering->dofs_per_cell; dof++) {
    const int part = numbering->positions[dof].part;
    const uint8_t *along = numbering->positions[dof].along;
    const int32_t *stride = frames[part].stride;
    cell_dofs[dof] = frames[part].origin + stride[0] * along[0] + stride[1] * along[1] + stride[2] * along[2];
    if (numbering->claims[cell] >> part & 1) numbering->number[cell_dofs[dof]] = next++;
  }
}

static PetscErrorCode list_neighbors(const Numbering *numbering, Dofs *dofs) {
  PetscFunctionBeginUser;
  const int32_t *start = numbering->start;
  const int count = dofs->neighbor_count = numbering->nodes->neighbor_count;
  PetscCall(PetscCalloc3(count, &dofs->neighbor_ranks, count + 1, &dofs->ghost_start, count + 1, &dofs->export_start));
  for (int n = 0; n < count; n++) {
    const NodeNeighbor *neighbor = &numbering->nodes->neighbors[n];
    dofs->neighbor_ranks[n] = neighbor->rank;
    dofs->ghost_start[n + 1] = dofs->ghost_start[n];
    if (neighbor->ghost_count)
      dofs->ghost_start[n + 1] += start[neighbor->ghost_first + neighbor->ghost_count] - start[neighbor->ghost_first];
    dofs->export_start[n + 1] = dofs->export_start[n];
    for (int32_t k = 0; k < neighbor->export_count; k++)
      dofs->export_start[n + 1] += start[neighbor->exports[k] + 1] - start[neighbor->exports[k]];
  }
  PetscCall(PetscMalloc1(dofs->export_start[count], &dofs->exports));
  int32_t *next = dofs->exports;
  for (int n = 0; n < count; n++) {
    const NodeNeighbor *neighbor = &numbering->nodes->neighbors[n];
    for (int32_t k = 0; k < neighbor->export_count; k++)
      for (int32_t canonical = start[neighbor->exports[k]]; canonical < start[neighbor->exports[k] + 1]; canonical++)
        *next++ = numbering->number[canonical];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode number_parts(const Mesh *mesh, int degree, void (*describe)(int, Numbering *), Dofs *dofs) {
  PetscFunctionBeginUser;
  ForestNodes nodes;
  PetscCall(forest_methods(mesh)->number_nodes(mesh, PetscMin(degree, FOREST_DEGREE), &nodes));
  Numbering numbering = {.nodes = &nodes, .degree = degree};
  describe(mesh->dim, &numbering);
  uint32_t *first_cells;
  PetscCall(PetscCalloc2(mesh->cell_count, &numbering.claims, mesh->cell_count, &numbering.first_number));
  PetscCall(CallocLarge((size_t)nodes.local_count + 1, &numbering.start));
  PetscCall(CallocLarge(nodes.local_count, &first_cells));
  claim_parts(mesh, first_cells, &numbering);
  PetscCall(PetscFree(first_cells));

  *dofs = (Dofs){
      .masks = nodes.masks, .per_cell = numbering.dofs_per_cell, .owned_count = numbering.start[nodes.owned_count]};
  dofs->ghost_count = numbering.start[nodes.local_count] - dofs->owned_count;
  const size_t entries = (size_t)mesh->cell_count * dofs->per_cell;
  PetscCall(CallocLarge(entries, &dofs->of_cells));
  PetscCall(CallocLarge(dofs->owned_count, &numbering.number));
#pragma omp parallel for
  for (int32_t cell = 0; cell < mesh->cell_count; cell++)
    number_claimed(&numbering, cell, &dofs->of_cells[(size_t)cell * dofs->per_cell]);
#pragma omp parallel for
  for (size_t i = 0; i < entries; i++)
    if (dofs->of_cells[i] < dofs->owned_count) dofs->of_cells[i] = numbering.number[dofs->of_cells[i]];
  PetscCall(list_neighbors(&numbering, dofs));

  dofs->global_count = dofs->owned_count;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &dofs->global_count, 1, MPI_INT64_T, MPI_SUM, mesh->comm));
  PetscCall(PetscFree(numbering.number));
  PetscCall(PetscFree(numbering.start));
  PetscCall(PetscFree2(numbering.claims, numbering.first_number));
  PetscCall(PetscFree(nodes.cell_nodes));
  PetscCall(PetscFree(nodes.neighbors));
  PetscCall(PetscFree(nodes.exports));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode dofs_create(const Mesh *mesh, int degree, Dofs *dofs) {
  if (mesh->coarse->is_simplex) return number_simplex_nodes(mesh, degree, dofs);
  return number_parts(mesh, degree, describe_parts, dofs);
}

PetscErrorCode face_points_create(const Mesh *mesh, int points, Dofs *dofs) {
  if (mesh->coarse->is_simplex) return number_simplex_face_points(mesh, points, dofs);
  return number_parts(mesh, points + 1, describe_faces, dofs);
}

PetscErrorCode dofs_destroy(Dofs *dofs) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(dofs->masks));
  PetscCall(PetscFree(dofs->of_cells));
  PetscCall(PetscFree(dofs->exports));
  PetscCall(PetscFree3(dofs->neighbor_ranks, dofs->ghost_start, dofs->export_start));
  PetscFunctionReturn(PETSC_SUCCESS);
}

double dofs_estimate_bytes(CellType type, int degree, double cells) {
  return cells * node_count(type, degree) * sizeof(int32_t);
}

/* A round figure, mostly for p4est's own numbering or for the table of a simplex's points. */
double dofs_estimate_setup_bytes(double cells) { return 400 * cells; }
