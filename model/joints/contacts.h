/* Where the parts of a model touch, and what joins them there. */
#pragma once
#include "operator/joints/joints.h"

/* In place of a joint's number. */
enum { NO_JOINT = -1, SEAM_BOND = -2 };

typedef enum {
  CONTACT_NONE,
  CONTACT_JOINED,
  CONTACT_TOO_WIDE, /* its joint would take it, but for the gap */
  CONTACT_LOOSE     /* no joint takes it */
} ContactKind;

/* Between two trees. The map takes the first to the second. */
typedef struct {
  int32_t trees[2];
  int joint, map;
  ContactKind kind;
  bool is_firm;            /* it is more than a sliver */
  double area, gap, at[3]; /* the largest gap, and where that is */
} Contact;

typedef struct {
  bool exists;
  Joints joints;
  float *covered; /* [boundary face]: the share of it that is joined */
  size_t count;
  Contact *list; /* of all ranks */
} Contacts;
