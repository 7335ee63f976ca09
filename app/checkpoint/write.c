/* HDF5 does not recover from a write of its own structures that fails on some ranks. So the disk's free space is tried
 * first, and all structures reach the file before the bulk of the data. */
#include "app/checkpoint/format.h"
#include <errno.h>

enum { STRUCTURE_BYTES = 8192 };

typedef struct {
  const CheckpointContents *contents;
  hid_t file, sets[SET_COUNT];
  uint64_t text_lengths[2], checksums[FIRST_FIELD_CHECKSUM + MAX_CHECKPOINT_FIELDS + 1];
  bool is_good;
} Writer;

static int set_count(const CheckpointContents *contents) {
  return contents->history_width > 0 ? SET_COUNT : HISTORY_SET;
}

static void create_datasets(Writer *writer) {
  const CheckpointContents *contents = writer->contents;
  const hsize_t cells = (hsize_t)contents->mesh->global_cell_count, fields = (hsize_t)contents->field_count;
  const struct {
    hid_t type;
    int rank;
    hsize_t shape[3];
  } layouts[SET_COUNT] = {{H5T_STD_I32LE, 0, {0}},
                          {H5T_STD_U8LE, 1, {writer->text_lengths[0]}},
                          {H5T_STD_U8LE, 1, {writer->text_lengths[1]}},
                          {H5T_STD_U64LE, 1, {FIRST_FIELD_CHECKSUM + fields + (contents->history_width > 0)}},
                          {H5T_STD_I32LE, 2, {cells, CELL_COLUMNS}},
                          {H5T_IEEE_F64LE, 3, {fields, cells, (hsize_t)contents->width}},
                          {H5T_IEEE_F64LE, 2, {cells, (hsize_t)contents->history_width}}};
  for (int set = 0; set < set_count(contents); set++) {
    const hid_t space = H5Screate_simple(layouts[set].rank, layouts[set].shape, NULL);
    writer->sets[set] =
        H5Dcreate2(writer->file, dataset_names[set], layouts[set].type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    writer->is_good &= writer->sets[set] >= 0;
    H5Sclose(space);
  }
  writer->is_good &= H5Fflush(writer->file, H5F_SCOPE_LOCAL) >= 0;
}

static void write_whole(Writer *writer, Dataset set, hid_t type, const void *data) {
  if (is_first_rank()) writer->is_good &= H5Dwrite(writer->sets[set], type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data) >= 0;
}

static void write_rows(Writer *writer, Dataset set, int field, int width, void *data) {
  const Mesh *mesh = writer->contents->mesh;
  const Rows rows = {field, mesh->first_cell, mesh->cell_count, width, data};
  writer->checksums[set == CELL_SET ? CELL_CHECKSUM : FIRST_FIELD_CHECKSUM + field] = checksum_of_rows(set, rows);
  writer->is_good = writer->is_good && move_rows(writer->file, set, rows, true);
}

static PetscErrorCode write_cells_and_fields(Writer *writer) {
  PetscFunctionBeginUser;
  const CheckpointContents *contents = writer->contents;
  const Mesh *mesh = contents->mesh;
  int32_t(*cells)[CELL_COLUMNS];
  double *values;
  PetscCall(PetscMalloc2(mesh->cell_count, &cells, (size_t)mesh->cell_count * contents->width, &values));
  for (int32_t c = 0; c < mesh->cell_count; c++) {
    const Cell *cell = &mesh->cells[c];
    memcpy(cells[c], (int32_t[]){cell->tree, cell->level, cell->initial_level, cell->at[0], cell->at[1], cell->at[2]},
           sizeof cells[c]);
  }
  write_rows(writer, CELL_SET, 0, CELL_COLUMNS, cells);
  for (int field = 0; field < contents->field_count; field++) {
    PetscCall(contents->source(contents->context, field, values));
    write_rows(writer, VALUE_SET, field, contents->width, values);
  }
  if (contents->history_width > 0)
    write_rows(writer, HISTORY_SET, contents->field_count, contents->history_width, (void *)contents->history);
  PetscCall(PetscFree2(cells, values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode write_file(Writer *writer, const char *path, const char *state) {
  PetscFunctionBeginUser;
  const hid_t access = parallel_access();
  errno = 0;
  writer->file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
  H5Pclose(access);
  writer->is_good = writer->file >= 0;
  if (!writer->is_good) PetscFunctionReturn(PETSC_SUCCESS);
  const CoarseMesh *coarse = writer->contents->mesh->coarse;
  create_datasets(writer);
  write_whole(writer, VERSION_SET, H5T_NATIVE_INT,
              &(int){writer->contents->history_width > 0          ? VERSION_WITH_HISTORY
                     : coarse->is_simplex || coarse->is_from_file ? VERSION_WITH_SIMPLICES
                                                                  : FIRST_CHECKPOINT_VERSION});
  write_whole(writer, PROBLEM_SET, H5T_NATIVE_UCHAR, writer->contents->problem);
  write_whole(writer, STATE_SET, H5T_NATIVE_UCHAR, state);
  PetscCall(write_cells_and_fields(writer));
  write_whole(writer, CHECKSUM_SET, H5T_NATIVE_UINT64, writer->checksums);
  for (int set = 0; set < set_count(writer->contents); set++) H5Dclose(writer->sets[set]);
  writer->is_good &= H5Fflush(writer->file, H5F_SCOPE_LOCAL) >= 0; /* from every node's cache */
  writer->is_good &= H5Fclose(writer->file) >= 0;
  if (!writer->is_good && errno != EFBIG && errno != EDQUOT && errno != ENOSPC) errno = EIO;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode checkpoint_write(Directory *directory, const CheckpointContents *contents) {
  PetscFunctionBeginUser;
  Writer writer = {.contents = contents};
  Path path;
  char *state = json_dumps(contents->state, 0);
  PetscCheck(state, PETSC_COMM_SELF, PETSC_ERR_MEM, "out of memory");
  if (is_first_rank()) {
    writer.text_lengths[0] = strlen(contents->problem);
    writer.text_lengths[1] = strlen(state);
    writer.checksums[TEXT_CHECKSUM] = checksum_of_texts(contents->problem, state);
  }
  PetscCallMPI(MPI_Bcast(writer.text_lengths, 2, MPI_UINT64_T, 0, PETSC_COMM_WORLD));
  const size_t cell_bytes = CELL_COLUMNS * sizeof(int32_t) +
                            sizeof(double) * (contents->field_count * contents->width + contents->history_width);
  const size_t bytes = STRUCTURE_BYTES + writer.text_lengths[0] + writer.text_lengths[1] +
                       cell_bytes * contents->mesh->global_cell_count;
  PetscErrorCode code = directory_try_space(directory, CHECKPOINT_FILE, bytes);
  if (!code) code = directory_draft(directory, CHECKPOINT_FILE, &path);
  if (!code) code = write_file(&writer, path.text, state);
  free(state);
  PetscCall(code);
  PetscCall(directory_require(directory, CHECKPOINT_FILE, writer.is_good));
  PetscCall(directory_publish(directory));
  PetscFunctionReturn(PETSC_SUCCESS);
}
