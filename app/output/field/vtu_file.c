#include "app/output/field/vtu_file.h"
#include "app/output/authorship.h"
#include "host/progress.h"
#include <errno.h>
#include <fcntl.h>
#include <omp.h>
#include <unistd.h>

enum { CHUNK_BYTES = 4 << 20 };

const VtuTypeName vtu_types[] = {[FLOAT32] = {"Float32", 4}, {"Float64", 8}, {"Int32", 4}, {"Int64", 8}, {"UInt8", 1}};

static size_t item_bytes(const VtuArray *array) {
  return array->name ? vtu_types[array->type].bytes * array->numbers_per_item : 0;
}

static uint64_t array_bytes(const VtuGrid *grid, int a) {
  return item_bytes(&grid->arrays[a]) * (uint64_t)grid->lists[grid->arrays[a].list].total;
}

size_t vtu_array_bytes(const VtuGrid *grid) {
  size_t bytes = 0;
  for (int a = 0; a < MOST_VTU_ARRAYS; a++) bytes += array_bytes(grid, a);
  return bytes;
}

static void fail(VtuWriter *writer, int error) { __atomic_store_n(&writer->error, error, __ATOMIC_RELAXED); }
static bool has_failed(const VtuWriter *writer) { return __atomic_load_n(&writer->error, __ATOMIC_RELAXED); }

/* Without a lock, a node of a network file system may write whole pages, and so over its neighbor's bytes. A file
 * system that has no locks needs none. The disk starts at once, so that the final sync has little to wait for. */
static void write_bytes(VtuWriter *writer, int64_t at, const void *data, size_t bytes) {
  struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = at, .l_len = (off_t)bytes};
  if (bytes == 0 || has_failed(writer)) return;
  (void)fcntl(writer->file, F_SETLKW, &lock);
  for (size_t done = 0; done < bytes && !has_failed(writer);) {
    const ssize_t written = pwrite(writer->file, (const char *)data + done, bytes - done, at + (off_t)done);
    if (written > 0) done += (size_t)written;
    if (written == 0 || (written < 0 && errno != EINTR)) fail(writer, written ? errno : ENOSPC);
  }
  lock.l_type = F_UNLCK;
  (void)fcntl(writer->file, F_SETLK, &lock);
  (void)sync_file_range(writer->file, at, (off_t)bytes, SYNC_FILE_RANGE_WRITE);
}

/* Sets the arrays' starts, counted from the end of the XML. Returns where the last array ends. */
static int64_t print_xml(VtuWriter *writer, FILE *text) {
  static const char *const sections[SECTION_COUNT] = {"PointData", "CellData", "Points", "Cells", "FieldData"};
  const VtuGrid *grid = &writer->grid;
  int64_t offset = 0;
  fprintf(text,
          FIELD_OPENING "\"1.0\" byte_order=\"%s\" header_type=\"UInt64\">\n"
                        "<UnstructuredGrid>\n<Piece NumberOfPoints=\"%" PRId64 "\" NumberOfCells=\"%" PRId64 "\">\n",
          __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "LittleEndian" : "BigEndian", grid->point_count,
          grid->cell_count);
  for (VtuSection section = 0; section < SECTION_COUNT; section++) {
    fprintf(text, "%s<%s", section == FIELD_DATA ? "</Piece>\n" : "", sections[section]);
    if (section == POINT_DATA) fprintf(text, " Scalars=\"%s\" Vectors=\"%s\"", grid->scalars, grid->vectors);
    fputs(">\n", text);
    for (int a = 0; a < MOST_VTU_ARRAYS; a++) {
      const VtuArray *array = &grid->arrays[a];
      if (!array->name || array->section != section) continue;
      fprintf(text, "<DataArray type=\"%s\" Name=\"%s\" NumberOfComponents=\"%d\"", vtu_types[array->type].name,
              array->name, array->components);
      if (section == FIELD_DATA) fprintf(text, " NumberOfTuples=\"%" PRId64 "\"", grid->lists[array->list].total);
      fprintf(text, " format=\"appended\" offset=\"%" PRId64 "\"/>\n", offset);
      writer->start[a] = offset + (int64_t)sizeof(uint64_t); /* each array follows its length */
      offset = writer->start[a] + (int64_t)array_bytes(grid, a);
    }
    fprintf(text, "</%s>\n", sections[section]);
  }
  fputs("</UnstructuredGrid>\n<AppendedData encoding=\"raw\">\n_", text);
  return offset;
}

/* Every rank composes the XML, to learn where the arrays start. */
static void write_frame(VtuWriter *writer, bool writes_xml) {
  static const char closing[] = "\n</AppendedData>\n</VTKFile>\n";
  char *xml = NULL;
  size_t length = 0;
  FILE *text = open_memstream(&xml, &length);
  const int64_t end = text ? print_xml(writer, text) : 0;
  if (!text || fclose(text) != 0) fail(writer, ENOMEM);
  if (writes_xml) write_bytes(writer, 0, xml, length);
  for (int a = 0; a < MOST_VTU_ARRAYS; a++) {
    const uint64_t bytes = array_bytes(&writer->grid, a);
    writer->start[a] += (int64_t)length;
    if (writes_xml && writer->grid.arrays[a].name)
      write_bytes(writer, writer->start[a] - (int64_t)sizeof bytes, &bytes, sizeof bytes);
  }
  if (writes_xml) write_bytes(writer, (int64_t)length + end, closing, sizeof closing - 1);
  free(xml);
}

static void write_list(VtuWriter *writer, int l) {
  const VtuList *list = &writer->grid.lists[l];
  size_t bytes[MOST_VTU_ARRAYS], all_bytes = 1;
  for (int a = 0; a < MOST_VTU_ARRAYS; a++)
    all_bytes += bytes[a] = writer->grid.arrays[a].list == l ? item_bytes(&writer->grid.arrays[a]) : 0;
  /* With a multiple of 8 items, every array's buffer is aligned. */
  const size_t chunk = 8 * (1 + PetscMin(CHUNK_BYTES / all_bytes, (size_t)list->count / writer->threads) / 8);
#pragma omp parallel num_threads(writer->threads)
  {
    char *memory = malloc(chunk * all_bytes);
    void *buffers[MOST_VTU_ARRAYS];
    if (!memory) fail(writer, ENOMEM);
    for (size_t a = 0, used = 0; memory && a < MOST_VTU_ARRAYS; used += chunk * bytes[a++]) buffers[a] = memory + used;
#pragma omp for schedule(dynamic)
    for (int64_t first = 0; first < list->count; first += (int64_t)chunk) {
      if (!memory || has_failed(writer)) continue;
      const int32_t count = (int32_t)PetscMin((int64_t)chunk, list->count - first);
      list->fill(writer->grid.content, first, count, buffers);
      for (int a = 0; a < MOST_VTU_ARRAYS; a++)
        write_bytes(writer, writer->start[a] + (list->first + first) * (int64_t)bytes[a], buffers[a], count * bytes[a]);
      __atomic_fetch_add(&writer->written, count * (all_bytes - 1), __ATOMIC_RELAXED);
    }
    free(memory);
  }
}

static void *write_arrays(void *context) {
  VtuWriter *writer = context;
  for (int l = 0; l < MOST_VTU_LISTS; l++) write_list(writer, l);
  if (!has_failed(writer) && fsync(writer->file) != 0) fail(writer, errno);
  __atomic_store_n(&writer->is_done, true, __ATOMIC_RELEASE);
  return NULL;
}

void vtu_start(const char *path, const VtuGrid *grid, bool writes_xml, VtuWriter *writer) {
  *writer = (VtuWriter){.grid = *grid, .threads = omp_get_max_threads()};
  writer->file = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
  if (writer->file < 0) fail(writer, errno);
  write_frame(writer, writes_xml);
  const int error = has_failed(writer) ? writer->error : pthread_create(&writer->thread, NULL, write_arrays, writer);
  writer->has_thread = error == 0;
  if (error) fail(writer, error);
}

bool vtu_is_done(const VtuWriter *writer) {
  return !writer->has_thread || __atomic_load_n(&writer->is_done, __ATOMIC_ACQUIRE);
}

int vtu_wait(VtuWriter *writer) {
  const VtuGrid *grid = &writer->grid;
  double own_bytes = 0;
  for (const VtuArray *array = grid->arrays; array < grid->arrays + MOST_VTU_ARRAYS; array++)
    own_bytes += (double)item_bytes(array) * (double)grid->lists[array->list].count;
  while (writer->has_thread &&
         pthread_timedjoin_np(writer->thread, NULL, &(struct timespec){time(NULL) + 1, 0}) == ETIMEDOUT)
    progress_share((double)__atomic_load_n(&writer->written, __ATOMIC_RELAXED) / own_bytes);
  if (writer->file >= 0 && close(writer->file) != 0 && !has_failed(writer)) fail(writer, errno);
  writer->has_thread = false;
  writer->file = -1;
  return writer->error;
}
