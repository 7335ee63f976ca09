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

PetscErrorCode timed_code_adopt(TimedCode *code, int count, Expression *expressions) {
  PetscFunctionBeginUser;
  for (Expression *expression = expressions; expression < expressions + count; expression++) {
    if (!expression_uses(expression, OP_TIME)) continue;
    const size_t bytes = (size_t)expression->length * sizeof(Instruction);
    TimedCopy *copy;
    PetscCall(PetscMalloc(sizeof *copy + bytes, &copy));
    *copy = (TimedCopy){code->copies, expression->length};
    code->copies = copy;
    expression->code = memcpy(copy->code, expression->code, bytes);
    write_time(copy, code->time);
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
