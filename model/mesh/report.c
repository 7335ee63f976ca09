#include "model/mesh/report.h"
#include "model/measure/json.h"
#include "model/mesh/groups.h"
#include "model/mesh/size_estimate.h"
#include "partition/cad/protocol.h"
#include "problem/spelling.h"

static void say_saving(const Problem *problem) {
  const MeshSettings *mesh = &problem->mesh;
  if (mesh->type.is_simplex || mesh->file.facts.simplex_count < mesh->file.facts.cell_count ||
      problem->degree > MAX_SIMPLEX_DEGREE)
    return;
  say("  to save time  mesh.elements: %s keeps them whole, with %s DoFs in place of %s",
      cell_type_name(cell_type(mesh->dim, true)), count_phrase(estimate_unsplit_dof_count(problem)).text,
      count_phrase(estimate_dof_count(problem, uniform_cell_count(mesh))).text);
}

Label cad_phrase(const json_t *cad) {
  const char *unit = json_string_value(json_object_get(cad, "unit"));
  const size_t solids = json_array_size(json_object_get(cad, "solids"));
  Label phrase;
  snprintf(phrase.text, sizeof phrase.text, "%zu solid%s and %zu faces, %s%.40s", solids, solids == 1 ? "" : "s",
           json_array_size(json_object_get(cad, "faces")), unit ? "in " : "in a format that has no unit",
           unit ? unit : "");
  return phrase;
}

static void say_entity(const char *margin, const json_t *entity, bool is_solid, double scale) {
  const json_t *groups = json_object_get(entity, "groups");
  const char *size_key = is_solid ? "volume" : "area", *names[8];
  double center[3];
  int count = 0;
  for (size_t d = 0; d < 3; d++)
    center[d] = scale * json_number_value(json_array_get(json_object_get(entity, "center"), d));
  for (; count < (int)PetscMin(json_array_size(groups), PETSC_STATIC_ARRAY_LENGTH(names)); count++)
    names[count] = json_string_value(json_array_get(groups, (size_t)count));
  Label others = count ? listing(", in ", names, count) : (Label){""};
  make_one_line(others.text);
  Phrase radius = {""};
  if (json_object_get(entity, "radius"))
    snprintf(radius.text, sizeof radius.text, ", radius %.5g", scale * number_at(entity, "radius"));
  say("%s%-9s %-16s %-6s %-11.5g center %s%s%s%s", margin, json_string_value(json_object_get(entity, "name")),
      is_solid ? "solid" : json_string_value(json_object_get(entity, "kind")), size_key,
      number_at(entity, size_key) * pow(scale, is_solid ? 3 : 2), point_phrase(3, center).text, radius.text,
      json_is_true(json_object_get(entity, "inner")) ? ", between two solids" : "", others.text);
}

void say_cad_entities(const char *margin, const json_t *cad, double scale) {
  for (int is_solid = 1; is_solid >= 0; is_solid--) {
    const json_t *entities = json_object_get(cad, is_solid ? "solids" : "faces");
    for (size_t e = 0; e < json_array_size(entities); e++)
      say_entity(margin, json_array_get(entities, e), is_solid, scale);
  }
}

void say_mesh_file(const Problem *problem) {
  const MeshFacts *facts = &problem->mesh.file.facts;
  char line[MESSAGE_BYTES] = "";
  int length = 0;
  for (int t = 0; t < facts->type_count; t++)
    length += snprintf(line + length, sizeof line - (size_t)length, "%s%s %s", t ? ", " : "",
                       count_phrase((double)facts->types[t].count).text, facts->types[t].name);
  if (facts->mirrored_count)
    length += snprintf(line + length, sizeof line - (size_t)length, "; %s mirrored, and flipped",
                       count_phrase((double)facts->mirrored_count).text);
  if (facts->is_split)
    snprintf(line + length, sizeof line - (size_t)length, "; split into %s %s",
             count_phrase(problem->mesh.file.coarse.tree_count).text, cell_type_name(problem->mesh.type));
  const json_t *cad = problem->mesh.file.cad;
  if (cad)
    say("CAD: %s has %s; cells up to %.3g", problem->mesh.file.cad_path, cad_phrase(cad).text, number_at(cad, "size"));
  say("File: %s", line);
  say_saving(problem);
  for (const PeriodicJoin *join = facts->joins; join < facts->joins + facts->join_count; join++)
    if (join->degrees != 0)
      say("  periodic      %s pairs of faces, turned by %g degrees", count_phrase((double)join->pairs).text,
          join->degrees);
    else
      say("  periodic      %s pairs of faces, moved by %s", count_phrase((double)join->pairs).text,
          point_phrase(problem->mesh.dim, join->shift).text);
}

void say_lowered_shape(const Problem *problem) {
  if (!is_shape_lowered(&problem->mesh)) return;
  say("  curved cells  have shapes of degree %d, not %d, so that they can turn without stress; degree %d keeps their "
      "full shape",
      problem->degree, problem->mesh.asked_shape_degree, problem->mesh.asked_shape_degree);
}

json_t *describe_mesh_file(const Problem *problem) {
  const MeshFacts *facts = &problem->mesh.file.facts;
  const int dim = problem->mesh.dim;
  json_t *types = json_object();
  for (int t = 0; t < facts->type_count; t++)
    json_object_set_new(types, facts->types[t].name, json_integer(facts->types[t].count));
  say_mesh_file(problem);
  say("  bounding box  %s to %s, in the file's units", point_phrase(dim, facts->lower).text,
      point_phrase(dim, facts->upper).text);
  say("  worst cell    %s, with a scaled Jacobian of %.3g at %s", facts->worst.name, facts->worst_quality,
      point_phrase(dim, facts->worst.at).text);
  return json_pack("{so sI so so s{so sf so} sb}", "cell_types", types, "mirrored_cells",
                   (json_int_t)facts->mirrored_count, "lower", json_point(dim, facts->lower), "upper",
                   json_point(dim, facts->upper), "worst_cell", "name", json_text(facts->worst.name), "scaled_jacobian",
                   facts->worst_quality, "at", json_point(dim, facts->worst.at), "loose_contact",
                   facts->has_unconnected_contact);
}

static const char *noun_for(const CoarseMesh *coarse, const MeshGroup *group) {
  if (group->size == 0) return "members";
  return group->dim == coarse->dim       ? "cells"
         : group->dim == coarse->dim - 1 ? "faces"
         : group->dim                    ? "lines"
                                         : "points";
}

void say_groups(const char *margin, const CoarseMesh *coarse, bool is_from_cad) {
  for (const MeshGroup *group = coarse->groups; group < coarse->groups + coarse->group_count; group++) {
    char number[40] = "";
    if (is_from_cad && is_entity_number(group->number)) continue;
    if (*group->name && group->number != NO_NUMBER && !(is_from_cad && group->number >= FIRST_NAMED_GROUP))
      snprintf(number, sizeof number, " (number %" PRId64 ")", group->number);
    Label label = group_label(group);
    make_one_line(label.text);
    say("%sgroup %-16s %9s %s%s%s%s%s", margin, label.text, count_phrase((double)group->size).text,
        noun_for(coarse, group), number, group->precedence == GROUP_OF_NODES ? ", from a set of nodes" : "",
        group->has_inner_parts && group->dim == coarse->dim - 1 ? ", not all on the boundary" : "",
        group->has_unmatched_members ? ", and some that are no part of the cells" : "");
  }
}

json_t *describe_groups(const CoarseMesh *coarse) {
  json_t *groups = json_array();
  for (const MeshGroup *group = coarse->groups; group < coarse->groups + coarse->group_count; group++) {
    json_array_append_new(groups,
                          json_pack("{so so so sI}", "name", *group->name ? json_text(group->name) : json_null(),
                                    "number", group->number == NO_NUMBER ? json_null() : json_integer(group->number),
                                    "dimension", group->dim == NO_DIMENSION ? json_null() : json_integer(group->dim),
                                    "size", (json_int_t)group->size));
  }
  return groups;
}
