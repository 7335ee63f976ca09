#pragma once
#include <petscsys.h>
#include <stdint.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

/* Huge pages save page faults when an array is first written, and TLB misses later. This is only advice, so failure
 * does not matter. */
static inline void advise_huge_pages(void *array, size_t bytes) {
  const size_t lead = -(uintptr_t)array % HUGE_PAGE;
  if (bytes >= lead + HUGE_PAGE) (void)madvise((char *)array + lead, bytes - lead, MADV_HUGEPAGE);
}

static inline PetscErrorCode allocate_large(size_t bytes, void *pointer) {
  PetscFunctionBeginUser;
  char *array;
  PetscCall(PetscMalloc1(bytes, &array));
  advise_huge_pages(array, bytes);
#pragma omp parallel for if (bytes > HUGE_PAGE)
  for (size_t start = 0; start < bytes; start += HUGE_PAGE)
    memset(array + start, 0, PetscMin((size_t)HUGE_PAGE, bytes - start));
  memcpy(pointer, &array, sizeof array);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PetscCalloc1 for an array that may be large. All threads zero it, and PetscFree frees it. */
#define CallocLarge(count, pointer) (*(pointer) = NULL, allocate_large((size_t)(count) * sizeof **(pointer), pointer))
