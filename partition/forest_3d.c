#include <p4est_to_p8est.h>

#include <p8est_algorithms.h>
#include <p8est_communication.h>
#include <p8est_extended.h>
#include <p8est_io.h>
#include <p8est_lnodes.h>

#include "partition/forest_cells.h"
#include "partition/forest_nodes.h"

const ForestMethods forest_3d = {create, restore, adapt, partition_onto, destroy, number_nodes};
