#include "model/mesh/domain.h"
#include "model/joints/seams.h"
#include "model/joints/sides.h"
#include "model/mesh/near.h"

static const double CENTER[3] = {0.5, 0.5, 0.5};

Label cell_label(const CoarseMesh *coarse, int32_t tree, const double point[3]) {
  Label label;
  const Phrase where = point_phrase(coarse->dim, point);
  if (coarse->is_from_file)
    snprintf(label.text, sizeof label.text, "cell %" PRId64 " at %s", coarse->file_numbers[tree], where.text);
  else
    snprintf(label.text, sizeof label.text, "the cell at %s", where.text);
  return label;
}

Label tree_label(const Domain *domain, int32_t tree) {
  double at[3], center[3];
  center_point(tree_type(domain->coarse), at);
  domain_point(domain, &(Cell){.tree = tree}, at, center);
  return cell_label(domain->coarse, tree, center);
}

/* The user's cube in `tree` that lies nearest to the center of the tree `other`. */
static Label touching_cell(const Domain *domain, int32_t tree, int32_t other) {
  const CoarseMesh *coarse = domain->coarse;
  double own[3], others[3], center[3];
  tree_point(coarse, tree, CENTER, own);
  tree_point(coarse, other, CENTER, others);
  Cell cell = {.tree = tree, .level = (int16_t)coarse->base_level};
  for (int d = 0; d < coarse->dim; d++) cell.at[d] = others[d] > own[d] ? (1 << cell.level) - 1 : 0;
  domain_point(domain, &cell, CENTER, center);
  return cell_label(coarse, tree, center);
}

PetscErrorCode domain_create(const Problem *problem, int base_level, Domain *domain) {
  PetscFunctionBeginUser;
  const MeshSettings *settings = &problem->mesh;
  const CoarseMesh *coarse = settings->file_origin ? &settings->file.coarse : &domain->box_trees;
  *domain = (Domain){.problem = problem,
                     .uncut = coarse,
                     .coarse = coarse,
                     .deepest_level = settings->deepest_level,
                     .seams = {.map_count = 1, .maps = {IDENTITY_MAP}}};
  Box box = settings->box;
  /* A map may put a crease between any two cells, and `near` sees only those between trees. */
  if (settings->transform.has_map && any_near(&problem->boundaries)) base_level = 0;
  if (problem->joints.count > 0) base_level = 0; /* only trees can be cut apart */
  if (base_level != ANY_BASE_LEVEL) {
    domain->deepest_level = PetscMin(domain->deepest_level, MAX_REFINEMENT_LEVEL - base_level);
    box.most_merged_levels = base_level;
    box.limits_merging = true;
  }
  const int deepest = PetscMin(deepest_possible_level(problem), domain->deepest_level);
  if (!settings->file_origin) PetscCall(coarse_mesh_from_box(&box, deepest, &domain->box_trees));
  PetscCall(find_groups(problem, coarse, &problem->materials, &domain->material_groups));
  PetscCall(find_groups(problem, coarse, &problem->boundaries, &domain->boundary_groups));
  PetscCall(find_near_faces(problem, coarse, domain->boundary_groups));
  PetscCall(find_joint_sides(domain));
  PetscCall(cut_seams(domain));
  coarse = domain->coarse;
  if (coarse->is_pinched && deepest > settings->refinements)
    RefuseValue(problem->adapt.cycles > 1 ? problem->adapt.origin : value_find(settings->origin, "refine_where"),
                ": this mesh cannot be refined locally, as %s and %s touch only %s; join them by another "
                "cell, part them, or use mesh.refine",
                touching_cell(domain, coarse->pinched[0], coarse->pinched[1]).text,
                touching_cell(domain, coarse->pinched[1], coarse->pinched[0]).text,
                coarse->dim == 2 ? "at a corner" : "along an edge or at a corner");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode domain_destroy(Domain *domain) {
  PetscFunctionBeginUser;
  if (!domain->problem) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(group_lists_destroy(&domain->problem->materials, &domain->material_groups));
  PetscCall(group_lists_destroy(&domain->problem->boundaries, &domain->boundary_groups));
  PetscCall(joint_sides_destroy(domain));
  PetscCall(seams_destroy(&domain->seams));
  PetscCall(coarse_mesh_destroy(&domain->box_trees));
  PetscFunctionReturn(PETSC_SUCCESS);
}
