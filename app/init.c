/* The init command: prints a first problem file for a part. */
#include "app/commands.h"
#include "model/mesh/report.h"
#include "partition/cad/cad_file.h"
#include "problem/mesh/cad.h"

/* JSON's form of a text is YAML's too. */
static void say_path(const char *key, const char *path) {
  json_t *text = json_string(path);
  char *quoted = json_dumps(text, JSON_ENCODE_ANY);
  say("  %s: %s", key, quoted);
  free(quoted);
  json_decref(text);
}

static void say_opening(const Physics *physics, const Starter *starter, bool is_from_cad) {
  say("# Set the material and the boundaries, then run tessera solve on this file.\n"
      "# tessera report on this file shows the part with the names of its groups.\n"
      "# In %s.\n"
      "equation: %s",
      starter->units, physics->equation->name);
  if (is_from_cad) say("degree: %d   # for an answer to sign; 2 gives a first look much sooner", starter->degree);
  say("%smesh:", starter->settings);
}

static void say_unknown_unit(const Starter *starter) {
  say(starter->is_in_meters
          ? "  # scale: 0.001   # the file states no unit; use this line if it is in millimeters"
          : "  # The file states no unit. If it is not millimeters, give the material in your own units.");
}

static void say_entries(const Starter *starter, const char *group, int dim) {
  const char *point = dim == 2 ? "[0, 0]" : "[0, 0, 0]";
  say("materials:\n"
      "  default: %s\n"
      "boundaries:\n"
      "  # first: {groups: [%s], %s}\n"
      "  # second: {near: %s, %s}   # the whole face that is closest to this point\n"
      "# output: {probes: {spot: %s}}   # the results at a point\n",
      starter->material, group, starter->support, point, starter->load, point);
}

static PetscErrorCode start_from_cad(const Physics *physics, const char *path) {
  PetscFunctionBeginUser;
  json_t *cad;
  CadFile file;
  PetscCall(describe_cad_file(path, &cad, &file));
  warn_of_cad_file(path, cad);
  const Starter starter = physics->starter(3, file.unit ? file.millimeters : 0);
  const double scale = file.unit && starter.is_in_meters ? file.millimeters / 1000 : 1;
  say_opening(physics, &starter, true);
  say_path("cad", path);
  if (scale != 1) say("  scale: %g   # from the file's %s", scale, file.unit);
  if (!file.unit) say_unknown_unit(&starter);
  say("  # size: %.2g   # the largest cell, in the file's units", json_number_value(json_object_get(cad, "size")));
  say_entries(&starter, "face_1", 3);
  say("# The part has %s.%s", cad_phrase(cad).text,
      scale != 1 ? " This list is in meters, as the points above are." : "");
  say_cad_entities("#   ", cad, scale);
  json_decref(cad);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode start_from_mesh(const Physics *physics, const char *path) {
  PetscFunctionBeginUser;
  ImportedMesh file = {.path = path};
  PetscCall(mesh_import(path, CHOICE_SIMPLICES, false, &file.order, &file.coarse, &file.facts));
  const int dim = file.coarse.dim;
  const Starter starter = physics->starter(dim, 0);
  say_opening(physics, &starter, false);
  say_path("file", path);
  if (file.facts.simplex_count == file.facts.cell_count) say("  elements: %s", cell_type_name(cell_type(dim, true)));
  say_unknown_unit(&starter);
  say_entries(&starter, "NAME", dim);
  say("# The mesh spans %s to %s.%s", point_phrase(dim, file.facts.lower).text,
      point_phrase(dim, file.facts.upper).text, file.coarse.group_count ? "" : " It has no groups.");
  say_groups("#   ", &file.coarse, false);
  PetscCall(imported_mesh_destroy(&file));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode run_init(const Arguments *arguments) {
  PetscFunctionBeginUser;
  const char *path = arguments->problem_path;
  json_t *text = json_string(path);
  if (!text) Refuse("%s: the name is not UTF-8 text; rename the file", path);
  json_decref(text);
  PetscCall((cad_format(path) ? start_from_cad : start_from_mesh)(arguments->physics, path));
  PetscFunctionReturn(PETSC_SUCCESS);
}
