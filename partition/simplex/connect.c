#include "partition/simplex/connect.h"
#include "partition/disjoint_sets.h"
#include "partition/vectors.h"

/* An edge is listed under its lower vertex. */
typedef struct {
  int32_t higher_vertex, next;
} ListedEdge;

/* Numbers the distinct pairs of vertices. An edge is reversed in a tree if it runs from the higher vertex there. */
static PetscErrorCode number_edges(CoarseMesh *mesh, int32_t *count) {
  PetscFunctionBeginUser;
  const size_t slots = (size_t)mesh->tree_count * mesh->dim * (mesh->dim + 1) / 2;
  int32_t *latest; /* [vertex]; like `next`, it counts from 1 so that 0 means none */
  ListedEdge *edges;
  PetscCall(PetscMalloc1(slots, &mesh->tree_edges));
  PetscCall(PetscMalloc1(slots + 1, &edges));
  PetscCall(PetscCalloc1(mesh->vertex_count, &latest));
  *count = 0;
  for (int32_t tree = 0; tree < mesh->tree_count; tree++)
    for (int b = 1; b <= mesh->dim; b++)
      for (int a = 0; a < b; a++) {
        const int32_t from = vertices_of(mesh, tree)[a], to = vertices_of(mesh, tree)[b];
        int32_t *first = &latest[PetscMin(from, to)], edge = *first;
        while (edge && edges[edge].higher_vertex != PetscMax(from, to)) edge = edges[edge].next;
        if (!edge) {
          edges[edge = ++*count] = (ListedEdge){PetscMax(from, to), *first};
          *first = edge;
        }
        edges_of(mesh, tree)[simplex_edge(a, b)] = 2 * (edge - 1) + (from > to);
      }
  PetscCall(PetscFree(edges));
  PetscCall(PetscFree(latest));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int32_t directed_edge(const CoarseMesh *mesh, int32_t tree, int from, int to) {
  return edges_of(mesh, tree)[simplex_edge(from, to)] ^ (from > to);
}

/* Only periodic faces unite anything, because all others have the same vertices on both sides. */
static void unite_across(const CoarseMesh *mesh, int32_t tree, int face, int32_t *vertex_sets, int32_t *edge_sets) {
  const CellType type = tree_type(mesh);
  const int32_t neighbor = mesh->face_neighbors[side_of(mesh, tree, face)];
  if (neighbor > tree || is_boundary(mesh, tree, face)) return;
  int across[4], own[3], others[3];
  const int other_face = corners_across(mesh, tree, face, across);
  bool is_periodic = false;
  for (int k = 0; k < mesh->dim; k++) {
    own[k] = face_corner(type, face, k);
    others[k] = face_corner(type, other_face, across[k]);
    is_periodic |= vertices_of(mesh, tree)[own[k]] != vertices_of(mesh, neighbor)[others[k]];
  }
  for (int a = 0; a < mesh->dim && is_periodic; a++) {
    unite(vertex_sets, vertices_of(mesh, tree)[own[a]], vertices_of(mesh, neighbor)[others[a]]);
    for (int b = 0; b < mesh->dim; b++)
      if (b != a)
        unite(edge_sets, directed_edge(mesh, tree, own[a], own[b]),
              directed_edge(mesh, neighbor, others[a], others[b]));
  }
}

static PetscErrorCode list_junctions(CoarseMesh *mesh, int32_t *vertex_sets) {
  PetscFunctionBeginUser;
  Junctions *corners = &mesh->corners;
  const int32_t per_tree = mesh->dim + 1, slots = mesh->tree_count * per_tree;
  int32_t *numbers; /* [vertex], from 1 */
  PetscCall(PetscCalloc1(mesh->vertex_count, &numbers));
  PetscCall(PetscCalloc1(mesh->vertex_count + 2, &corners->start));
  PetscCall(PetscMalloc1(slots, &corners->of_tree));
  PetscCall(PetscMalloc1(slots, &corners->trees));
  PetscCall(PetscMalloc1(slots, &corners->positions));
  /* A counting sort. next[j] starts as the junction's first member, and ends as that of the following junction. */
  int32_t *next = corners->start + 1;
  for (int32_t slot = 0; slot < slots; slot++) {
    int32_t *number = &numbers[root_of(vertex_sets, mesh->tree_vertices[slot])];
    if (!*number) *number = ++corners->count;
    corners->of_tree[slot] = *number - 1;
    next[*number]++;
  }
  for (int32_t j = 0; j < corners->count; j++) next[j + 1] += next[j];
  for (int32_t slot = 0; slot < slots; slot++) {
    const int32_t member = next[corners->of_tree[slot]]++;
    corners->trees[member] = slot / per_tree;
    corners->positions[member] = (int8_t)(slot % per_tree);
  }
  PetscCall(PetscFree(numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* All trees must agree on which of two edges is the longer. Their numbers decide between equal ones. */
typedef struct {
  double length;
  int32_t number, vertex_sum;
} EdgeRank;

static bool outranks(EdgeRank a, EdgeRank b) {
  return a.length != b.length   ? a.length > b.length
         : a.number != b.number ? a.number > b.number
                                : a.vertex_sum > b.vertex_sum;
}

/* The longest edge among the corners other than `skipped`. */
static void find_longest(int dim, const EdgeRank *ranks, int skipped, uint8_t ends[2]) {
  EdgeRank longest = {-1, 0, 0};
  for (uint8_t b = 1; b <= (uint8_t)dim; b++)
    for (uint8_t a = 0; a < b; a++) {
      if (a == skipped || b == skipped || !outranks(ranks[simplex_edge(a, b)], longest)) continue;
      longest = ranks[simplex_edge(a, b)];
      ends[0] = a, ends[1] = b;
    }
}

/* `lengths` starts as zeros. The first tree that has an edge measures it for all its periodic copies. */
static void mark_longest_edges(CoarseMesh *mesh, int32_t tree, double *lengths) {
  const int32_t *vertices = vertices_of(mesh, tree);
  Marking *marking = &mesh->markings[tree];
  EdgeRank ranks[6];
  for (int b = 1; b <= mesh->dim; b++)
    for (int a = 0; a < b; a++) {
      const int32_t edge = edges_of(mesh, tree)[simplex_edge(a, b)] / 2;
      if (lengths[edge] == 0)
        lengths[edge] =
            distance_between(&mesh->vertices[3 * (size_t)vertices[a]], &mesh->vertices[3 * (size_t)vertices[b]]);
      ranks[simplex_edge(a, b)] = (EdgeRank){lengths[edge], edge, vertices[a] + vertices[b]};
    }
  find_longest(mesh->dim, ranks, -1, marking->ends);
  for (int face = 0; face < 4 && mesh->dim == 3; face++) {
    uint8_t ends[2] = {0};
    find_longest(mesh->dim, ranks, face, ends);
    marking->peaks[face] = (uint8_t)(6 - face - ends[0] - ends[1]);
  }
}

PetscErrorCode connect_simplices(CoarseMesh *mesh, int32_t *edge_count, int32_t *twisted) {
  PetscFunctionBeginUser;
  const int per_tree = mesh->dim * (mesh->dim + 1) / 2;
  int32_t edges = 0, *vertex_sets, *edge_sets;
  double *lengths;
  PetscCall(number_edges(mesh, &edges));
  PetscCall(PetscCalloc3(mesh->vertex_count, &vertex_sets, 2 * (size_t)edges, &edge_sets, edges, &lengths));
  for (int32_t vertex = 0; vertex < mesh->vertex_count; vertex++) vertex_sets[vertex] = -1;
  for (int32_t edge = 0; edge < 2 * edges; edge++) edge_sets[edge] = -1;
  for (int32_t tree = 0; tree < mesh->tree_count; tree++)
    for (int face = 0; face <= mesh->dim; face++) unite_across(mesh, tree, face, vertex_sets, edge_sets);

  *twisted = -1;
  *edge_count = 0;
  for (int32_t edge = 0; edge < edges; edge++) *edge_count += root_of(edge_sets, 2 * edge) == 2 * edge;
  PetscCall(PetscCalloc1(mesh->tree_count, &mesh->markings));
  for (int32_t tree = 0; tree < mesh->tree_count; tree++) {
    for (int32_t *edge = edges_of(mesh, tree); edge < edges_of(mesh, tree) + per_tree; edge++) {
      if (root_of(edge_sets, *edge) == root_of(edge_sets, *edge ^ 1)) *twisted = tree;
      *edge = root_of(edge_sets, *edge);
    }
    mark_longest_edges(mesh, tree, lengths);
  }
  PetscCall(list_junctions(mesh, vertex_sets));
  PetscCall(PetscFree3(vertex_sets, edge_sets, lengths));
  PetscCall(PetscMalloc1(mesh->tree_count, &mesh->bodies));
  label_bodies(mesh);
  PetscFunctionReturn(PETSC_SUCCESS);
}
