#include "problem/messages.h"
#include "host/progress.h"
#include <ctype.h>

/* How long a rank that has failed waits for the others to fail too, before it aborts the job. */
static const double ERROR_WAIT_SECONDS = 3;

static struct {
  MPI_Comm comm; /* of its own, as the other ranks may be in the middle of anything */
  char message[2 * MESSAGE_BYTES];
  bool collective, quiet;
} state;

bool is_first_rank(void) {
  int rank = 0;
  MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
  return rank == 0;
}

PetscErrorCode fail_together(PetscErrorCode code, const char *message) {
  PetscFunctionBeginUser;
  int rank;
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  int speaker = message && *message ? rank : INT_MAX;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &speaker, 1, MPI_INT, MPI_MIN, PETSC_COMM_WORLD));
  if (speaker == INT_MAX) PetscFunctionReturn(PETSC_SUCCESS);
  char shared[MESSAGE_BYTES] = "";
  if (rank == speaker) PetscCall(PetscStrncpy(shared, message, sizeof shared));
  PetscCallMPI(MPI_Bcast(shared, sizeof shared, MPI_CHAR, speaker, PETSC_COMM_WORLD));
  SETERRQ(PETSC_COMM_WORLD, code, "%s", shared);
}

static PetscErrorCode keep_message(MPI_Comm comm, int line, const char *function, const char *file, PetscErrorCode code,
                                   PetscErrorType type, const char *message, void *context) {
  (void)line, (void)function, (void)file, (void)context;
  if (type != PETSC_ERROR_INITIAL) return code;
  state.collective = comm == PETSC_COMM_WORLD;
  if (code == PETSC_ERR_MEM && !strstr(message, "out of memory"))
    snprintf(state.message, sizeof state.message, "out of memory: %s", message);
  else
    snprintf(state.message, sizeof state.message, "%s", message);
  return code;
}

PetscErrorCode capture_errors(void) {
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_dup(PETSC_COMM_WORLD, &state.comm));
  PetscCall(PetscPushErrorHandler(keep_message, NULL));
  PetscCall(PetscPopSignalHandler());
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool is_problems_own_error(PetscErrorCode code) {
  int ranks = 1;
  MPI_Comm_size(PETSC_COMM_WORLD, &ranks);
  return (code == PETSC_ERR_USER_INPUT || code == PETSC_ERR_FP) && (state.collective || ranks == 1);
}

Label last_error_message(void) {
  Label label;
  snprintf(label.text, sizeof label.text, "%.500s", state.message);
  return label;
}

PetscErrorCode blame_options(PetscErrorCode code) {
  PetscFunctionBeginUser;
  /* A coarse solver's options are read only by the ranks that hold its level. */
  if (code == PETSC_ERR_SUP || code == PETSC_ERR_ARG_UNKNOWN_TYPE || code == PETSC_ERR_ARG_OUTOFRANGE ||
      code == PETSC_ERR_ARG_WRONG || code == PETSC_ERR_USER || code == PETSC_ERR_MISSING_FACTOR ||
      code == PETSC_ERR_ARG_WRONGSTATE)
    SETERRQ(state.collective ? PETSC_COMM_WORLD : PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
            "PETSc refuses the options: %s", last_error_message().text);
  PetscFunctionReturn(code);
}

void make_one_line(char *text) {
  for (; *text; text++)
    if (iscntrl((unsigned char)*text)) *text = ' ';
}

json_t *json_text(const char *text) {
  json_t *valid = json_string(text);
  if (valid) return valid;
  char plain[2 * MESSAGE_BYTES] = "";
  for (size_t i = 0; text[i] && i + 1 < sizeof plain; i++) plain[i] = (char)(text[i] & 0x80 ? '?' : text[i]);
  return json_string(plain);
}

static void print_message(void) {
  make_one_line(state.message);
  fflush(stdout);
  fprintf(stderr, "%s\n", state.message);
}

ExitStatus report_error(PetscErrorCode code) {
  const ExitStatus status = code == PETSC_ERR_USER_INPUT ? EXIT_BAD_INPUT
                            : code == STOPPED_EARLY      ? EXIT_STOPPED
                                                         : EXIT_FAILED;
  int rank, all_here = 0;
  MPI_Request request;
  MPI_Comm_rank(state.comm, &rank);
  MPI_Ibarrier(state.comm, &request);
  /* Where only some ranks fail, the lowest gives up first, and its abort silences the rest. */
  const double deadline = MPI_Wtime() + ERROR_WAIT_SECONDS + log2(1 + rank);
  while (!all_here && (state.collective || MPI_Wtime() < deadline)) MPI_Test(&request, &all_here, MPI_STATUS_IGNORE);
  if (rank == 0 || !all_here) print_message();
  if (!all_here) MPI_Abort(MPI_COMM_WORLD, (int)status);
  return status;
}

void set_quiet(bool quiet) { state.quiet = quiet; }

void say(const char *format, ...) {
  if (state.quiet || !is_first_rank()) return;
  va_list arguments;
  va_start(arguments, format);
  flockfile(stdout); /* the lines of progress come from another thread */
  vprintf(format, arguments);
  va_end(arguments);
  putchar('\n');
  funlockfile(stdout);
  fflush(stdout);
  progress_note_output();
}

Phrase point_phrase(int dim, const double point[3]) {
  Phrase phrase;
  if (dim == 2)
    snprintf(phrase.text, sizeof phrase.text, "(%g, %g)", point[0], point[1]);
  else
    snprintf(phrase.text, sizeof phrase.text, "(%g, %g, %g)", point[0], point[1], point[2]);
  return phrase;
}

Phrase count_phrase(double count) {
  Phrase phrase = {""};
  char digits[32];
  const bool huge = count >= 1e15;
  const int length = snprintf(digits, sizeof digits, huge ? "%.3g" : "%.0f", count);
  for (int i = 0, next = 0; i < length; i++) {
    if (!huge && i > 0 && (length - i) % 3 == 0) phrase.text[next++] = ',';
    phrase.text[next++] = digits[i];
  }
  return phrase;
}

Phrase bytes_phrase(double bytes) {
  Phrase phrase;
  if (bytes < 1e9)
    snprintf(phrase.text, sizeof phrase.text, "%.0f MB", 1e-6 * bytes);
  else
    snprintf(phrase.text, sizeof phrase.text, "%.1f GB", 1e-9 * bytes);
  return phrase;
}

Phrase duration_phrase(double seconds) {
  Phrase phrase;
  if (seconds < 7200)
    snprintf(phrase.text, sizeof phrase.text, seconds < 120 ? "%.0f s" : "%.0f min",
             seconds < 120 ? seconds : seconds / 60);
  else
    snprintf(phrase.text, sizeof phrase.text, "%.1f h", seconds / 3600);
  return phrase;
}
