#include "problem/tables/tables.h"
#include "expression/table_range.h"
#include "problem/tables/csv_numbers.h"
#include "problem/values.h"
#include "problem/warnings.h"
#include <errno.h>
#include <iconv.h>
#include <sys/stat.h>
#include <zlib.h>

enum { MOST_FILE_BYTES = 64 << 20 };

/* These two leave a text that ends with a zero, or else return why not. */
static const char *read_bytes(const char *path, char **text, long *length) {
  struct stat status;
  if (stat(path, &status) != 0) return strerror(errno);
  if (!S_ISREG(status.st_mode)) return "it is not a plain file";
  if (status.st_size > MOST_FILE_BYTES) return "it is larger than the limit of 64 MiB";
  FILE *file = fopen(path, "rb");
  if (!file) return strerror(errno);
  *text = calloc((size_t)status.st_size + 1, 1);
  *length = *text ? (long)fread(*text, 1, (size_t)status.st_size, file) : -1;
  fclose(file);
  return *length == status.st_size ? NULL : "it cannot be read to its end";
}

static const char *convert_from_utf16(char **text, long *length) {
  size_t left = (size_t)*length, space = 2 * left;
  char *converted = calloc(space + 1, 1), *from = *text, *to = converted;
  iconv_t conversion = iconv_open("UTF-8", "UTF-16");
  const bool is_converted = converted && iconv(conversion, &from, &left, &to, &space) != (size_t)-1;
  iconv_close(conversion);
  free(*text);
  *text = converted;
  *length = to - converted;
  return is_converted ? NULL : "it is broken UTF-16 text";
}

static PetscErrorCode read_numbers(const Value *file, const char *path, CsvNumbers *csv) {
  PetscFunctionBeginUser;
  char *text = NULL, message[MESSAGE_BYTES] = "";
  long length = 0;
  const char *trouble = is_first_rank() ? read_bytes(path, &text, &length) : NULL;
  if (!trouble && text && (strncmp(text, "\xFF\xFE", 2) == 0 || strncmp(text, "\xFE\xFF", 2) == 0))
    trouble = convert_from_utf16(&text, &length);
  if (!trouble && text && (long)strlen(text) < length) trouble = "it is not text; save the sheet as CSV";
  if (trouble) {
    snprintf(message, sizeof message, "%s: cannot read \"%.700s\": %.200s", value_label(file).text, path, trouble);
    free(text);
    text = NULL;
  }
  PetscCall(fail_together(PETSC_ERR_USER_INPUT, message));
  PetscCallMPI(MPI_Bcast(&length, 1, MPI_LONG, 0, PETSC_COMM_WORLD));
  if (!text) text = calloc((size_t)length + 1, 1);
  PetscCheck(text, PETSC_COMM_SELF, PETSC_ERR_MEM, "out of memory");
  PetscCallMPI(MPI_Bcast(text, (int)length, MPI_CHAR, 0, PETSC_COMM_WORLD));
  const PetscErrorCode code = read_csv_numbers(text, csv);
  free(text);
  PetscFunctionReturn(code);
}

/* The last variable runs slowest, as in a grid. */
static int compare_rows(const void *first, const void *second, void *variables) {
  const CsvRow *a = first, *b = second;
  for (int d = *(int *)variables - 1; d >= 0; d--)
    if (a->numbers[d] != b->numbers[d]) return a->numbers[d] < b->numbers[d] ? -1 : 1;
  return 0;
}

/* Sorts the rows, and checks that they have each point of a grid once. `axes` is [variable][row]. */
static PetscErrorCode find_grid(CsvNumbers *csv, double *axes, PetscInt counts[3]) {
  PetscFunctionBeginUser;
  int variables = csv->column_count - 1;
  const size_t rows = (size_t)csv->row_count;
  Label *mistake = &csv->mistake;
  double points = 1;
  qsort_r(csv->rows, rows, sizeof(CsvRow), compare_rows, &variables);
  for (int d = 0; d < variables; points *= counts[d++]) {
    for (size_t r = 0; r < rows; r++) axes[d * rows + r] = csv->rows[r].numbers[d];
    counts[d] = csv->row_count;
    PetscCall(PetscSortRemoveDupsReal(&counts[d], &axes[d * rows]));
    if (counts[d] < 2)
      snprintf(mistake->text, sizeof mistake->text,
               "column %d has only the number %g, and a variable needs two or more", d + 1, axes[d * rows]);
  }
  for (const CsvRow *row = csv->rows + 1; row < csv->rows + rows && !*mistake->text; row++)
    if (compare_rows(row - 1, row, &variables) == 0)
      snprintf(mistake->text, sizeof mistake->text,
               "lines %d and %d are for the same point; for jumps, use interpolation: constant",
               PetscMin(row[-1].line, row->line), PetscMax(row[-1].line, row->line));
  for (size_t r = 0; points > (double)rows && !*mistake->text; r++) {
    CsvRow wanted = {{0}, 0};
    for (size_t d = 0, rest = r; d < (size_t)variables; rest /= counts[d++])
      wanted.numbers[d] = axes[d * rows + rest % counts[d]];
    if (r == rows || compare_rows(&wanted, &csv->rows[r], &variables) != 0)
      snprintf(mistake->text, sizeof mistake->text,
               "no line has the point %s; the points must fill a grid, and only the last column is the value",
               point_phrase(variables, wanted.numbers).text);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode store_grid(Document *document, const CsvNumbers *csv, const double *axes,
                                 const PetscInt counts[3], bool is_stepped, Instruction **grid) {
  PetscFunctionBeginUser;
  const size_t rows = (size_t)csv->row_count, entries = GRID_HEADER + counts[0] + counts[1] + counts[2] + rows;
  PetscCall(document_allocate(document, (1 + entries) * sizeof(Instruction), grid));
  Instruction *header = *grid + 1, *next = header + GRID_HEADER;
  **grid = (Instruction){.operation = OP_GRID, .constant = (double)entries};
  header[GRID_IS_STEPPED].constant = is_stepped;
  header[GRID_LOWEST].constant = INFINITY, header[GRID_HIGHEST].constant = -INFINITY;
  for (size_t d = 0; d < 3; d++) {
    header[GRID_COUNTS + d].constant = counts[d];
    for (PetscInt k = 0; k < counts[d]; k++) next++->constant = axes[d * rows + k];
  }
  for (size_t r = 0; r < rows; r++, next++) {
    next->constant = csv->rows[r].numbers[csv->column_count - 1];
    header[GRID_LOWEST].constant = fmin(header[GRID_LOWEST].constant, next->constant);
    header[GRID_HIGHEST].constant = fmax(header[GRID_HIGHEST].constant, next->constant);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_table(const ProblemReader *reader, const Value *item, Instruction **grid) {
  PetscFunctionBeginUser;
  Value *file;
  const char *path = "";
  int is_stepped = 0;
  CsvNumbers csv = {0};
  double *axes;
  PetscInt counts[3] = {1, 1, 1};
  PetscCall(require_key(item, "file", &file));
  PetscCall(read_choice(value_find(item, "interpolation"), interpolation_choices, &is_stepped));
  PetscCall(read_input_path(reader->document, reader->path, file, &path));
  PetscCall(read_numbers(file, path, &csv));
  PetscCall(PetscCalloc1(3 * (size_t)csv.row_count, &axes));
  if (!*csv.mistake.text) PetscCall(find_grid(&csv, axes, counts));
  if (!*csv.mistake.text) PetscCall(store_grid(reader->document, &csv, axes, counts, is_stepped, grid));
  PetscCall(PetscFree(axes));
  PetscCall(PetscFree(csv.rows));
  make_one_line(csv.mistake.text);
  if (*csv.mistake.text) RefuseValue(file, ": in \"%.400s\", %s", path, csv.mistake.text);

  PetscCall(make_path_absolute(reader->document, path, file));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_tables(const ProblemReader *reader, Tables *tables) {
  PetscFunctionBeginUser;
  const Value *section = value_find(reader->document->root, "tables"), **items;
  if (!section) PetscFunctionReturn(PETSC_SUCCESS);
  if (section->count > MOST_TABLES) RefuseValue(section, " has more than the limit of %d tables", MOST_TABLES);
  PetscCall(value_sort_items(reader->document, section, &items));
  PetscCall(document_allocate(reader->document, (size_t)section->count * sizeof(FileTable), &tables->list));
  for (; tables->count < section->count; tables->count++) {
    Instruction *grid = NULL;
    PetscCall(read_table(reader, items[tables->count], &grid));
    PetscCheck(grid, PETSC_COMM_SELF, PETSC_ERR_PLIB, "a table was read without its grid");
    grid[1 + GRID_NUMBER].constant = tables->count;
    tables->list[tables->count] = (FileTable){items[tables->count], grid};
    for (const Instruction *entry = grid; entry < next_instruction(grid); entry++)
      tables->checksum = (uint32_t)crc32_z(tables->checksum, (const Bytef *)&entry->constant, sizeof entry->constant);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode define_tables(const Tables *tables, Compiler *compiler) {
  PetscFunctionBeginUser;
  for (int t = 0; t < tables->count; t++) {
    const FileTable *table = &tables->list[t];
    const char *mistake;
    PetscCall(compiler_define_table(compiler, table->origin->key, table->grid, &mistake));
    if (mistake) RefuseValue(table->origin, ": %s", mistake);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

void warn_of_left_table(const FileTable *table, int axis, double at, const char *where) {
  const Instruction *points = grid_points(table->grid, axis);
  warn(WARNING_TABLE_RANGE,
       "%s is read at %.6g%s, but its column %d goes only from %g to %g. Beyond that it keeps its last value; extend "
       "the table",
       value_label(table->origin).text, at, where, axis + 1, points->constant,
       points[grid_count(table->grid, axis) - 1].constant);
}
