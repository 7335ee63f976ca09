#include "model/measure/reactions/slide_forces.h"
#include "model/fixed_values.h"

PetscErrorCode slide_forces_create(const Solution *solution, SlideForces *forces) {
  PetscFunctionBeginUser;
  const Model *model = solution->model;
  forces->displacements = solution->values.values;
  PetscCall(vector_create(&model->host_layout, &forces->reactions));
  PetscCall(PetscArraycpy(forces->reactions.values, solution->reactions.values, local_length(&model->host_layout)));
  PetscCall(PetscMalloc1(model->slides.count, &forces->pulls));
  for (int32_t k = 0; k < model->slides.count; k++)
    split_off_slide_force(&model->slides, k, model->problem->components, forces->reactions.values, forces->pulls[k]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

void add_slide_force(const Model *model, const SlideForces *forces, const Basis *at_nodes, int32_t face,
                     const double pivot[3], double force[3], double moment[3]) {
  const Elements *faces = &model->regions[FACES].elements;
  const int nodes = dofs_per_element(faces);
  for (int i = 0; i < nodes; i++) {
    const int32_t index = find_sliding_node(&model->slides, faces->dofs[(size_t)face * nodes + i]);
    const MappedPoint point = map_element_point(faces, at_nodes, face, i);
    const double size = index >= 0 ? dot_product(point.normal, forces->pulls[index]) : 0;
    if (!isfinite(size)) continue; /* the face shrinks to nothing there */
    double arm[3], turning[3];
    locate_face_dof(model, at_nodes, face, i, arm);
    for (int c = 0; c < 3; c++) arm[c] -= pivot[c];
    for (int c = 0; c < faces->space_dim && deforms_much(model); c++)
      arm[c] += forces->displacements[(size_t)faces->dofs[(size_t)face * nodes + i] * faces->space_dim + c];
    cross_product(arm, point.normal, turning);
    for (int c = 0; c < 3; c++) force[c] += size * point.normal[c], moment[c] += size * turning[c];
  }
}

PetscErrorCode slide_forces_destroy(SlideForces *forces) {
  PetscFunctionBeginUser;
  PetscCall(vector_destroy(&forces->reactions));
  PetscCall(PetscFree(forces->pulls));
  PetscFunctionReturn(PETSC_SUCCESS);
}
