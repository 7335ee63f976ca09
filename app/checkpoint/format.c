#include "app/checkpoint/format.h"
#include <zlib.h>

hid_t parallel_access(void) {
  H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_fapl_mpio(access, PETSC_COMM_WORLD, MPI_INFO_NULL);
  H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18); /* the first whose own structures have checksums */
  return access;
}

static size_t row_bytes(Dataset set, Rows rows) {
  return (size_t)rows.width * (set == CELL_SET ? sizeof(int32_t) : sizeof(double));
}

static bool move_piece(hid_t file, Dataset set, Rows rows, bool writes) {
  const hsize_t start[] = {(hsize_t)rows.field, (hsize_t)rows.first, 0},
                shape[] = {1, (hsize_t)rows.count, (hsize_t)rows.width};
  const int skipped = set != VALUE_SET;
  const hid_t type = set == CELL_SET ? H5T_NATIVE_INT32 : H5T_NATIVE_DOUBLE;
  const hid_t dataset = H5Dopen2(file, dataset_names[set], H5P_DEFAULT), in_file = H5Dget_space(dataset),
              in_memory = H5Screate_simple(3 - skipped, shape + skipped, NULL);
  const bool moved = H5Sget_simple_extent_ndims(in_file) == 3 - skipped &&
                     H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start + skipped, NULL, shape + skipped, NULL) >= 0 &&
                     (writes ? H5Dwrite(dataset, type, in_memory, in_file, H5P_DEFAULT, rows.data)
                             : H5Dread(dataset, type, in_memory, in_file, H5P_DEFAULT, rows.data)) >= 0;
  H5Sclose(in_memory);
  H5Sclose(in_file);
  H5Dclose(dataset);
  return moved;
}

/* MPI counts the bytes of one read or write in an int, and so do some file systems. */
bool move_rows(hid_t file, Dataset set, Rows rows, bool writes) {
  enum { PIECE_BYTES = 1 << 22 };
  const size_t bytes = row_bytes(set, rows);
  bool moved = true;
  for (Rows piece = rows; rows.count > 0 && moved; rows.count -= piece.count) {
    piece.count = (int32_t)PetscMin((size_t)rows.count, PIECE_BYTES / bytes + 1);
    moved = move_piece(file, set, piece, writes);
    piece.first += piece.count;
    piece.data = (char *)piece.data + piece.count * bytes;
  }
  return moved;
}

uint64_t checksum_of_rows(Dataset set, Rows rows) {
  const size_t bytes = row_bytes(set, rows);
  uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int32_t row = 0; row < rows.count; row++)
    sum += crc32_z((uint32_t)(rows.first + row), (const Bytef *)rows.data + row * bytes, bytes);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, PETSC_COMM_WORLD);
  return sum;
}

uint64_t checksum_of_texts(const char *problem, const char *state) {
  return crc32_z(crc32_z(0, (const Bytef *)problem, strlen(problem)), (const Bytef *)state, strlen(state));
}
