/* An unstructured grid in VTK's XML format, which all ranks write together. The arrays follow the XML as raw bytes. */
#pragma once
#include <petscsys.h>
#include <pthread.h>
#include <stdbool.h>

typedef enum { POINT_DATA, CELL_DATA, POINT_POSITIONS, CELL_NODES, FIELD_DATA, SECTION_COUNT } VtuSection;
typedef enum { FLOAT32, FLOAT64, INT32, INT64, UINT8 } VtuType;

enum { MOST_VTU_ARRAYS = 115, MOST_VTU_LISTS = 4 };

typedef struct {
  const char *name;
  size_t bytes;
} VtuTypeName;
extern const VtuTypeName vtu_types[UINT8 + 1];

typedef struct {
  const char *name; /* NULL if the array is left out */
  VtuSection section;
  VtuType type;
  int components;
  int list, numbers_per_item;
} VtuArray;

/* The arrays are filled along lists of items, such as the cells. The ranks' items follow each other. */
typedef struct {
  int64_t first, count, total;
  /* Fills in some of this rank's items, for all arrays of the list. Any thread may call it. */
  void (*fill)(const void *content, int64_t first, int32_t count, void *const buffers[MOST_VTU_ARRAYS]);
} VtuList;

typedef struct {
  int64_t point_count, cell_count;
  const char *scalars, *vectors; /* the point data that a viewer shows first */
  VtuArray arrays[MOST_VTU_ARRAYS];
  VtuList lists[MOST_VTU_LISTS];
  const void *content;
} VtuGrid;

/* It must not be moved while it writes. */
typedef struct {
  VtuGrid grid;
  int64_t start[MOST_VTU_ARRAYS]; /* of each array's data in the file */
  int file, threads;
  int error; /* an errno, or 0 */
  size_t written;
  bool has_thread, is_done;
  pthread_t thread;
} VtuWriter;

size_t vtu_array_bytes(const VtuGrid *grid);

/* Opens the file, and starts a thread that writes this rank's part. The content must last until it is done. */
void vtu_start(const char *path, const VtuGrid *grid, bool writes_xml, VtuWriter *writer);
bool vtu_is_done(const VtuWriter *writer);
/* Waits until this rank's part is on the disk. Returns an errno, or 0. */
int vtu_wait(VtuWriter *writer);
