#pragma once
#include "partition/import/readers/mesh_file.h"

typedef struct {
  uint64_t key;
  int32_t item;
} KeyedItem;

/* A radix sort. Items with equal keys keep their order. */
void sort_by_keys(MeshFile *file, size_t count, KeyedItem *items);
