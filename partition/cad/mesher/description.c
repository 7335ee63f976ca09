#include "partition/cad/mesher/description.h"
#include <ctype.h>
#include <math.h>
#include <string.h>

enum { GMSH_TRIANGLE = 2, GMSH_TETRAHEDRON = 4 };

static bool is_measured_by_mesh;

void prepare_measures(void) {
  Entities exact;
  GmshCall(gmshModelOccGetEntities, &exact.pairs, &exact.length, 3);
  is_measured_by_mesh = exact.length < entities_of_dimension(3).length;
  if (!is_measured_by_mesh) return;
  set_failure_phrase("cannot be meshed");
  set_option("Mesh.ElementOrder", 1);
  GmshCall(gmshModelMeshGenerate, 3);
}

static Measure measure_cells(int dim, int entity) {
  const double share = 1.0 / (dim + 1);
  double middle[3] = {share, share, dim == 3 ? share : 0}, *jacobians, *determinants, *centers;
  size_t lengths[3];
  Measure sum = {0};
  GmshCall(gmshModelMeshGetJacobians, dim == 3 ? GMSH_TETRAHEDRON : GMSH_TRIANGLE, middle, 3, &jacobians, &lengths[0],
           &determinants, &lengths[1], &centers, &lengths[2], entity, 0, 1);
  for (size_t cell = 0; cell < lengths[1]; cell++) {
    const double size = fabs(determinants[cell]) / (dim == 3 ? 6 : 2);
    sum.size += size;
    for (int d = 0; d < 3; d++) sum.center[d] += (centers[3 * cell + d] - sum.center[d]) * size / sum.size;
  }
  gmshFree(jacobians);
  gmshFree(determinants);
  gmshFree(centers);
  return sum;
}

Measure measure_entity(int dim, int entity) {
  if (is_measured_by_mesh) return measure_cells(dim, entity);
  Measure measure;
  GmshCall(gmshModelOccGetMass, dim, entity, &measure.size);
  GmshCall(gmshModelOccGetCenterOfMass, dim, entity, &measure.center[0], &measure.center[1], &measure.center[2]);
  measure.size = fabs(measure.size);
  return measure;
}

double measure_bounds(double lower[3], double upper[3]) {
  const Entities solids = entities_of_dimension(3);
  for (int d = 0; d < 3; d++) lower[d] = INFINITY, upper[d] = -INFINITY;
  for (size_t s = 0; s < solids.length; s += 2) {
    double box[6];
    GmshCall(gmshModelGetBoundingBox, 3, solids.pairs[s + 1], &box[0], &box[1], &box[2], &box[3], &box[4], &box[5]);
    for (int d = 0; d < 3; d++) lower[d] = fmin(lower[d], box[d]), upper[d] = fmax(upper[d], box[3 + d]);
  }
  gmshFree(solids.pairs);
  return hypot(upper[0] - lower[0], hypot(upper[1] - lower[1], upper[2] - lower[2]));
}

/* Rounding and the CAD kernel's tolerance leave digits that mean nothing, most visibly in place of a zero. */
static json_t *rounded_point(const double point[3], double diagonal, double millimeters) {
  const double grid = pow(10, ceil(log10(diagonal / millimeters)) - 7);
  json_t *list = json_array();
  for (int d = 0; d < 3; d++) json_array_append_new(list, json_real(round(point[d] / millimeters / grid) * grid + 0.0));
  return list;
}

static bool has_member(const PartGroup *group, int entity) {
  for (size_t m = 0; m < json_array_size(group->members); m++)
    if (member_at(group, m) == entity) return true;
  return false;
}

static json_t *name_or_number(const PartGroup *group) {
  return *group->name ? json_string(group->name) : json_sprintf("%d", group->number);
}

/* The user's groups that hold the whole entity. */
static json_t *other_names(const Part *part, const PartGroup *entity) {
  json_t *names = json_array();
  for (const PartGroup *group = part->groups; group < part->groups + part->group_count; group++) {
    bool holds_all = group->dim == entity->dim && !is_entity_group(group);
    for (size_t m = 0; holds_all && m < json_array_size(entity->members); m++)
      holds_all = has_member(group, member_at(entity, m));
    if (holds_all) json_array_append_new(names, name_or_number(group));
  }
  return names;
}

static double cylinder_radius(int face) {
  double *corner, *upper, *curvature;
  GmshCall(gmshModelGetParametrizationBounds, 2, face, &corner, &(size_t){0}, &upper, &(size_t){0});
  GmshCall(gmshModelGetCurvature, 2, face, corner, 2, &curvature, &(size_t){0});
  return 1 / fabs(*curvature);
}

static void describe_face(int face, double millimeters, json_t *description) {
  char *kind;
  int *solids, *edges;
  size_t solid_count, edge_count;
  GmshCall(gmshModelGetType, 2, face, &kind);
  GmshCall(gmshModelGetAdjacencies, 2, face, &solids, &solid_count, &edges, &edge_count);
  for (char *c = kind; *c; c++) *c = (char)tolower((unsigned char)*c);
  json_object_update_new(description, json_pack("{ss sb}", "kind", strcmp(kind, "unknown") == 0 ? "curved" : kind,
                                                "inner", solid_count > 1));
  if (strcmp(kind, "cylinder") == 0)
    json_object_set_new(description, "radius", json_real(cylinder_radius(face) / millimeters));
}

json_t *describe_part(const Part *part, double millimeters) {
  json_t *solids = json_array(), *faces = json_array();
  double lower[3], upper[3], overlap = 0;
  const double diagonal = measure_bounds(lower, upper);
  for (const PartGroup *group = part->groups; group < part->groups + part->group_count; group++) {
    if (!is_entity_group(group)) continue;
    Measure sum = {0};
    for (size_t m = 0; m < json_array_size(group->members); m++) {
      const Measure piece = measure_entity(group->dim, member_at(group, m));
      sum.size += piece.size;
      for (int d = 0; d < 3 && sum.size > 0; d++)
        sum.center[d] += (piece.center[d] - sum.center[d]) * piece.size / sum.size;
      bool is_shared = false;
      for (const PartGroup *other = part->groups; group->dim == 3 && other < group; other++)
        is_shared |= other->dim == 3 && is_entity_group(other) && has_member(other, member_at(group, m));
      if (is_shared) overlap += piece.size;
    }
    json_t *entity = json_pack("{so so sf so}", "name", name_or_number(group), "groups", other_names(part, group),
                               group->dim == 3 ? "volume" : "area", sum.size / pow(millimeters, group->dim), "center",
                               rounded_point(sum.center, diagonal, millimeters));
    if (!entity) refuse("cad", "is broken: %s cannot be measured", group->name);
    if (group->dim == 2) describe_face(member_at(group, 0), millimeters, entity);
    json_array_append_new(group->dim == 3 ? solids : faces, entity);
  }
  return json_pack("{so so so so si sf}", "lower", rounded_point(lower, diagonal, millimeters), "upper",
                   rounded_point(upper, diagonal, millimeters), "solids", solids, "faces", faces, "left_out_faces",
                   part->left_out, "overlap", overlap / pow(millimeters, 3));
}
