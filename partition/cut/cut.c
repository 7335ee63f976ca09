/* Each label gets its own copy of a vertex. Trees then stay connected only where they have the same vertices. */
#include "partition/cut/cut.h"
#include "partition/disjoint_sets.h"
#include "partition/simplex/connect.h"

static PetscErrorCode copy_mesh(const CoarseMesh *whole, CoarseMesh *copy) {
  PetscFunctionBeginUser;
  MeshArray array;
  *copy = *whole;
  for (int a = 0; coarse_mesh_array(copy, a, &array); a++) {
    void *content = NULL;
    if (array.bytes) PetscCall(PetscMalloc(array.bytes, &content));
    PetscCall(PetscMemcpy(content, mesh_array_data(array), array.bytes));
    mesh_array_set_data(array, content);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode copy_vertices(const int32_t *labels, CoarseMesh *mesh) {
  PetscFunctionBeginUser;
  const size_t corners = (size_t)corner_count(tree_type(mesh)), slots = mesh->tree_count * corners;
  struct {
    bool is_used;
    int32_t label, next; /* its next copy, or 0 */
  } * uses;
  size_t capacity = (size_t)mesh->vertex_count;
  PetscCall(PetscCalloc1(capacity + slots, &uses));
  for (size_t slot = 0; slot < slots; slot++) {
    const int32_t label = labels[slot / corners];
    int32_t *vertex = &mesh->tree_vertices[slot];
    for (; uses[*vertex].is_used && uses[*vertex].label != label; *vertex = uses[*vertex].next) {
      if (uses[*vertex].next) continue;
      if ((size_t)mesh->vertex_count == capacity)
        PetscCall(PetscRealloc((capacity += capacity / 4 + 1) * sizeof(double[3]), &mesh->vertices));
      uses[*vertex].next = mesh->vertex_count++;
      memcpy(&mesh->vertices[3 * (size_t)uses[*vertex].next], &mesh->vertices[3 * (size_t)*vertex], sizeof(double[3]));
    }
    uses[*vertex].is_used = true;
    uses[*vertex].label = label;
  }
  PetscCall(PetscFree(uses));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void part_faces(const CoarseMesh *whole, CoarseMesh *mesh) {
  const CellType type = tree_type(mesh);
#pragma omp parallel for
  for (int32_t tree = 0; tree < mesh->tree_count; tree++)
    for (int face = 0; face < face_count(type); face++) {
      if (is_boundary(whole, tree, face)) continue;
      const size_t side = side_of(mesh, tree, face);
      const int32_t *others = vertices_of(mesh, whole->face_neighbors[side]);
      int across[4];
      const int other_face = corners_across(whole, tree, face, across);
      for (int k = 0; k < corner_count(face_type(type)); k++)
        if (vertices_of(mesh, tree)[face_corner(type, face, k)] != others[face_corner(type, other_face, across[k])])
          mesh->face_neighbors[side] = tree, mesh->neighbor_faces[side] = (int8_t)face;
    }
}

enum { CUBE_EDGES = 12 };

/* The vertices of a junction's member, in the junction's direction. */
static int64_t vertices_of_member(const CoarseMesh *mesh, const Junctions *junctions, bool of_edges, int32_t member) {
  const int32_t *vertices = vertices_of(mesh, junctions->trees[member]);
  const int position = (uint8_t)junctions->positions[member], edge = position % CUBE_EDGES;
  if (!of_edges) return vertices[position];
  const int is_reversed = position / CUBE_EDGES, first_face = edge / 4 * 2;
  return (int64_t)vertices[cube_face_corner(first_face + is_reversed, edge % 4)] << 32 |
         vertices[cube_face_corner(first_face + !is_reversed, edge % 4)];
}

/* `sets` has room for the junction's members. */
static void look_for_pinch(CoarseMesh *mesh, const int32_t *trees, int count, int32_t *sets) {
  for (int a = 0; a < count; a++) {
    sets[a] = -1;
    for (int b = 0; b < a; b++)
      for (int face = 0; face < 2 * mesh->dim; face++)
        if (mesh->face_neighbors[side_of(mesh, trees[a], face)] == trees[b]) unite(sets, a, b);
  }
  for (int a = 1; a < count && !mesh->is_pinched; a++)
    if (root_of(sets, a) != 0) mesh->is_pinched = true, mesh->pinched[0] = trees[0], mesh->pinched[1] = trees[a];
}

/* The arrays of `split` are as long as those of `old`, but for the starts. */
static PetscErrorCode split_junctions(const Junctions *old, bool of_edges, CoarseMesh *mesh, Junctions *split) {
  PetscFunctionBeginUser;
  const int per_tree = of_edges ? CUBE_EDGES : 1 << mesh->dim;
  const int32_t slots = mesh->tree_count * per_tree, members = old->start[old->count];
  int32_t *sets, end = 0;
  PetscCall(PetscMalloc1(members, &sets));
  PetscCall(PetscFree(split->start));
  PetscCall(PetscCalloc1(members / 2 + 1, &split->start));
  split->count = 0;
  for (int32_t slot = 0; slot < slots; slot++) split->of_tree[slot] = -1;
  for (int32_t slot = 0; slot < slots; slot++) {
    const int32_t junction = old->of_tree[slot], first = end;
    if (junction < 0 || split->of_tree[slot] >= 0) continue;
    const int32_t start = old->start[junction], count = old->start[junction + 1] - start;
    int32_t own = start;
    while (old->trees[own] * per_tree + old->positions[own] % per_tree != slot) own++;
    for (int32_t k = 0; k < count; k++) {
      const int32_t member = start + (own - start + k) % count;
      if (vertices_of_member(mesh, old, of_edges, member) != vertices_of_member(mesh, old, of_edges, own)) continue;
      split->trees[end] = old->trees[member];
      split->positions[end++] =
          (int8_t)((old->positions[member] + old->positions[own] / per_tree * per_tree) % (2 * per_tree));
    }
    if (end == first + 1) end = first;
    for (int32_t m = first; m < end; m++)
      split->of_tree[split->trees[m] * per_tree + split->positions[m] % per_tree] = split->count;
    look_for_pinch(mesh, &split->trees[first], end - first, sets);
    if (end > first) split->start[++split->count] = end;
  }
  PetscCall(PetscFree(sets));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode coarse_mesh_cut(const CoarseMesh *whole, const int32_t *labels, CoarseMesh *cut) {
  PetscFunctionBeginUser;
  PetscCall(copy_mesh(whole, cut));
  PetscCall(copy_vertices(labels, cut));
  part_faces(whole, cut);
  cut->body_count = 0;
  cut->is_pinched = false;
  if (cut->is_simplex) {
    void *arrays[] = {&cut->tree_edges,    &cut->markings,      &cut->bodies,           &cut->corners.of_tree,
                      &cut->corners.start, &cut->corners.trees, &cut->corners.positions};
    for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(arrays); a++) {
      void *content = mesh_array_data((MeshArray){arrays[a], 0});
      PetscCall(PetscFree(content));
    }
    cut->corners = (Junctions){0};
    PetscFunctionReturn(connect_simplices(cut, &(int32_t){0}, &(int32_t){0}));
  }
  PetscCall(split_junctions(&whole->corners, false, cut, &cut->corners));
  if (cut->dim == 3) PetscCall(split_junctions(&whole->edges, true, cut, &cut->edges));
  label_bodies(cut);
  PetscFunctionReturn(PETSC_SUCCESS);
}
