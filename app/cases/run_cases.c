#include "app/cases/run_cases.h"
#include "app/cases/case_list.h"
#include "app/checkpoint/restart.h"
#include "app/job.h"
#include "app/leak_check.h"
#include "app/output/field/series.h"
#include "app/output/line_files.h"
#include "app/stop.h"
#include "device/profile.h"
#include "model/measure/json.h"
#include "physics/catalog.h"
#include "problem/warnings.h"
#include "study/catalog.h"
#include <zlib.h>

typedef struct {
  const Cases *cases;
  bool restarts;
  Directory directory;
  CaseList list;

  Job jobs[2], *earlier; /* the earlier job has what the next one may reuse; or it is NULL */
  /* On the first rank. The problem file, its tables, the mesh, the program and its options make a case's results. */
  json_int_t mesh_checksum; /* of the latest mesh; or 0 */
  json_int_t program_checksum, checksum;

  int counts[EXIT_WARNED + 1]; /* of the cases, by their status */
  int newly_solved;
  bool has_written;
} CaseRun;

static bool has_all_files(Directory *folder, const Problem *problem) {
  const OutputFile field = study_type_of(problem)->has_series ? SERIES_FILE : FIELD_FILE;
  bool has_all =
      problem->output.field == FIELD_NONE || author_of(directory_file(folder, field).text, field) == BY_TESSERA;
  for (int l = 0; l < problem->output.line_count; l++) {
    choose_line(folder, problem->output.lines[l].origin->key);
    has_all &= author_of(directory_file(folder, LINE_FILE).text, LINE_FILE) == BY_TESSERA;
  }
  return has_all;
}

/* The summary of a case that was finished, and would give the same results again; or NULL. */
static json_t *find_finished(const CaseRun *run, const Problem *problem) {
  Directory folder = directory_at(problem->output.directory->text);
  char *now = problem_file_text(problem), *then = directory_read_text(&folder, PROBLEM_FILE);
  json_t *summary = now && then && strcmp(now, then) == 0 ? directory_read_json(&folder, SUMMARY_FILE) : NULL;
  free(now);
  free(then);
  if (number_at(json_object_get(summary, "finished_case"), "checksum") == (double)run->checksum &&
      has_all_files(&folder, problem))
    return summary;
  json_decref(summary);
  return NULL;
}

static PetscErrorCode checksum_program(json_int_t *checksum) {
  PetscFunctionBeginUser;
  char *options;
  PetscCall(PetscOptionsGetAll(NULL, &options));
  const uLong of_version = crc32_z(0, (const Bytef *)TESSERA_VERSION, strlen(TESSERA_VERSION));
  *checksum = (json_int_t)crc32_z(of_version, (const Bytef *)options, strlen(options));
  PetscCall(PetscFree(options));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve_case(CaseRun *run, int index, Job *job, RunOutcome *outcome) {
  PetscFunctionBeginUser;
  const JobSettings settings = {run->restarts, MPI_Wtime(), index + 1 < run->cases->count, run->earlier,
                                &run->checksum};
  PetscCall(load_case_document(all_equations(), run->cases, index, &job->problem));
  if (run->earlier) job->problem.earlier_mesh = &run->earlier->problem.mesh.file;
  const bool had_checksum = run->mesh_checksum != 0;
  const PetscErrorCode code = job_read(job);
  if (!run->earlier || !run->earlier->problem.mesh.file.is_lent || !had_checksum)
    run->mesh_checksum = is_first_rank() && !code ? mesh_checksum(&job->problem) : 0;
  PetscCall(code);
  run->checksum = run->mesh_checksum ^ run->program_checksum ^ job->problem.tables.checksum;
  if (run->restarts && is_first_rank()) outcome->summary = find_finished(run, &job->problem);
  bool is_finished = outcome->summary;
  PetscCallMPI(MPI_Bcast(&is_finished, 1, MPI_C_BOOL, 0, PETSC_COMM_WORLD));
  if (is_finished) {
    say("It is finished already");
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(job_run(job, settings, outcome));
  run->newly_solved += outcome->status == EXIT_SOLVED;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode note_failure(CaseRun *run, int index, PetscErrorCode code, RunOutcome *outcome) {
  PetscFunctionBeginUser;
  const char *folder = run->cases->list[index].folder;
  Label message = last_error_message();
  make_one_line(message.text);
  if (is_first_rank()) fprintf(stderr, "case %s failed: %s\n", folder, message.text);
  Path path;
  snprintf(path.text, sizeof path.text, "%.3000s/%s", run->directory.path.text, folder);
  const Directory earlier = directory_at(path.text);
  if (directory_author(&earlier, SUMMARY_FILE) == BY_TESSERA)
    say("The results in %s are still those of an earlier job", path.text);
  json_object_set_new(case_record(&run->list, index), "error", json_text(message.text));
  outcome->status = code == PETSC_ERR_USER_INPUT ? EXIT_BAD_INPUT : EXIT_FAILED;
  leak_check_waive();
  PetscCall(profile_unwind());
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A job stays for the next one if it has a study or a mesh to offer. */
static PetscErrorCode pass_on(CaseRun *run, Job *job, bool has_failed) {
  PetscFunctionBeginUser;
  if (has_failed || (job->study && !job->study->is_reusable)) PetscCall(study_destroy(&job->study));
  if (!job->study && job->problem.mesh.file.coarse.tree_count == 0) PetscFunctionReturn(job_destroy(job));
  if (run->earlier) PetscCall(job_destroy(run->earlier));
  run->earlier = job;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode run_case(CaseRun *run, int index) {
  PetscFunctionBeginUser;
  Job *job = &run->jobs[run->earlier == run->jobs];
  RunOutcome outcome = {0};
  const size_t common_warnings = warning_count();
  say("%sCase %d of %d: %s", index ? "\n" : "", index + 1, run->cases->count, run->cases->list[index].folder);
  const PetscErrorCode code = solve_case(run, index, job, &outcome);
  PetscCall(is_problems_own_error(code) ? note_failure(run, index, code, &outcome) : code);
  json_object_set_new(case_record(&run->list, index), "status", json_integer(outcome.status));
  if (outcome.summary) case_list_add_summary(&run->list, index, &job->problem, outcome.summary);
  json_decref(outcome.summary);
  run->counts[outcome.status]++;
  forget_warnings_after(common_warnings);
  PetscCall(pass_on(run, job, code));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* As long as every case has been refused, nothing is touched. The first list replaces a single run's results. */
static PetscErrorCode write_list(CaseRun *run) {
  PetscFunctionBeginUser;
  Directory *directory = &run->directory;
  if (run->counts[EXIT_SOLVED] + run->counts[EXIT_FAILED] + run->counts[EXIT_NOT_CONVERGED] +
          run->counts[EXIT_STOPPED] ==
      0)
    PetscFunctionReturn(PETSC_SUCCESS);
  if (!run->has_written) {
    if (directory_author(directory, SUMMARY_FILE) == BY_TESSERA)
      say("The cases replace the results of the single run in %s", directory->path.text);
    remove_summary_companions(directory);
    directory_remove(directory, SUMMARY_FILE);
    directory_remove(directory, FIELD_FILE);
    directory_remove_history(directory);
    series_remove(directory);
  }
  run->has_written = true;
  PetscCall(case_list_write(&run->list, directory));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode claim_directory(CaseRun *run) {
  PetscFunctionBeginUser;
  static const OutputFile files[] = {PROBLEM_FILE, CASES_TABLE_FILE, CASES_FILE};
  Checkpoint checkpoint;
  Problem unread = {0};
  PetscCall(directory_claim(run->cases->directory, &run->directory));
  for (size_t f = 0; f < PETSC_STATIC_ARRAY_LENGTH(files); f++) PetscCall(directory_reserve(&run->directory, files[f]));
  if (run->restarts && directory_author(&run->directory, CHECKPOINT_FILE) == BY_TESSERA)
    Refuse("%s is of a run without cases or a sweep, so they cannot go on from it. To start them, remove that file or "
           "choose another output.directory",
           directory_file(&run->directory, CHECKPOINT_FILE).text);
  PetscCall(restart_find(&run->directory, false, &unread, &checkpoint, &(int){0})); /* it spares an unfinished run */

  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The batch scripts look for this line. */
static void say_stopped(const CaseRun *run, const char *cause) {
  say("Stopped by %s, with a checkpoint: %d of %d cases are finished; --restart goes on", cause,
      run->counts[EXIT_SOLVED], run->cases->count);
}

static PetscErrorCode run_all(CaseRun *run) {
  PetscFunctionBeginUser;
  const int count = run->cases->count, cases_per_list = 1 + count / 100;
  const char *cause = NULL;
  PetscCall(checksum_program(&run->program_checksum));
  PetscCall(claim_directory(run));
  for (int index = 0; index < count && !cause && !run->counts[EXIT_STOPPED]; index++) {
    const PetscErrorCode code = run_case(run, index);
    /* As after a step, a stop is heeded only once this job has got further. */
    if ((!code || code == STOPPED_EARLY) && run->newly_solved > 0 && (code || index + 1 < count))
      PetscCall(stop_requested(&cause));
    if (code == STOPPED_EARLY) PetscCall(write_list(run));
    if (cause && !run->counts[EXIT_STOPPED]) say_stopped(run, cause);
    PetscCall(code);
    if ((index + 1) % cases_per_list == 0 && index + 1 < count && run->newly_solved > 0) PetscCall(write_list(run));
  }
  run->counts[EXIT_STOPPED] += cause != NULL;
  PetscCall(write_list(run));
  case_list_print(&run->list);
  if (run->has_written) say("Wrote %s: cases.csv, cases.json, and a folder for each case", run->directory.path.text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static ExitStatus overall_status(const CaseRun *run, bool is_strict) {
  const int *counts = run->counts;
  bool has_warned = false;
  for (int c = 0; c < run->cases->count; c++) has_warned |= number_at(case_record(&run->list, c), "warnings") > 0;
  MPI_Bcast(&has_warned, 1, MPI_C_BOOL, 0, PETSC_COMM_WORLD);
  return counts[EXIT_STOPPED]                               ? EXIT_STOPPED
         : counts[EXIT_BAD_INPUT] == run->cases->count      ? EXIT_BAD_INPUT
         : counts[EXIT_BAD_INPUT] + counts[EXIT_FAILED] > 0 ? EXIT_FAILED
         : counts[EXIT_NOT_CONVERGED]                       ? EXIT_NOT_CONVERGED
         : is_strict && has_warned                          ? EXIT_WARNED
                                                            : EXIT_SOLVED;
}

PetscErrorCode run_cases(const Cases *cases, const Arguments *arguments, ExitStatus *status) {
  PetscFunctionBeginUser;
  CaseRun run = {.cases = cases, .restarts = arguments->restart};
  case_list_create(cases, &run.list);
  const PetscErrorCode code = run_all(&run);
  directory_release(&run.directory);
  PetscCall(code);
  *status = overall_status(&run, arguments->strict);
  if (run.earlier) PetscCall(job_destroy(run.earlier));

  case_list_destroy(&run.list);
  PetscFunctionReturn(PETSC_SUCCESS);
}
