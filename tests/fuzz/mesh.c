/* A mesh file is refused by name; or else the numbering finds as many vertices, edges and faces in it as the import
 * did. */
#include "partition/dofs.h"
#include "partition/import/import.h"
#include "tests/fuzz/support.h"

#include <unistd.h>

static void require_node_count(const CoarseMesh *coarse, const MeshFacts *facts) {
  Mesh mesh;
  Dofs dofs;
  double parts = 0;
  const double inside_simplex[] = {1, 3, 3, 1}; /* the nodes of degree 4 */
  for (int d = 0; d <= coarse->dim; d++) parts += facts->part_counts[d] * (coarse->is_simplex ? inside_simplex[d] : 1);
  REQUIRE(!mesh_create(PETSC_COMM_WORLD, coarse, 0, &mesh));
  REQUIRE(!dofs_create(&mesh, coarse->is_simplex ? 4 : 2, &dofs));
  REQUIRE((double)dofs.global_count == parts);
  REQUIRE(!dofs_destroy(&dofs) && !mesh_destroy(&mesh));
}

/* A message names the file that is at fault, which may be an included one. */
static bool can_be_imported(const char *path, ElementChoice choice, bool periodic, CellOrder *order) {
  CoarseMesh coarse;
  MeshFacts facts;
  leak_check_pause();
  const PetscErrorCode code = mesh_import(path, choice, periodic, order, &coarse, &facts);
  const bool accepted = is_accepted(code, "/");
  leak_check_resume();
  if (accepted) REQUIRE(!coarse_mesh_destroy(&coarse));
  return accepted;
}

static void write_file(const char *path, const uint8_t *data, size_t size) {
  FILE *file = fopen(path, "wb");
  REQUIRE(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

/* If the input is an Abaqus file, what follows its first form feed is the file "more", which it may include. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char folder[] = "/dev/shm/tessera-XXXXXX", path[sizeof folder + 5], more[sizeof path];
  REQUIRE(mkdtemp(folder));
  snprintf(path, sizeof path, "%s/mesh", folder);
  snprintf(more, sizeof more, "%s/more", folder);
  const uint8_t *feed = size && *data == '*' ? memchr(data, '\f', size) : NULL;
  write_file(path, data, feed ? (size_t)(feed - data) : size);
  if (feed) write_file(more, feed + 1, size - (size_t)(feed + 1 - data));
  CellOrder order = {0};
  for (ElementChoice choice = CHOICE_OPEN; choice <= CHOICE_SIMPLICES; choice += CHOICE_SIMPLICES)
    for (int periodic = 0; periodic <= (memmem(data, size, "$Periodic", strlen("$Periodic")) != NULL); periodic++) {
      CoarseMesh coarse;
      MeshFacts facts;
      if (!can_be_imported(path, choice, periodic, &order)) break;
      REQUIRE(!mesh_import(path, choice, periodic, &order, &coarse, &facts));
      require_node_count(&coarse, &facts);
      REQUIRE(!coarse_mesh_destroy(&coarse));
    }
  REQUIRE(!PetscFree(order.runs));
  unlink(path);
  unlink(more);
  rmdir(folder);
  return 0;
}
