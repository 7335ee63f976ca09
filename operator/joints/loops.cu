#include "operator/joints/loops.h"

DEFINE_LOOP(pick_joint_entry, JointEntryArgs);
DEFINE_LOOP(add_joint_entry, JointEntryArgs);
DEFINE_LOOP(gather_slot, LinkArgs);
DEFINE_LOOP(multiply_link_row, LinkArgs);
DEFINE_LOOP(multiply_link_column, LinkArgs);
DEFINE_LOOP(multiply_partner_columns, LinkArgs);
DEFINE_LOOP(sum_slots, LinkArgs);
