#include <p4est_algorithms.h>
#include <p4est_communication.h>
#include <p4est_extended.h>
#include <p4est_io.h>
#include <p4est_lnodes.h>

#include "partition/forest_cells.h"
#include "partition/forest_nodes.h"

const ForestMethods forest_2d = {create, restore, adapt, partition_onto, destroy, number_nodes};
