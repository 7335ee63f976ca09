#include "model/timed_code.h"

typedef struct TimedCopy {
  struct TimedCopy *next;
  int32_t length;
  Instruction code[];
} TimedCopy;

static void write_time(TimedCopy *copy, double time) {
  for (Instruction *step = copy->code; step < copy->code + copy->length; step += next_instruction(step) - step)
    if (step->operation == OP_TIME) step->constant = time;
}

PetscErrorCode timed_code_allocate(TimedCode *code, int32_t length, Instruction **room) {
  PetscFunctionBeginUser;
  TimedCopy *copy;
  PetscCall(PetscCalloc(sizeof *copy + (size_t)length * sizeof(Instruction), &copy));
  *copy = (TimedCopy){code->copies, length};
  code->copies = copy;
  *room = copy->code;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode timed_code_adopt(TimedCode *code, int count, Expression *expressions) {
  PetscFunctionBeginUser;
  for (Expression *expression = expressions; expression < expressions + count; expression++) {
    if (!expression_uses(expression, OP_TIME)) continue;
    Instruction *copy = NULL;
    PetscCall(timed_code_allocate(code, expression->length, &copy));
    expression->code = memcpy(copy, expression->code, (size_t)expression->length * sizeof *copy);
    write_time(code->copies, code->time);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

void timed_code_set(TimedCode *code, double time) {
  code->time = time;
  for (TimedCopy *copy = code->copies; copy; copy = copy->next) write_time(copy, time);
}

PetscErrorCode timed_code_destroy(TimedCode *code) {
  PetscFunctionBeginUser;
  while (code->copies) {
    TimedCopy *copy = code->copies;
    code->copies = copy->next;
    PetscCall(PetscFree(copy));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
