/* What the user reads on the terminal: progress, and one message for an error, whatever the number of ranks.
 */
#pragma once
#include <jansson.h>
#include <petscsys.h>
#include <stdbool.h>

typedef enum {
  EXIT_SOLVED = 0,
  EXIT_FAILED = 1,
  EXIT_BAD_INPUT = 2,
  EXIT_NOT_CONVERGED = 3,
  EXIT_STOPPED = 4,
  EXIT_WARNED = 5
} ExitStatus;

/* The error that ends a run with EXIT_STOPPED. */
#define STOPPED_EARLY PETSC_ERR_SIG

enum { MESSAGE_BYTES = 1536 };

typedef struct {
  char text[512];
} Label;

/* Ends the run as bad input. Every rank must have found the same mistake; if not, use fail_together. */
#define Refuse(...) SETERRQ(PETSC_COMM_WORLD, PETSC_ERR_USER_INPUT, __VA_ARGS__)

/* Collective. If any rank has a message, all fail with `code` and that of the lowest such rank. */
PetscErrorCode fail_together(PetscErrorCode code, const char *message);

/* From here on PETSc keeps an error's message for report_error, and prints no trace. */
PetscErrorCode capture_errors(void);
Label last_error_message(void);
/* Takes the result of a call to the solver. An error that only the user's PETSc options can cause becomes a refusal. */
PetscErrorCode blame_options(PetscErrorCode code);
/* Whether every rank has come away with this error, and the fault lay in the problem. Other problems can then still be
 * solved. */
bool is_problems_own_error(PetscErrorCode code);
/* Prints the error once. Aborts the job if the other ranks do not come here too. */
ExitStatus report_error(PetscErrorCode code);

/* Rank 0 prints a line. */
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);
/* Silences say, for output that a program reads. */
void set_quiet(bool quiet);
bool is_first_rank(void);

/* A user's text may hold any bytes. This replaces its control characters with spaces. */
void make_one_line(char *text);
/* JSON holds only UTF-8, so in a text of another encoding each byte beyond ASCII becomes a question mark. */
json_t *json_text(const char *text);

/* Short texts to pass to printf: "(0.5, 1)", "1,234,567", "1.5 GB", "3 min". */
typedef struct {
  char text[96];
} Phrase;

Phrase point_phrase(int dim, const double point[3]);
Phrase count_phrase(double count);
Phrase bytes_phrase(double bytes);
Phrase duration_phrase(double seconds);
