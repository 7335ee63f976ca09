#include "partition/import/import.h"
#include "host/huge_pages.h"
#include "host/progress.h"
#include "partition/import/builder.h"
#include "partition/import/readers/abaqus/abaqus.h"
#include "partition/import/readers/exodus.h"
#include "partition/import/readers/gmsh.h"
#include "partition/simplex/connect.h"

static void parse(MeshFile *file) {
  const char *first = file->text + strspn(file->text, " \t\r\n");
  if (first == file->end) reject(file, NULL, "the mesh file is empty");
  const bool is_netcdf = strncmp(first, "CDF", 3) == 0 || strncmp(first, "\211HDF", 4) == 0;
  if (*first != '$' && *first != '*' && !is_netcdf)
    reject(file, first,
           "this is neither a Gmsh mesh (.msh), an Abaqus input file (.inp) in ASCII or UTF-8, nor an Exodus II file");
  (is_netcdf ? read_exodus : *first == '$' ? read_gmsh : read_abaqus)(file);
  release(file, file->text);
}

static bool build(MeshBuilder *builder) {
  if (setjmp(builder->file->escape)) return false;
  load_text(builder->file);
  parse(builder->file);
  progress_step("ordering the cells");
  choose_cells(builder);
  order_cells(builder);
  progress_step("shaping the cells");
  untangle_cells(builder);
  const bool is_simplex = builder->mesh->is_simplex;
  if (is_simplex) make_simplices(builder);
  if (!is_simplex) make_cubes(builder);
  measure_trees(builder);
  progress_step("connecting the cells");
  connect_faces(builder);
  if (!is_simplex) find_junctions(builder);
  make_groups(builder);
  return true;
}

/* `twisted` is a tree, or -1. */
static bool inspect(MeshBuilder *builder, int32_t twisted) {
  if (setjmp(builder->file->escape)) return false;
  if (twisted >= 0) reject_twisted_edge(builder, twisted);
  progress_step("looking for loose contacts");
  find_contacts(builder);
  return true;
}

enum { COPY_BYTES = 1 << 18 };

/* Copies the arrays that have been built so far. */
static PetscErrorCode take_arrays(MeshFile *file, CoarseMesh *mesh) {
  PetscFunctionBeginUser;
  MeshArray array;
  for (int a = 0; coarse_mesh_array(mesh, a, &array); a++) {
    void *built = mesh_array_data(array), *copy = NULL;
    if (!built) continue;
    if (array.bytes) PetscCall(PetscMalloc(array.bytes, &copy));
    advise_huge_pages(copy, array.bytes);

#pragma omp parallel for if (array.bytes > COPY_BYTES)
    for (size_t done = 0; done < array.bytes; done += COPY_BYTES)
      memcpy((char *)copy + done, (char *)built + done, PetscMin((size_t)COPY_BYTES, array.bytes - done));
    mesh_array_set_data(array, copy);
    release(file, built);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The mesh gets arrays of its own, which it loses again if it is not sound. */
static PetscErrorCode finish(MeshBuilder *builder, bool *is_sound) {
  PetscFunctionBeginUser;
  CoarseMesh *mesh = builder->mesh;
  int32_t edges = 0, twisted = -1;
  PetscCall(take_arrays(builder->file, mesh));
  if (mesh->is_simplex) {
    PetscCall(connect_simplices(mesh, &edges, &twisted));
    builder->facts->part_counts[0] = mesh->corners.count;
    builder->facts->part_counts[1] = edges;
  }
  *is_sound = inspect(builder, twisted);
  if (!*is_sound) PetscCall(coarse_mesh_destroy(mesh));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode take_order(const MeshBuilder *builder, CellOrder *order) {
  PetscFunctionBeginUser;
  if (builder->order.runs == order->runs) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscFree(order->runs));
  order->run_count = builder->order.run_count;
  PetscCall(PetscMalloc1(order->run_count, &order->runs));
  PetscCall(PetscArraycpy(order->runs, builder->order.runs, order->run_count));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode mesh_import(const char *path, ElementChoice choice, bool periodic, CellOrder *order, CoarseMesh *mesh,
                           MeshFacts *facts) {
  PetscFunctionBeginUser;
  MeshFile file = {.path = path, .choice = choice};
  CoarseMesh built = {.is_from_file = true};
  MeshBuilder builder = {
      .file = &file, .mesh = &built, .facts = facts, .order = *order, .is_periodic = periodic, .vertex_nodes.width = 4};
  *facts = (MeshFacts){0};
  bool is_sound = build(&builder);
  PetscErrorCode code = is_sound ? finish(&builder, &is_sound) : PETSC_SUCCESS;
  if (is_sound && !code) code = take_order(&builder, order);
  release_all(&file);
  PetscCall(code);
  PetscCheck(is_sound, PETSC_COMM_SELF, file.failure, "%s", file.mistake);
  facts->is_axisymmetric = file.is_axisymmetric && built.dim == 2;
  facts->surplus_count = file.surplus_count;
  *mesh = built;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A round figure for the file's lists, the hash tables and the finished mesh. */
double mesh_import_estimate_bytes(CellType type, double trees) { return (type.is_simplex ? 550 : 700) * trees; }
