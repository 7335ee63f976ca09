#include "app/coupled/second_part.h"
#include "device/profile.h"
#include "model/measure/json.h"
#include "problem/warnings.h"
#include "study/results/assessment.h"
#include "study/results/headlines.h"
#include "study/summary.h"

PetscErrorCode second_part_set_up(SecondPart *part, Study *study) {
  PetscFunctionBeginUser;
  PetscCall(follower_create(study->model, &part->follower));
  PetscCall(describe_model(&part->follower.model, &part->description));
  study->setup_seconds = MPI_Wtime() - study->context.start;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The doubts that matter are those about the worst state, which need not be the last. */
static void keep_warnings_if_worst(SecondPart *part) {
  json_t *headlines = list_headlines(part->follower.physics->equation, part->summary), *warnings = take_held_warnings();
  const double value = number_at(json_array_get(headlines, 0), "value");
  if (!part->warnings || !(value < part->highest)) {
    json_decref(part->warnings);
    part->warnings = json_incref(warnings);
    part->highest = value;
  }
  json_decref(warnings);
  json_decref(headlines);
}

static PetscErrorCode measure(SecondPart *part) {
  PetscFunctionBeginUser;
  const Follower *follower = &part->follower;
  json_decref(part->summary);
  part->summary = NULL;
  ProfileCall(EVENT_RESULTS, steady_solve_summarize(&follower->solve, &follower->probes, &part->summary));
  if (follower->solve.report.converged)
    PetscCall(
        assess_solution(follower->physics, &follower->solve.solution, &part->nodal, part->summary, &part->line_tables));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode second_part_solve(SecondPart *part, Study *study, Frame *frame) {
  PetscFunctionBeginUser;
  const SteadySolve *solve = &part->follower.solve;
  const char *name = study->model->problem->whole_equation->part_names[FOLLOWER];
  const double before = study->solve_seconds, start = MPI_Wtime();
  hold_warnings();
  ProfileStageCall(STAGE_SOLVE, follower_solve(&part->follower, frame->solution, frame->time, &study->solve_seconds));
  study->setup_seconds += MPI_Wtime() - start - (study->solve_seconds - before);
  ProfileStageCall(STAGE_RESULTS, measure(part));
  keep_warnings_if_worst(part);
  part->frame =
      (Frame){.solution = &solve->solution, .nodal = part->nodal.cells ? &part->nodal : NULL, .time = frame->time};
  frame->follower = &part->frame;
  if (solve->report.converged && !study->type->has_series)
    say("Solved the %s part, of %s DoFs, in %d iterations and %.2f s, residual %.1e", name,
        count_phrase((double)model_dof_count(solve->model)).text, solve->report.iterations,
        study->solve_seconds - before, solve->report.residual);
  if (solve->report.converged) PetscFunctionReturn(PETSC_SUCCESS);
  snprintf(part->failure.text, sizeof part->failure.text, "in the %s part, %.400s", name, solve->report.stop_reason);
  study->report = solve->report;
  study->report.stop_reason = part->failure.text;
  PetscFunctionReturn(PETSC_SUCCESS);
}

json_t *join_summaries(const SecondPart *part, const Study *study, json_t *of_leader) {
  const char *const *names = study->model->problem->whole_equation->part_names;
  json_t *summary = json_deep_copy(part->description);
  static const char *const counts[] = {"dofs", "ghost_dofs"};
  for (int k = 0; k < 2; k++)
    json_object_set_new(summary, counts[k],
                        json_integer((json_int_t)(number_at(summary, counts[k]) + number_at(of_leader, counts[k]))));
  json_object_update_new(summary,
                         json_pack("{sb so sO* sO* so}", "converged", study->report.converged, "residual",
                                   json_number(study->report.residual), "time", json_object_get(of_leader, "time"),
                                   "steps", json_object_get(of_leader, "steps"), names[LEADER], of_leader));
  if (part->summary && (part->frame.time == study->position || !study->report.converged))
    json_object_set(summary, names[FOLLOWER], part->summary);
  return summary;
}

void join_lines(const SecondPart *part, json_t *summary, json_t *tables) {
  const char *name;
  json_t *rows;
  json_object_set(summary, "lines", json_object_get(part->summary, "lines"));
  json_object_foreach (tables, name, rows)
    for (size_t r = 0; r < json_array_size(rows); r++) {
      json_object_del(json_array_get(rows, r), "material"); /* it stays the last column */
      json_object_update(json_array_get(rows, r), json_array_get(json_object_get(part->line_tables, name), r));
    }
}

PetscErrorCode second_part_destroy(SecondPart *part) {
  PetscFunctionBeginUser;
  json_decref(part->summary);
  json_decref(part->description);
  json_decref(part->line_tables);
  json_decref(part->warnings);
  PetscCall(follower_destroy(&part->follower));
  PetscFunctionReturn(PETSC_SUCCESS);
}
