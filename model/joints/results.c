#include "model/joints/results.h"
#include "model/joints/find.h"
#include "model/measure/json.h"

static PetscErrorCode measure_links(const Model *model, const GhostedVector *u, LinkFlow **flows) {
  PetscFunctionBeginUser;
  const bool is_elsewhere = u->layout->device != model->layout.device;
  GhostedVector copy = {0};
  PetscCall(PetscMalloc1(model->contacts.joints.link_count, flows));
  if (is_elsewhere) PetscCall(vector_create(&model->layout, &copy));
  if (is_elsewhere) PetscCall(vector_copy(u, &copy));
  PetscCall(coupling_measure(operator_coupling(model->op), is_elsewhere ? &copy : u, *flows));
  PetscCall(vector_destroy(&copy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static json_t *describe_joint(const Model *model, int joint) {
  const ContactSums sums = sum_contacts(&model->contacts, joint, CONTACT_JOINED);
  return json_pack("{so so}", "area", json_number(sums.area), "gap", json_number(sums.gap));
}

PetscErrorCode add_joint_results(const Model *model, const Quantities *quantities, const GhostedVector *u,
                                 json_t *summary) {
  PetscFunctionBeginUser;
  const JointEntries *list = &model->problem->joints;
  const Joints *joints = &model->contacts.joints;
  if (list->count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  LinkFlow *flows, *sums;
  PetscCall(measure_links(model, u, &flows));
  PetscCall(PetscCalloc1(list->count, &sums));
  for (int32_t l = 0; l < joints->link_count; l++) {
    const Link *link = &joints->links[l];
    const double sign = link->is_reversed ? -1 : 1;
    for (int c = 0; c < 3 && link->joint >= 0; c++)
      sums[link->joint].flow[c] += sign * flows[l].flow[c], sums[link->joint].moment[c] += sign * flows[l].moment[c];
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, 6 * list->count, MPI_DOUBLE, MPI_SUM, model->mesh->comm));
  json_t *described = json_object();
  json_object_set_new(summary, "joints", described);
  for (int j = 0; j < list->count; j++) {
    json_t *joint = describe_joint(model, j);
    double moment[3];
    cross_product(sums[j].flow, list->entries[j].pivot, moment);
    for (int c = 0; c < 3; c++) moment[c] += sums[j].moment[c];
    if (has_hoop_strain(&model->regions[CELLS].elements)) moment[2] = 0; /* it cancels around the ring */
    json_object_set_new(joint, quantities->inflow_key, json_components(model->problem, sums[j].flow));
    if (quantities->moment_key)
      json_object_set_new(joint, quantities->moment_key,
                          model->mesh->dim == 2 ? json_number(moment[2]) : json_point(3, moment));
    json_object_set_new(described, list->entries[j].name, joint);
  }
  PetscCall(PetscFree(flows));
  PetscCall(PetscFree(sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode measure_periodic_forces(const Model *model, const GhostedVector *u, double total[3],
                                       double *magnitudes) {
  PetscFunctionBeginUser;
  const Joints *joints = &model->contacts.joints;
  LinkFlow *flows;
  PetscCall(measure_links(model, u, &flows));
  for (int32_t l = 0; l < joints->link_count; l++)
    for (int c = 0; c < 3; c++) {
      const double left = dot_product(joints->maps[joints->links[l].map].turn[c], flows[l].flow) - flows[l].flow[c];
      total[c] += left;
      *magnitudes += fabs(left);
    }
  PetscCall(PetscFree(flows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A part goes by its first group of cells, or else by its number. */
static Label part_label(const Domain *domain, int32_t tree) {
  const CoarseMesh *coarse = domain->uncut;
  Label label;
  snprintf(label.text, sizeof label.text, "body %d", coarse->bodies[tree] + 1);
  for (int32_t g = coarse->group_count; g-- > 0;)
    if (coarse->groups[g].dim == coarse->dim && group_has(coarse, g, whole_part(tree_type(coarse), tree)))
      snprintf(label.text, sizeof label.text, "body %d (%.200s)", coarse->bodies[tree] + 1,
               group_label(&coarse->groups[g]).text);
  return label;
}

static void list_touching_parts(const Model *model, json_t *list) {
  const Contacts *contacts = &model->contacts;
  const int32_t *bodies = model->domain->uncut->bodies;
  json_t *by_key = json_object();
  for (size_t k = 0; k < contacts->count; k++) {
    const Contact *contact = &contacts->list[k];
    if (contact->kind == CONTACT_TOO_WIDE || contact->joint == SEAM_BOND) continue;
    const bool is_later = bodies[contact->trees[0]] > bodies[contact->trees[1]];
    const int32_t first = contact->trees[is_later], second = contact->trees[!is_later];
    char key[48];
    snprintf(key, sizeof key, "%d %d %d", bodies[first], bodies[second], contact->joint);
    json_t *entry = json_object_get(by_key, key);
    if (!entry) {
      entry = json_pack("{s[oo] ss? sf sf}", "parts", json_text(part_label(model->domain, first).text),
                        json_text(part_label(model->domain, second).text), "joint",
                        contact->joint >= 0 ? model->problem->joints.entries[contact->joint].name : NULL, "area", 0.0,
                        "gap", 0.0);
      json_object_set_new(by_key, key, entry);
      json_array_append(list, entry);
    }
    json_real_set(json_object_get(entry, "area"), number_at(entry, "area") + contact->area);
    json_real_set(json_object_get(entry, "gap"), fmax(number_at(entry, "gap"), contact->gap));
  }
  json_decref(by_key);
}

void describe_contacts(const Model *model, json_t *report) {
  json_t *joints = json_object(), *touching = json_array();
  for (int j = 0; j < model->problem->joints.count; j++)
    json_object_set_new(joints, model->problem->joints.entries[j].name, describe_joint(model, j));
  list_touching_parts(model, touching);
  json_object_set_new(report, "joints", joints);
  json_object_set_new(report, "touching", touching);
}

void say_contacts(const json_t *report) {
  const char *name;
  json_t *entry;
  size_t index;
  json_object_foreach (json_object_get(report, "joints"), name, entry)
    say("Joint %s: area %.6g, largest gap %.3g", name, number_at(entry, "area"), number_at(entry, "gap"));
  json_array_foreach(json_object_get(report, "touching"), index, entry) {
    const json_t *parts = json_object_get(entry, "parts");
    const char *joint = json_string_value(json_object_get(entry, "joint"));
    say("  %s touches %s: area %.6g, largest gap %.3g, %s%s", json_string_value(json_array_get(parts, 0)),
        json_string_value(json_array_get(parts, 1)), number_at(entry, "area"), number_at(entry, "gap"),
        joint ? "joined by " : "not joined", joint ? joint : "");
  }
}
