/* Finds other points that `mesh.transform` moves to the same place as a given one. All points here are in the coarse
 * mesh's own coordinates, before `scale` and `transform`. */
#pragma once
#include "model/mesh/domain.h"
#include "operator/geometry/mapping.h"

enum { PREIMAGE_SEEDS = 1024, MAX_TWINS = 4 };

/* The transform around one point. */
typedef struct {
  double point[3];
  double tangents[3][3]; /* [direction][coordinate of the image] */
  MappedPoint image;
} Linearized;

typedef struct {
  const Domain *domain;
  double lower[3], extent[3]; /* of the box around the mesh */
  double usual_determinant;
  int64_t trees_left; /* to look at in a mesh file, which bounds the cost */
  Linearized seeds[PREIMAGE_SEEDS];
} Preimages;

/* Point `index` of a sequence that fills the unit cube evenly, however few of its points are used. */
void spread_point(int index, double point[3]);

void preimages_start(const Domain *domain, Preimages *preimages);
Linearized linearize(const Domain *domain, const double point[3]);
/* Returns the number of twins: points in or just outside the box, with the same image and the same orientation. A point
 * at which the transform is singular, such as a pole, has none. */
int find_twins(const Preimages *preimages, const Linearized *own, Linearized twins[MAX_TWINS]);
/* The answer means nothing once `trees_left` is below zero. */
bool is_in_mesh(Preimages *preimages, const double point[3]);
/* Whether the box has a cell at these shares of its sides. */
bool box_keeps(const Box *box, const double shares[3]);
