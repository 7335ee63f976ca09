#include "app/checkpoint/format.h"
#include <errno.h>
#include <unistd.h>

enum { LONGEST_TEXT = 1 << 28 };

static bool has_shape(hid_t file, Dataset set, int rank, hsize_t shape[3]) {
  const hid_t dataset = H5Dopen2(file, dataset_names[set], H5P_DEFAULT), space = H5Dget_space(dataset);
  const bool has = H5Sget_simple_extent_ndims(space) == rank && H5Sget_simple_extent_dims(space, shape, NULL) == rank;
  H5Sclose(space);
  H5Dclose(dataset);
  return has;
}

static bool read_whole(hid_t file, Dataset set, hid_t type, void *data) {
  const hid_t dataset = H5Dopen2(file, dataset_names[set], H5P_DEFAULT);
  const bool is_read = H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data) >= 0;
  H5Dclose(dataset);
  return is_read;
}

static PetscErrorCode read_text(const Checkpoint *checkpoint, Dataset set, char **text) {
  PetscFunctionBeginUser;
  hsize_t shape[3] = {0};
  const bool is_there = has_shape(checkpoint->file, set, 1, shape) && shape[0] < LONGEST_TEXT;
  PetscCall(PetscCalloc1(is_there ? shape[0] + 1 : 1, text));
  PetscCall(saved_state_require(&checkpoint->saved,
                                is_there && read_whole(checkpoint->file, set, H5T_NATIVE_UCHAR, *text),
                                "its texts cannot be read"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_header(Checkpoint *checkpoint) {
  PetscFunctionBeginUser;
  const hid_t file = checkpoint->file;
  hsize_t values[3] = {0}, history[3] = {0}, checksums[3] = {0};
  int version = 0;
  PetscCall(saved_state_require(&checkpoint->saved,
                                has_shape(file, VERSION_SET, 0, values) &&
                                    read_whole(file, VERSION_SET, H5T_NATIVE_INT, &version),
                                "it has no format version"));
  if (version < FIRST_CHECKPOINT_VERSION || version > CHECKPOINT_VERSION)
    Refuse("%s has format version %d, but this Tessera reads only up to version %d: it is from a later release, or "
           "damaged",
           checkpoint->path.text, version, CHECKPOINT_VERSION);
  PetscCall(saved_state_require(
      &checkpoint->saved,
      has_shape(file, VALUE_SET, 3, values) && values[0] >= 1 && values[0] <= MAX_CHECKPOINT_FIELDS &&
          values[2] < INT_MAX &&
          (version < VERSION_WITH_HISTORY ||
           (has_shape(file, HISTORY_SET, 2, history) && history[0] == values[1] && history[1] < INT_MAX)) &&
          has_shape(file, CHECKSUM_SET, 1, checksums) &&
          checksums[0] == FIRST_FIELD_CHECKSUM + values[0] + (version >= VERSION_WITH_HISTORY) &&
          read_whole(file, CHECKSUM_SET, H5T_NATIVE_UINT64, checkpoint->checksums),
      "its datasets are missing or have the wrong shapes"));
  checkpoint->saved.field_count = (int)values[0];
  checkpoint->saved.cell_count = (int64_t)values[1];
  checkpoint->saved.values_per_cell = (int)values[2];
  checkpoint->saved.history_per_cell = (int)history[1];
  char *state;
  PetscCall(read_text(checkpoint, PROBLEM_SET, &checkpoint->problem));
  PetscCall(read_text(checkpoint, STATE_SET, &state));
  if (checksum_of_texts(checkpoint->problem, state) == checkpoint->checksums[TEXT_CHECKSUM])
    checkpoint->state = json_loads(state, 0, NULL);
  PetscCall(PetscFree(state));
  PetscCall(
      saved_state_require(&checkpoint->saved, checkpoint->state, "the checksum of its problem and state is wrong"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_rows(const Checkpoint *checkpoint, Dataset set, Rows rows) {
  PetscFunctionBeginUser;
  const uint64_t expected = checkpoint->checksums[set == CELL_SET ? CELL_CHECKSUM : FIRST_FIELD_CHECKSUM + rows.field];
  PetscCall(saved_state_require(&checkpoint->saved, move_rows(checkpoint->file, set, rows, false),
                                "its data cannot be read"));
  PetscCall(saved_state_require(&checkpoint->saved, checksum_of_rows(set, rows) == expected,
                                "the checksum of its data is wrong"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_cells(const SavedState *saved, int64_t first, int32_t count, Cell *cells) {
  PetscFunctionBeginUser;
  int32_t(*rows)[CELL_COLUMNS];
  PetscCall(PetscMalloc1(count, &rows));
  PetscCall(read_rows((const Checkpoint *)saved, CELL_SET, (Rows){0, first, count, CELL_COLUMNS, rows}));
  for (int32_t c = 0; c < count; c++)
    cells[c] = (Cell){rows[c][0], (int16_t)rows[c][1], (int16_t)rows[c][2], {rows[c][3], rows[c][4], rows[c][5]}};
  PetscCall(PetscFree(rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_field(const SavedState *saved, int field, int64_t first, int32_t count, double *values) {
  return read_rows((const Checkpoint *)saved, VALUE_SET, (Rows){field, first, count, saved->values_per_cell, values});
}

static PetscErrorCode read_history(const SavedState *saved, int64_t first, int32_t count, double *values) {
  return read_rows((const Checkpoint *)saved, HISTORY_SET,
                   (Rows){saved->field_count, first, count, saved->history_per_cell, values});
}

PetscErrorCode checkpoint_open(const Directory *directory, Checkpoint *checkpoint) {
  PetscFunctionBeginUser;
  *checkpoint = (Checkpoint){.path = directory_file(directory, CHECKPOINT_FILE)};
  checkpoint->saved = (SavedState){
      .name = checkpoint->path.text, .read_cells = read_cells, .read_field = read_field, .read_history = read_history};
  int trouble = is_first_rank() && access(checkpoint->path.text, R_OK) != 0 ? errno : 0;
  PetscCallMPI(MPI_Bcast(&trouble, 1, MPI_INT, 0, PETSC_COMM_WORLD));
  if (trouble == ENOENT) PetscFunctionReturn(PETSC_SUCCESS);
  if (trouble) Refuse("cannot read %s: %s", checkpoint->path.text, strerror(trouble));
  const hid_t access = parallel_access(),
              file = H5Fopen(directory_path_for_mpi(directory, checkpoint->path).text, H5F_ACC_RDONLY, access);
  H5Pclose(access);
  PetscCall(saved_state_require(&checkpoint->saved, file >= 0, "it is cut short, or is no HDF5 file"));
  checkpoint->file = file;
  PetscCall(read_header(checkpoint));
  checkpoint->saved.progress = json_object_get(checkpoint->state, "progress");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode checkpoint_close(Checkpoint *checkpoint) {
  PetscFunctionBeginUser;
  if (checkpoint->file) H5Fclose(checkpoint->file);
  json_decref(checkpoint->state);
  PetscCall(PetscFree(checkpoint->problem));
  *checkpoint = (Checkpoint){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}
