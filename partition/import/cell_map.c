#include "partition/import/cell_map.h"
#include "partition/vectors.h"

static Node straight_point(const CellMap *map, const double at[3]) {
  Node offset = {{0}};
  for (int k = 1; k < map->shape->corner_count; k++) {
    const double weight = corner_weight(map->shape, k, at);
    for (int c = 0; c < 3; c++) offset.x[c] += weight * (map->corners[k][c] - map->corners[0][c]);
  }
  for (int c = 0; c < 3; c++) offset.x[c] += map->corners[0][c];
  return offset;
}

Node mapped_point(const CellMap *map, const double at[3]) {
  Node point = straight_point(map, at);
  double bulge[3] = {0};
  for (int m = 0; map->is_curved && m < map->interpolation.type->node_count; m++) {
    const double weight = monomial_at(map->interpolation.exponents[m], at);
    for (int c = 0; c < 3; c++) bulge[c] += weight * map->bulge[m][c];
  }
  for (int c = 0; c < 3; c++) point.x[c] += bulge[c];
  return point;
}

/* The tolerance depends only on the edge or face that the node is on, so that all cells that share the node agree. */
static bool is_off_straight(const CellMap *map, const double at[3], const Node *node, const Node *straight) {
  double reach = 0;
  for (int k = 0; k < map->shape->corner_count; k++)
    if (corner_weight(map->shape, k, at) > 1e-6) reach = fmax(reach, distance_between(map->corners[k], node->x));
  return distance_between(node->x, straight->x) > STRAIGHTNESS * reach;
}

void map_cell(const MeshFile *file, const FileElement *element, CellMap *map) {
  const ElementType *type = element->type;
  map->shape = type->shape;
  map->nodes = nodes_of(file, element);
  map->is_curved = false;
  for (int k = 0; k < map->shape->corner_count; k++)
    memcpy(map->corners[k], file->nodes.items[map->nodes[k]].x, sizeof(Node));
  for (int n = map->shape->corner_count; n < type->node_count; n++) {
    double at[3];
    node_position(type, n, at);
    const Node *node = &file->nodes.items[map->nodes[n]], straight = straight_point(map, at);
    if (!is_off_straight(map, at, node, &straight)) continue;
    if (map->interpolation.type != type) interpolation_for(type, &map->interpolation);
    if (!map->is_curved) memset(map->bulge, 0, sizeof map->bulge);
    map->is_curved = true;
    for (int m = 0; m < type->node_count; m++)
      for (int c = 0; c < 3; c++)
        map->bulge[m][c] += map->interpolation.coefficients[m][n] * (node->x[c] - straight.x[c]);
  }
}
