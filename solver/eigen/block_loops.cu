#include "solver/eigen/block_loops.h"

DEFINE_LOOP(sum_gram_tile, GramArgs);
DEFINE_LOOP(sum_gram_parts, GramArgs);
DEFINE_LOOP(mix_columns, MixArgs);
