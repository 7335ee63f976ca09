/* The loop bodies that take one component out of a vector, and put one in. */
#pragma once
#include "device/loop.h"

typedef struct {
  int components, component;
  double *whole, *part;
  double factor;
} ComponentArgs;

PORTABLE void take_component(const ComponentArgs *args, size_t node) {
  args->part[node] = args->whole[node * args->components + args->component];
}
DECLARE_LOOP(take_component);

PORTABLE void add_to_component(const ComponentArgs *args, size_t node) {
  args->whole[node * args->components + args->component] += args->factor * args->part[node];
}
DECLARE_LOOP(add_to_component);
