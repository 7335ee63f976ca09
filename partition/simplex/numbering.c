/* Each rank numbers the distinct points of its cells. A point that several ranks have belongs to the lowest of them.
 * They find each other at the point's home, a rank that its hash chooses. */
#include "partition/simplex/numbering.h"
#include "host/equals.h"
#include "host/huge_pages.h"
#include "partition/simplex/points.h"

enum { MAX_CELL_POINTS = 64, PRIVATE = -1 };

/* The points of a cell, as weights of its corners. */
typedef struct {
  int count, weights[MAX_CELL_POINTS][4];
} CellPoints;

/* Keys on their way between ranks. Those for rank r, or from it, are keys[start[r] .. start[r + 1]]. */
typedef struct {
  int *counts, *start;
  PointKey *keys;
} Mail;

typedef struct {
  const Mesh *mesh;
  int rank, ranks;
  MPI_Datatype key_type;
  int32_t point_count;
  PointTable table; /* of the points that other ranks may have too */
  int32_t *points;  /* [point in the table]: its number among all */
  int *addressees;  /* likewise: the rank that its key is sent to next, or PRIVATE */
} Numbering;

static bool key_of_slot(const void *keys, int32_t slot, ItemKey *key) {
  *key = (ItemKey){{0}};
  memcpy(key, (const PointKey *)keys + slot, sizeof(PointKey));
  return true;
}

static PetscErrorCode list_shared_points(Numbering *numbering, size_t count, const PointKey *keys,
                                         const bool *is_shared, const int32_t *firsts, const int32_t *of_cells) {
  PetscFunctionBeginUser;
  size_t shared = 0;
  for (size_t slot = 0; slot < count; slot++) shared += is_shared[slot] && (size_t)firsts[slot] == slot;
  PetscCall(PetscMalloc2(shared, &numbering->points, shared, &numbering->addressees));
  for (size_t slot = 0; slot < count; slot++) {
    if (!is_shared[slot] || (size_t)firsts[slot] != slot) continue;
    int32_t entry = 0;
    PetscCall(point_table_insert(&numbering->table, keys[slot], &entry));
    numbering->points[entry] = of_cells[slot];
    numbering->addressees[entry] = (int)(hash_of_point(keys[slot]) % (uint32_t)numbering->ranks);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A slot is a point of a cell. */
static PetscErrorCode collect_points(Numbering *numbering, const CellPoints *points, int32_t *of_cells) {
  PetscFunctionBeginUser;
  const Mesh *mesh = numbering->mesh;
  const size_t count = (size_t)mesh->cell_count * points->count;
  PointKey *keys;
  bool *is_shared;
  uint64_t *table;
  int32_t *firsts;
  PetscCheck(count < INT32_MAX, PETSC_COMM_SELF, PETSC_ERR_SUP, "a rank has too many cells; use more ranks");
  PetscCall(CallocLarge(count, &keys));
  PetscCall(CallocLarge(count, &is_shared));
  PetscCall(CallocLarge(count, &firsts));
  PetscCall(CallocLarge(equals_table_length(count), &table));
#pragma omp parallel for
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) {
    const Simplex simplex = simplex_of_cell(mesh->coarse, &mesh->cells[cell]);
    for (size_t k = 0, slot = (size_t)cell * points->count; k < (size_t)points->count; k++, slot++) {
      const TreePoint point = point_in_simplex(mesh->cells[cell].tree, &simplex, points->weights[k]);
      keys[slot] = key_of_point(mesh->coarse, &point);
      is_shared[slot] = numbering->ranks > 1 && may_be_shared(mesh, &point);
    }
  }
  find_equals(count, key_of_slot, keys, table, firsts);
  PetscCall(PetscFree(table));
  numbering->point_count = number_distinct(count, firsts, of_cells);
  PetscCall(list_shared_points(numbering, numbering->ranks > 1 ? count : 0, keys, is_shared, firsts, of_cells));
  PetscCall(PetscFree(keys));
  PetscCall(PetscFree(is_shared));
  PetscCall(PetscFree(firsts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode allocate_keys(int ranks, Mail *mail) {
  for (int r = 0; r < ranks; r++) mail->start[r + 1] = mail->start[r] + mail->counts[r];
  return PetscMalloc1(mail->start[ranks] + 1, &mail->keys);
}

static PetscErrorCode mail_destroy(Mail *mail) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree2(mail->counts, mail->start));
  PetscCall(PetscFree(mail->keys));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sends each point's key to its addressee. */
static PetscErrorCode send_keys(const Numbering *numbering, Mail *sent, Mail *received) {
  PetscFunctionBeginUser;
  const int ranks = numbering->ranks, *addressees = numbering->addressees;
  PetscCall(PetscCalloc2(ranks, &sent->counts, ranks + 1, &sent->start));
  PetscCall(PetscCalloc2(ranks, &received->counts, ranks + 1, &received->start));
  for (int32_t i = 0; i < numbering->table.count; i++)
    if (addressees[i] != PRIVATE) sent->counts[addressees[i]]++;
  PetscCall(allocate_keys(ranks, sent));
  PetscCall(PetscArrayzero(sent->counts, ranks));
  for (int32_t i = 0; i < numbering->table.count; i++)
    if (addressees[i] != PRIVATE)
      sent->keys[sent->start[addressees[i]] + sent->counts[addressees[i]]++] = numbering->table.keys[i];
  PetscCallMPI(MPI_Alltoall(sent->counts, 1, MPI_INT, received->counts, 1, MPI_INT, numbering->mesh->comm));
  PetscCall(allocate_keys(ranks, received));
  PetscCallMPI(MPI_Alltoallv(sent->keys, sent->counts, sent->start, numbering->key_type, received->keys,
                             received->counts, received->start, numbering->key_type, numbering->mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The addressee of each point changes from its home to its owner. It becomes PRIVATE if this rank is the owner. */
static PetscErrorCode find_owners(Numbering *numbering) {
  PetscFunctionBeginUser;
  const int ranks = numbering->ranks;
  Mail sent = {0}, received = {0};
  PointTable at_home = {0};
  int *first_senders, *answers, *owners;
  PetscCall(send_keys(numbering, &sent, &received));
  PetscCall(PetscMalloc3(received.start[ranks] + 1, &first_senders, received.start[ranks] + 1, &answers,
                         sent.start[ranks] + 1, &owners));
  for (int r = 0; r < ranks; r++)
    for (int k = received.start[r]; k < received.start[r + 1]; k++) {
      const int32_t next = at_home.count;
      int32_t number = 0;
      PetscCall(point_table_insert(&at_home, received.keys[k], &number));
      if (number == next) first_senders[number] = r;
      answers[k] = first_senders[number];
    }
  PetscCallMPI(MPI_Alltoallv(answers, received.counts, received.start, MPI_INT, owners, sent.counts, sent.start,
                             MPI_INT, numbering->mesh->comm));
  for (int k = 0; k < sent.start[ranks]; k++)
    numbering->addressees[point_table_find(&numbering->table, sent.keys[k])] =
        owners[k] == numbering->rank ? PRIVATE : owners[k];
  PetscCall(PetscFree3(first_senders, answers, owners));
  PetscCall(point_table_destroy(&at_home));
  PetscCall(mail_destroy(&sent));
  PetscCall(mail_destroy(&received));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each rank tells the owners which ghosts it has. The ghosts are then moved to the end, in the order of their keys. */
static PetscErrorCode separate_ghosts(const Numbering *numbering, Dofs *dofs) {
  PetscFunctionBeginUser;
  const PointTable *table = &numbering->table;
  const int ranks = numbering->ranks;
  Mail ghosts = {0}, exports = {0};
  int32_t *numbers;
  PetscCall(send_keys(numbering, &ghosts, &exports));
  dofs->ghost_count = ghosts.start[ranks];
  dofs->owned_count = numbering->point_count - dofs->ghost_count;
  PetscCall(CallocLarge(numbering->point_count, &numbers));
  for (int k = 0; k < dofs->ghost_count; k++)
    numbers[numbering->points[point_table_find(table, ghosts.keys[k])]] = ~(dofs->owned_count + k);
  for (int32_t i = 0, next = 0; i < numbering->point_count; i++) numbers[i] = numbers[i] < 0 ? ~numbers[i] : next++;
  for (size_t k = 0; dofs->ghost_count > 0 && k < (size_t)numbering->mesh->cell_count * dofs->per_cell; k++)
    dofs->of_cells[k] = numbers[dofs->of_cells[k]];

  PetscCall(PetscMalloc1(exports.start[ranks], &dofs->exports));
  for (int k = 0; k < exports.start[ranks]; k++)
    dofs->exports[k] = numbers[numbering->points[point_table_find(table, exports.keys[k])]];
  PetscCall(PetscCalloc3(ranks, &dofs->neighbor_ranks, ranks + 1, &dofs->ghost_start, ranks + 1, &dofs->export_start));
  for (int r = 0; r < ranks; r++) {
    if (ghosts.counts[r] + exports.counts[r] == 0) continue;
    dofs->neighbor_ranks[dofs->neighbor_count++] = r;
    dofs->ghost_start[dofs->neighbor_count] = ghosts.start[r + 1];
    dofs->export_start[dofs->neighbor_count] = exports.start[r + 1];
  }
  PetscCall(PetscFree(numbers));
  PetscCall(mail_destroy(&ghosts));
  PetscCall(mail_destroy(&exports));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode number_points(const Mesh *mesh, const CellPoints *points, Dofs *dofs) {
  PetscFunctionBeginUser;
  Numbering numbering = {.mesh = mesh};
  PetscCallMPI(MPI_Comm_rank(mesh->comm, &numbering.rank));
  PetscCallMPI(MPI_Comm_size(mesh->comm, &numbering.ranks));
  PetscCallMPI(MPI_Type_contiguous(sizeof(PointKey) / sizeof(int32_t), MPI_INT32_T, &numbering.key_type));
  PetscCallMPI(MPI_Type_commit(&numbering.key_type));
  *dofs = (Dofs){.per_cell = points->count};
  PetscCall(CallocLarge((size_t)mesh->cell_count * points->count, &dofs->of_cells));
  PetscCall(collect_points(&numbering, points, dofs->of_cells));
  PetscCall(find_owners(&numbering));
  PetscCall(separate_ghosts(&numbering, dofs));
  dofs->global_count = dofs->owned_count;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &dofs->global_count, 1, MPI_INT64_T, MPI_SUM, mesh->comm));
  PetscCallMPI(MPI_Type_free(&numbering.key_type));
  PetscCall(point_table_destroy(&numbering.table));
  PetscCall(PetscFree2(numbering.points, numbering.addressees));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static CellPoints lattice_of(CellType type, int degree) {
  CellPoints points = {.count = node_count(type, degree)};
  for (int node = 0, steps[3] = {0}; node < points.count; node++, next_node(type, degree, steps))
    for (int corner = 0; corner <= type.dim; corner++)
      points.weights[node][corner] = corner_weight_of_node(degree, steps, corner);
  return points;
}

PetscErrorCode number_simplex_nodes(const Mesh *mesh, int degree, Dofs *dofs) {
  const CellPoints nodes = lattice_of(tree_type(mesh->coarse), degree);
  return number_points(mesh, &nodes, dofs);
}

/* Adding 1 to all weights draws a face's lattice in from its rim. */
PetscErrorCode number_simplex_face_points(const Mesh *mesh, int points, Dofs *dofs) {
  const CellType type = tree_type(mesh->coarse);
  const CellPoints on_face = lattice_of(face_type(type), points - 1);
  CellPoints all = {0};
  for (int face = 0; face < face_count(type); face++)
    for (int k = 0; k < on_face.count; k++, all.count++)
      for (int corner = 0; corner < type.dim; corner++)
        all.weights[all.count][face_corner(type, face, corner)] = on_face.weights[k][corner] + 1;
  return number_points(mesh, &all, dofs);
}

PetscErrorCode number_lower_simplex_nodes(const Mesh *mesh, const Dofs *dofs, int degree, int lower_degree, Dofs *lower,
                                          int32_t **origins) {
  PetscFunctionBeginUser;
  const CellType type = tree_type(mesh->coarse);
  const CellPoints nodes = lattice_of(type, lower_degree);
  PetscCall(number_points(mesh, &nodes, lower));
  PetscCall(PetscMalloc1(lower->owned_count + lower->ghost_count, origins));
  int higher[MAX_SIMPLEX_NODES];
  for (int node = 0; node < nodes.count; node++) {
    int weights[4], heavy = 0;
    memcpy(weights, nodes.weights[node], sizeof weights);
    while (weights[heavy] == 0) heavy++;
    weights[heavy] += degree - lower_degree;
    higher[node] = node_at_steps(type, degree, &weights[1]);
  }
  for (size_t cell = 0; cell < (size_t)mesh->cell_count; cell++)
    for (int node = 0; node < nodes.count; node++)
      (*origins)[lower->of_cells[cell * nodes.count + node]] = dofs->of_cells[cell * dofs->per_cell + higher[node]];
  PetscFunctionReturn(PETSC_SUCCESS);
}
