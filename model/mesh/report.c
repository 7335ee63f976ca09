#include "model/mesh/report.h"
#include "model/measure/json.h"
#include "model/mesh/groups.h"
#include "model/mesh/size_estimate.h"

static void say_saving(const Problem *problem) {
  const MeshSettings *mesh = &problem->mesh;
  if (mesh->type.is_simplex || mesh->file.facts.simplex_count < mesh->file.facts.cell_count ||
      problem->degree > MAX_SIMPLEX_DEGREE)
    return;
  say("  to save time  mesh.elements: %s keeps them whole, with %s DoFs in place of %s",
      cell_type_name(cell_type(mesh->dim, true)), count_phrase(estimate_unsplit_dof_count(problem)).text,
      count_phrase(estimate_dof_count(problem, uniform_cell_count(mesh))).text);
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

json_t *describe_groups(const CoarseMesh *coarse) {
  json_t *groups = json_array();
  for (int32_t g = 0; g < coarse->group_count; g++) {
    const MeshGroup *group = &coarse->groups[g];
    char number[40] = "";
    if (*group->name && group->number != NO_NUMBER)
      snprintf(number, sizeof number, " (number %" PRId64 ")", group->number);
    say("  group %-16s %9s %s%s%s%s%s", group_label(group).text, count_phrase((double)group->size).text,
        noun_for(coarse, group), number, group->precedence == GROUP_OF_NODES ? ", from a set of nodes" : "",
        group->has_inner_parts && group->dim == coarse->dim - 1 ? ", not all on the boundary" : "",
        group->has_unmatched_members ? ", and some that are no part of the cells" : "");
    json_array_append_new(groups,
                          json_pack("{so so so sI}", "name", *group->name ? json_text(group->name) : json_null(),
                                    "number", group->number == NO_NUMBER ? json_null() : json_integer(group->number),
                                    "dimension", group->dim == NO_DIMENSION ? json_null() : json_integer(group->dim),
                                    "size", (json_int_t)group->size));
  }
  return groups;
}
