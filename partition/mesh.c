#include "partition/mesh.h"
#include "partition/forest.h"
#include "partition/simplex/bisection.h"
#include <p4est_base.h>

static Mesh empty_mesh(MPI_Comm comm, const CoarseMesh *coarse) {
  if (p4est_package_id < 0) {
    sc_set_log_defaults(NULL, NULL, SC_LP_SILENT);
    p4est_init(NULL, SC_LP_SILENT);
  }
  return (Mesh){.comm = comm, .coarse = coarse, .dim = coarse->dim};
}

PetscErrorCode mesh_create(MPI_Comm comm, const CoarseMesh *coarse, int refinements, Mesh *mesh) {
  *mesh = empty_mesh(comm, coarse);
  return forest_methods(mesh)->create(mesh, coarse->base_level + refinements);
}

PetscErrorCode mesh_restore(MPI_Comm comm, const CoarseMesh *coarse, int32_t count, Cell *cells, Mesh *mesh) {
  *mesh = empty_mesh(comm, coarse);
  mesh->cell_count = count;
  mesh->cells = cells;
  return forest_methods(mesh)->restore(mesh);
}

void mesh_free_forest(Mesh *mesh) {
  if (mesh->forest) forest_methods(mesh)->destroy(mesh->forest);
  mesh->forest = NULL;
}

PetscErrorCode mesh_destroy(Mesh *mesh) {
  PetscFunctionBeginUser;
  mesh_free_forest(mesh);
  PetscCall(PetscFree(mesh->cells));
  PetscFunctionReturn(PETSC_SUCCESS);
}

double mesh_estimate_bytes(CellType type, double trees, double cells, bool keeps_forest) {
  if (type.is_simplex) return cells * sizeof(Cell);
  enum { P4EST_BYTES_PER_TREE = 250, P4EST_BYTES_PER_CELL = 32 };
  return keeps_forest * trees * P4EST_BYTES_PER_TREE + cells * (sizeof(Cell) + P4EST_BYTES_PER_CELL);
}

PetscErrorCode mesh_adapt(const Mesh *mesh, const uint8_t *marks, Mesh *adapted, int32_t **origins) {
  *adapted = (Mesh){.comm = mesh->comm, .coarse = mesh->coarse, .dim = mesh->dim};
  return forest_methods(mesh)->adapt(mesh, marks, adapted, origins);
}

typedef struct {
  size_t first; /* counted from the start of `own` */
  int count;
} CellRange;

static CellRange common_range(const int64_t own[2], const int64_t other[2]) {
  const int64_t first = PetscMax(own[0], other[0]), end = PetscMin(own[1], other[1]);
  return (CellRange){(size_t)(first - own[0]), (int)PetscMax(end - first, 0)};
}

static PetscErrorCode migrate(MPI_Comm comm, const int64_t *from, const int64_t *to, size_t bytes_per_cell,
                              void *array) {
  PetscFunctionBeginUser;
  int rank, ranks;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  if (memcmp(from, to, (size_t)ranks * sizeof *to) == 0) PetscFunctionReturn(PETSC_SUCCESS);
  char *old, *moved;
  memcpy(&old, array, sizeof old);
  PetscCall(PetscMalloc(bytes_per_cell * (size_t)(to[rank + 1] - to[rank]), &moved));
  /* Messages are counted in cells, since one rank may send another more bytes than an int can count. */
  MPI_Datatype cell;
  MPI_Request *requests;
  int posted = 0;
  PetscCallMPI(MPI_Type_contiguous((int)bytes_per_cell, MPI_BYTE, &cell));
  PetscCallMPI(MPI_Type_commit(&cell));
  PetscCall(PetscMalloc(2 * (size_t)ranks * sizeof(MPI_Request), &requests));
  for (int other = 0; other < ranks; other++) {
    const CellRange in = common_range(&to[rank], &from[other]), out = common_range(&from[rank], &to[other]);
    if (in.count > 0)
      PetscCallMPI(MPI_Irecv(moved + in.first * bytes_per_cell, in.count, cell, other, P4EST_COMM_TAG_LAST, comm,
                             &requests[posted++]));
    if (out.count > 0)
      PetscCallMPI(MPI_Isend(old + out.first * bytes_per_cell, out.count, cell, other, P4EST_COMM_TAG_LAST, comm,
                             &requests[posted++]));
  }
  PetscCallMPI(MPI_Waitall(posted, requests, MPI_STATUSES_IGNORE));
  PetscCallMPI(MPI_Type_free(&cell));
  PetscCall(PetscFree(requests));
  PetscCall(PetscFree(old));
  memcpy(array, &moved, sizeof moved);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode migrate_cell_data(const CellMigration *migration, size_t bytes_per_cell, void *array) {
  return migrate(migration->comm, migration->old_firsts, migration->new_firsts, bytes_per_cell, array);
}

PetscErrorCode migrate_cell_data_back(const CellMigration *migration, size_t bytes_per_cell, void *array) {
  return migrate(migration->comm, migration->new_firsts, migration->old_firsts, bytes_per_cell, array);
}

PetscErrorCode cell_migration_destroy(CellMigration *migration) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(migration->old_firsts));
  PetscCall(PetscFree(migration->new_firsts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode mesh_partition_onto(Mesh *mesh, int ranks, CellMigration *migration) {
  PetscFunctionBeginUser;
  migration->comm = mesh->comm;
  PetscCall(forest_methods(mesh)->partition_onto(mesh, ranks, migration));
  PetscCall(migrate_cell_data(migration, sizeof(Cell), &mesh->cells));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode mesh_repartition(Mesh *mesh, int per_cell, double **numbers) {
  PetscFunctionBeginUser;
  int ranks;
  CellMigration migration;
  PetscCallMPI(MPI_Comm_size(mesh->comm, &ranks));
  PetscCall(mesh_partition_onto(mesh, ranks, &migration));
  if (numbers) PetscCall(migrate_cell_data(&migration, per_cell * sizeof(double), numbers));
  PetscCall(cell_migration_destroy(&migration));
  PetscFunctionReturn(PETSC_SUCCESS);
}

Cell cell_ancestor(const CoarseMesh *coarse, Cell cell, int level) {
  if (coarse->is_simplex) return cell_on_path(cell, level, cell_path(&cell) >> (cell.level - level));
  for (int d = 0; d < 3; d++) cell.at[d] >>= cell.level - level;
  cell.level = (int16_t)level;
  return cell;
}

CellFrame cell_frame(const CoarseMesh *coarse, const Cell *cell) {
  CellFrame frame = {{0}, {{0}}};
  if (!coarse->is_simplex) {
    const double size = 1.0 / (1 << cell->level);
    for (int d = 0; d < 3; d++) frame.origin[d] = cell->at[d] * (frame.axes[d][d] = size);
    return frame;
  }
  const Simplex simplex = simplex_of_cell(coarse, cell);
  for (int c = 0; c < coarse->dim; c++) {
    frame.origin[c] = (double)simplex.corners[0][1 + c] / BARYCENTRIC_UNIT;
    for (int d = 0; d < coarse->dim; d++)
      frame.axes[d][c] = (double)simplex.corners[1 + d][1 + c] / BARYCENTRIC_UNIT - frame.origin[c];
  }
  return frame;
}

void mesh_cell_point(const Mesh *mesh, const Cell *cell, const double reference[3], double point[3]) {
  if (cell->level == 0) {
    tree_point(mesh->coarse, cell->tree, reference, point);
    return;
  }
  const CellFrame frame = cell_frame(mesh->coarse, cell);
  double in_tree[3];
  point_in_frame(&frame, reference, in_tree);
  tree_point(mesh->coarse, cell->tree, in_tree, point);
}

bool cell_touches_part(const CoarseMesh *coarse, const Cell *cell, TreePart part) {
  if (coarse->is_simplex) return simplex_touches_part(coarse, cell, part);
  for (int d = 0; d < coarse->dim; d++)
    if (!(part_extent(part) >> d & 1) && cell->at[d] != (part_corner(part) >> d & 1 ? (1 << cell->level) - 1 : 0))
      return false;
  return true;
}

bool is_boundary_face(const Mesh *mesh, int32_t index, int face) {
  const Cell *cell = &mesh->cells[index];
  return is_boundary(mesh->coarse, cell->tree, face) &&
         cell_touches_part(mesh->coarse, cell, face_part(mesh_type(mesh), cell->tree, face));
}
