/* The mesher: describes a CAD file, and meshes it with curved tetrahedra. partition/cad/protocol.h has its interface.
 */
#include "partition/cad/mesher/description.h"
#include "partition/cad/mesher/sizes.h"
#include "partition/cad/protocol.h"
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>

enum { ALGORITHM_HXT = 10 };

/* Gmsh only warns of a solid that it could not fill. */
static void require_cells(const Part *part) {
  for (const PartGroup *group = part->groups; group < part->groups + part->group_count; group++)
    for (size_t m = 0; is_entity_group(group) && group->dim == 3 && m < json_array_size(group->members); m++) {
      int *types;
      size_t count;
      GmshCall(gmshModelMeshGetElementTypes, &types, &count, 3, member_at(group, m));
      if (count == 0) refuse("cad", "cannot be meshed: %s got no cells; it may be open, or cut itself", group->name);
    }
}

static void make_mesh(const Part *part, double millimeters, const char *path) {
  set_failure_phrase("cannot be meshed");
  GmshCall(gmshModelMeshClear, NULL, 0);
  part_declare_groups(part);
  set_option("General.NumThreads", 1); /* with more, the mesh differs from run to run */
  set_option("Mesh.ElementOrder", 2);
  set_option("Mesh.HighOrderOptimize", 0);
  GmshCall(gmshModelMeshGenerate, 3);
  require_cells(part);
  /* This moves nodes only around tangled cells. If it fails, the import tries too, and says what it did. */
  gmshModelMeshOptimize("HighOrder", false, 1, NULL, 0, &(int){0});
  set_failure_phrase("was meshed, but the mesh cannot be written");
  set_option("Mesh.SaveAll", false);
  set_option("Mesh.MshFileVersion", 4.1);
  set_option("Mesh.Binary", true);
  set_option("Mesh.ScalingFactor", 1 / millimeters);
  GmshCall(gmshWrite, path);
}

int main(int argc, char **argv) {
  const json_t *request = argc == 3 || argc == 4 ? json_loads(argv[1], 0, NULL) : NULL;
  const char *format = json_string_value(json_object_get(request, "format"));
  const double millimeters = json_number_value(json_object_get(request, "millimeters"));
  if (!format || millimeters <= 0) {
    fputs(MESHER_NAME " is run by tessera, for a problem with mesh.cad\n", stderr);
    return 2;
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  start_gmsh();
  if (getenv("HXT")) set_option("Mesh.Algorithm3D", ALGORITHM_HXT);
  Part part;
  part_load(argv[2], format, &part);
  prepare_measures();
  json_t *description = describe_part(&part, millimeters);
  json_object_set_new(description, "size",
                      json_real(argc == 4 ? choose_sizes(&part, request) : usual_size() / millimeters));
  if (argc == 4) make_mesh(&part, millimeters, argv[3]);
  answer(description);
}
