/* Judges one pair of opposite faces. The ranks of both faces come to the same verdict. */
#pragma once
#include "model/joints/candidates.h"

typedef struct {
  Contact contact;
  int rival;        /* a second joint that takes the pair, or NO_JOINT */
  bool is_own;      /* the pair belongs to this face's link, and not to the other's */
  bool is_reversed; /* this face is on the joint's second side */
  double conductance;
  double distance; /* the mean */
} FacePair;

FacePair judge_pair(const Model *model, const Candidates *candidates, int32_t face, int32_t other);
