/* A mesh file is refused by name; or else the numbering finds as many vertices, edges and faces in it as the import
 * did. */
#include "partition/dofs.h"
#include "partition/import/import.h"
#include "tests/fuzz/support.h"
#include <sys/mman.h>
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

static bool can_be_imported(const char *path, ElementChoice choice, bool periodic) {
  CoarseMesh coarse;
  MeshFacts facts;
  leak_check_pause();
  const bool accepted = is_accepted(mesh_import(path, choice, periodic, &coarse, &facts), path);
  leak_check_resume();
  if (accepted) REQUIRE(!coarse_mesh_destroy(&coarse));
  return accepted;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const int file = memfd_create("mesh", 0);
  char path[40];
  REQUIRE(file >= 0 && write(file, data, size) == (ssize_t)size);
  snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  for (ElementChoice choice = CHOICE_OPEN; choice <= CHOICE_SIMPLICES; choice += CHOICE_SIMPLICES)
    for (int periodic = 0; periodic <= (memmem(data, size, "$Periodic", strlen("$Periodic")) != NULL); periodic++) {
      CoarseMesh coarse;
      MeshFacts facts;
      if (!can_be_imported(path, choice, periodic)) break;
      REQUIRE(!mesh_import(path, choice, periodic, &coarse, &facts));
      require_node_count(&coarse, &facts);
      REQUIRE(!coarse_mesh_destroy(&coarse));
    }
  close(file);
  return 0;
}
