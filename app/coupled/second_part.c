#include "app/coupled/second_part.h"
#include "device/profile.h"
#include "model/measure/json.h"
#include "problem/warnings.h"
#include "study/results/assessment.h"
#include "study/results/headlines.h"
#include "study/summary.h"

PetscErrorCode second_part_set_up(SecondPart *part, Study *study) {
  PetscFunctionBeginUser;
  part->solve_warnings = json_array();
  PetscCall(follower_create(study->model, &part->follower));
  PetscCall(describe_model(&part->follower.model, &part->description));
  study->setup_seconds = MPI_Wtime() - study->context.start;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void keep_new_kinds(json_t *kept) {
  json_t *warnings = take_held_warnings();
  for (size_t w = 0; w < json_array_size(warnings); w++) {
    json_t *warning = json_array_get(warnings, w);
    bool is_new = true;
    for (size_t k = 0; k < json_array_size(kept); k++)
      is_new &= !json_equal(json_object_get(json_array_get(kept, k), "kind"), json_object_get(warning, "kind"));
    if (is_new) json_array_append(kept, warning);
  }
  json_decref(warnings);
}

/* The doubts that matter are those about the worst state, which need not be the last. */
static void keep_if_highest(SecondPart *part, double time) {
  json_t *headlines = list_headlines(part->follower.physics->equation, part->summary), *doubts = take_held_warnings();
  json_t *first = json_array_get(headlines, 0);
  if (first && !(number_at(first, "value") <= number_at(part->highest, "value"))) {
    json_decref(part->highest);
    json_decref(part->doubts);
    part->highest = json_pack("{sO sO* sf}", "value", json_object_get(first, "value"), "at",
                              json_object_get(first, "at"), "time", time);
    part->doubts = json_incref(doubts);
  }
  json_decref(doubts);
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
  keep_new_kinds(part->solve_warnings);
  hold_warnings();
  ProfileStageCall(STAGE_RESULTS, measure(part));
  keep_if_highest(part, frame->time);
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
  if (study->type->has_series) json_object_set(summary, "highest_peak", part->highest);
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

void second_part_conclude(const SecondPart *part) {
  if (part->follower.is_solved_again && part->highest)
    say("  The highest peak was %.6g, at %s when t = %g%s", number_at(part->highest, "value"),
        number_phrase(part->highest, "at").text, number_at(part->highest, "time"),
        json_array_size(part->doubts) ? "; the next warning is about that time" : "");
  give_warnings(part->doubts);
  give_warnings(part->solve_warnings);
}

json_t *second_part_save(const SecondPart *part) {
  return json_pack("{sO* sO* sO}", "highest", part->highest, "doubts", part->doubts, "solve_warnings",
                   part->solve_warnings);
}

bool second_part_restore(SecondPart *part, json_t *saved) {
  part->highest = json_incref(json_object_get(saved, "highest"));
  part->doubts = json_incref(json_object_get(saved, "doubts"));
  return json_array_extend(part->solve_warnings, json_object_get(saved, "solve_warnings")) == 0;
}

PetscErrorCode second_part_destroy(SecondPart *part) {
  PetscFunctionBeginUser;
  json_decref(part->summary);
  json_decref(part->description);
  json_decref(part->line_tables);
  json_decref(part->highest);
  json_decref(part->doubts);
  json_decref(part->solve_warnings);
  PetscCall(follower_destroy(&part->follower));
  PetscFunctionReturn(PETSC_SUCCESS);
}
