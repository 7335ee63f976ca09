#include "study/loading/highest_load.h"
#include "model/setup.h"
#include "problem/warnings.h"

static double latest_stress(const HighestLoad *highest) {
  return number_at(json_object_get(highest->latest, "max_von_mises"), "value");
}

/* Whether the step that was assessed is above the latest one. A body that yields has about the same stress under many
 * loads, and the energy then decides. */
static bool lies_behind(const HighestLoad *highest) {
  const double stress = latest_stress(highest);
  if (fabs(stress - highest->stress) > 0.05 * stress) return highest->stress > stress;
  return highest->energy > number_at(highest->latest, "energy");
}

void highest_load_note(HighestLoad *highest, const json_t *summary) {
  json_decref(highest->latest);
  highest->latest = json_deep_copy(summary);
}

PetscErrorCode highest_load_assess(HighestLoad *highest, const Physics *physics, Model *model,
                                   const Solution *solution) {
  PetscFunctionBeginUser;
  const double energy = number_at(highest->latest, "energy"), now = model->code.time;
  if (!(latest_stress(highest) > 0) || lies_behind(highest)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(model_move_loads(model, number_at(highest->latest, "time")));
  hold_warnings();
  PetscCall(physics->assess(solution, NULL, highest->latest));
  json_decref(highest->doubts);
  json_decref(highest->peak);
  highest->doubts = take_held_warnings();
  highest->peak = json_deep_copy(json_object_get(highest->latest, "peak_stress"));
  json_object_set(highest->peak, "time", json_object_get(highest->latest, "time"));
  highest->energy = energy, highest->stress = latest_stress(highest);
  PetscCall(model_move_loads(model, now));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void add_highest_peak(const HighestLoad *highest, json_t *summary) {
  if (lies_behind(highest)) json_object_set(summary, "highest_peak", highest->peak);
}

void highest_load_conclude(const HighestLoad *highest) {
  if (!lies_behind(highest)) return;
  say("  Under the highest load, at t = %g, the peak stress was %.6g%s at %s%s", number_at(highest->peak, "time"),
      number_at(highest->peak, "value"), json_is_true(json_object_get(highest->peak, "singular")) ? " (singular)" : "",
      number_phrase(highest->peak, "at").text,
      json_array_size(highest->doubts) ? "; the next warning is about that load" : "");
  give_warnings(highest->doubts);
}

json_t *highest_load_save(const HighestLoad *highest) {
  return json_pack("{sf sf sO? sO?}", "stress", highest->stress, "energy", highest->energy, "peak", highest->peak,
                   "doubts", highest->doubts);
}

bool highest_load_restore(HighestLoad *highest, json_t *saved) {
  return json_unpack(saved, "{sF sF sO sO}", "stress", &highest->stress, "energy", &highest->energy, "peak",
                     &highest->peak, "doubts", &highest->doubts) == 0;
}

void highest_load_destroy(HighestLoad *highest) {
  json_decref(highest->latest);
  json_decref(highest->peak);
  json_decref(highest->doubts);
}
