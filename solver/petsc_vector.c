/* The only file that sees PETSc's private headers. */
#include "solver/petsc_vector.h"
#include "device/memory.h"
#include "ghost/algebra.h"
#include <petsc/private/vecimpl.h>

#define VECTOR_TYPE "ghosted"

typedef struct {
  GhostedVector vector;
  double *on_host; /* the copy that VecGetArray hands out if the vector is on the GPU */
  int open_arrays;
} Contents;

static PetscErrorCode destroy(Vec vec);
static PetscErrorCode set_up_as_ghosted(const GhostLayout *layout, Vec vec);

static GhostedVector *inside(Vec vec) { return &((Contents *)vec->data)->vector; }
static size_t owned_bytes(Vec vec) { return (size_t)vec->map->n * sizeof(double); }

GhostedVector *petsc_vector_inside(Vec vec, const GhostLayout *layout) {
  return vec->ops->destroy == destroy && inside(vec)->layout == layout ? inside(vec) : NULL;
}

PetscErrorCode petsc_vector_changed(Vec vec) { return PetscObjectStateIncrease((PetscObject)vec); }

static PetscErrorCode destroy(Vec vec) {
  PetscFunctionBeginUser;
  PetscCall(vector_destroy(inside(vec)));
  PetscCall(PetscFree(vec->data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sharing PETSc's layout saves a gather over all ranks. */
static PetscErrorCode duplicate(Vec vec, Vec *copy) {
  PetscFunctionBeginUser;
  PetscCall(VecCreate(inside(vec)->layout->comm, copy));
  PetscCall(PetscLayoutReference(vec->map, &(*copy)->map));
  PetscCall(set_up_as_ghosted(inside(vec)->layout, *copy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode duplicate_many(Vec vec, PetscInt count, Vec **copies) {
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc(count * sizeof(Vec), copies));
  for (PetscInt i = 0; i < count; i++) PetscCall(duplicate(vec, &(*copies)[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode destroy_many(PetscInt count, Vec vecs[]) {
  PetscFunctionBeginUser;
  for (PetscInt i = 0; i < count; i++) PetscCall(VecDestroy(&vecs[i]));
  PetscCall(PetscFree(vecs));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode get_size(Vec vec, PetscInt *size) {
  *size = vec->map->N;
  return PETSC_SUCCESS;
}

static PetscErrorCode get_local_size(Vec vec, PetscInt *size) {
  *size = vec->map->n;
  return PETSC_SUCCESS;
}

static PetscErrorCode get_array(Vec vec, PetscScalar **array) {
  PetscFunctionBeginUser;
  Contents *contents = vec->data;
  const bool on_gpu = contents->vector.layout->device == ON_GPU;
  if (on_gpu && contents->open_arrays++ == 0) {
    PetscCall(memory_allocate(ON_HOST, owned_bytes(vec), &contents->on_host));
    PetscCall(memory_transfer(ON_GPU, contents->on_host, contents->vector.values, owned_bytes(vec)));
  }
  *array = on_gpu ? contents->on_host : contents->vector.values;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode restore_array_read(Vec vec, const PetscScalar **array) {
  PetscFunctionBeginUser;
  (void)array;
  Contents *contents = vec->data;
  if (contents->open_arrays > 0 && --contents->open_arrays == 0) PetscCall(memory_free(ON_HOST, &contents->on_host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode restore_array(Vec vec, PetscScalar **array) {
  PetscFunctionBeginUser;
  const Contents *contents = vec->data;
  if (contents->on_host)
    PetscCall(memory_transfer(ON_GPU, contents->vector.values, contents->on_host, owned_bytes(vec)));
  PetscCall(restore_array_read(vec, (const PetscScalar **)array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode copy(Vec from, Vec to) {
  PetscFunctionBeginUser;
  if (to->ops->destroy == destroy) PetscFunctionReturn(vector_copy(inside(from), inside(to)));
  PetscScalar *array;
  PetscCall(VecGetArrayWrite(to, &array));
  PetscCall(memory_transfer(inside(from)->layout->device, array, inside(from)->values, owned_bytes(from)));
  PetscCall(VecRestoreArrayWrite(to, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode set(Vec y, PetscScalar value) { return vector_combine((Combination){.shift = value}, inside(y)); }

static PetscErrorCode axpby(Vec y, PetscScalar a, PetscScalar b, Vec x) {
  return vector_combine((Combination){.a = a, .x = inside(x), .b = b, .y = inside(y)}, inside(y));
}

static PetscErrorCode scale(Vec y, PetscScalar b) { return axpby(y, 0, b, y); }
static PetscErrorCode axpy(Vec y, PetscScalar a, Vec x) { return axpby(y, a, 1, x); }
static PetscErrorCode aypx(Vec y, PetscScalar b, Vec x) { return axpby(y, 1, b, x); }

static PetscErrorCode waxpy(Vec w, PetscScalar a, Vec x, Vec y) {
  return vector_combine((Combination){.a = a, .x = inside(x), .b = 1, .y = inside(y)}, inside(w));
}

static PetscErrorCode axpbypcz(Vec z, PetscScalar a, PetscScalar b, PetscScalar c, Vec x, Vec y) {
  return vector_combine((Combination){a, inside(x), b, inside(y), c, inside(z), 0}, inside(z));
}

static PetscErrorCode maxpy(Vec y, PetscInt count, const PetscScalar *factors, Vec *x) {
  PetscFunctionBeginUser;
  for (PetscInt i = 0; i + 1 < count; i += 2) PetscCall(axpbypcz(y, factors[i], factors[i + 1], 1, x[i], x[i + 1]));
  if (count % 2) PetscCall(axpy(y, factors[count - 1], x[count - 1]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode multiply(Vec w, Vec x, Vec y) { return vector_multiply(inside(x), inside(y), inside(w)); }
static PetscErrorCode reciprocal(Vec x) { return vector_invert(inside(x)); }

static PetscErrorCode dot_local(Vec x, Vec y, PetscScalar *result) {
  return vector_reduce_locally(REDUCE_DOT, inside(x), inside(y), result);
}

static PetscErrorCode dot(Vec x, Vec y, PetscScalar *result) {
  return vector_reduce(REDUCE_DOT, inside(x), inside(y), result);
}

static PetscErrorCode mdot_local(Vec x, PetscInt count, const Vec y[], PetscScalar *results) {
  PetscFunctionBeginUser;
  for (PetscInt i = 0; i < count; i++) PetscCall(dot_local(x, y[i], &results[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode mdot(Vec x, PetscInt count, const Vec y[], PetscScalar *results) {
  PetscFunctionBeginUser;
  PetscCall(mdot_local(x, count, y, results));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, results, (int)count, MPI_DOUBLE, MPI_SUM, inside(x)->layout->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode dot_and_square(Vec s, Vec t, PetscScalar *product, PetscScalar *square) {
  PetscFunctionBeginUser;
  PetscCall(dot(s, t, product));
  PetscCall(dot(t, t, square));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef PetscErrorCode Reducer(Reduction, const GhostedVector *, const GhostedVector *, double *);

static PetscErrorCode norm_by(Reducer *reduce, Vec x, NormType type, PetscReal *result) {
  PetscFunctionBeginUser;
  if (type == NORM_INFINITY) PetscFunctionReturn(reduce(REDUCE_ABSOLUTE_MAXIMUM, inside(x), NULL, result));
  if (type == NORM_1 || type == NORM_1_AND_2) PetscCall(reduce(REDUCE_ABSOLUTE_SUM, inside(x), NULL, result++));
  if (type == NORM_1) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(reduce(REDUCE_DOT, inside(x), inside(x), result));
  *result = sqrt(*result);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode norm(Vec x, NormType type, PetscReal *result) { return norm_by(vector_reduce, x, type, result); }
static PetscErrorCode norm_local(Vec x, NormType type, PetscReal *result) {
  return norm_by(vector_reduce_locally, x, type, result);
}

static void set_operations(struct _VecOps *ops) {
  ops->duplicate = duplicate;
  ops->duplicatevecs = duplicate_many;
  ops->destroyvecs = destroy_many;
  ops->destroy = destroy;
  ops->getsize = get_size;
  ops->getlocalsize = get_local_size;
  ops->getarray = ops->getarraywrite = get_array;
  ops->restorearray = ops->restorearraywrite = restore_array;
  ops->restorearrayread = restore_array_read;
  ops->copy = copy;
  ops->set = set;
  ops->scale = scale;
  ops->axpy = axpy;
  ops->aypx = aypx;
  ops->axpby = axpby;
  ops->waxpy = waxpy;
  ops->axpbypcz = axpbypcz;
  ops->maxpy = maxpy;
  ops->pointwisemult = multiply;
  ops->reciprocal = reciprocal;
  ops->dot = ops->tdot = dot;
  ops->dot_local = ops->tdot_local = dot_local;
  ops->mdot = ops->mtdot = mdot;
  ops->mdot_local = ops->mtdot_local = mdot_local;
  ops->dotnorm2 = dot_and_square;
  ops->norm = norm;
  ops->norm_local = norm_local;
}

static PetscErrorCode set_up_as_ghosted(const GhostLayout *layout, Vec vec) {
  PetscFunctionBeginUser;
  Contents *contents;
  PetscCall(PetscNew(&contents));
  vec->data = contents;
  set_operations(vec->ops);
  PetscCall(PetscObjectChangeTypeName((PetscObject)vec, VECTOR_TYPE));
  PetscCall(vector_create(layout, &contents->vector));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode petsc_vector_create(const GhostLayout *layout, Vec *vec) {
  PetscFunctionBeginUser;
  PetscCall(VecCreate(layout->comm, vec));
  PetscCall(VecSetSizes(*vec, layout->pattern.owned_count, PETSC_DETERMINE));
  PetscCall(PetscLayoutSetUp((*vec)->map));
  PetscCall(set_up_as_ghosted(layout, *vec));
  PetscFunctionReturn(PETSC_SUCCESS);
}
