/* Names for the points of a mesh of simplices. All trees and ranks that share a point give it the same name, on
 * periodic sides too, and they need no messages for that. */
#pragma once
#include "partition/simplex/bisection.h"

/* A point lies inside exactly one vertex, edge, face or tree of the coarse mesh. The key has the number of that, and
 * the weights of all its corners but the first. The number of nonzero weights is its dimension. */
typedef struct {
  int32_t number, weights[3];
} PointKey;

/* A point of a tree, as whole weights of its corners. Keys can be compared only if their weights have the same sum. */
typedef struct {
  int32_t tree, weights[4];
} TreePoint;

/* The point that has these weights of a cell's corners. They add up to less than 128. */
TreePoint point_in_simplex(int32_t tree, const Simplex *simplex, const int weights[4]);
PointKey key_of_point(const CoarseMesh *coarse, const TreePoint *point);

/* Whether another rank may have the point too. The answer may be yes for a point that none has. */
bool may_be_shared(const Mesh *mesh, const TreePoint *point);

/* A hash table that numbers distinct keys from 0, in the order of their insertion. A zeroed one is empty. */
typedef struct {
  int32_t count, capacity;
  PointKey *keys;
  int32_t *latest, *earlier; /* the chains of each bucket; they count from 1, so that 0 means none */
} PointTable;

/* Returns the key's number, or -1. */
int32_t point_table_find(const PointTable *table, PointKey key);
/* The key is new if its number is the table's former count. */
PetscErrorCode point_table_insert(PointTable *table, PointKey key, int32_t *number);
PetscErrorCode point_table_destroy(PointTable *table);

/* Points with the same weights on neighboring edges get neighboring hashes, which keeps the buckets in the cache. */
static inline uint32_t hash_of_point(PointKey key) {
  uint64_t hash = 0;
  for (int k = 0; k < 3; k++) {
    hash = (hash + (uint32_t)key.weights[k]) * 0x9e3779b97f4a7c15u;
    hash ^= hash >> 32;
  }
  return (uint32_t)hash + (uint32_t)key.number;
}
