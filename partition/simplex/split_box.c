/* Each simplex follows the cube's edges from its lowest corner to its highest, along the directions in some order. All
 * cubes are split alike, so their faces match, across periodic sides too. */
#include "partition/simplex/connect.h"

/* The cube's corners of each simplex, in an order that makes it right-handed. */
static const int TRIANGLES[2][4] = {{0, 1, 3}, {0, 3, 2}};
static const int TETRAHEDRA[6][4] = {{0, 1, 3, 7}, {0, 3, 2, 7}, {0, 2, 6, 7},
                                     {0, 6, 4, 7}, {0, 4, 5, 7}, {0, 5, 1, 7}};

static int cube_corner(int dim, int simplex, int corner) {
  return (dim == 2 ? TRIANGLES : TETRAHEDRA)[simplex][corner];
}

static int corner_on_face(CellType type, int simplex, int face, int k) {
  return cube_corner(type.dim, simplex, face_corner(type, face, k));
}

/* What lies across a face of one of a cube's simplices. */
typedef struct {
  int cube_face; /* on which the face lies, or -1 */
  int simplex;   /* in the same cube, or in the one across that face */
  int8_t code;
} Across;

static Across look_across(CellType type, int simplex, int face) {
  Across found = {.cube_face = -1};
  for (int side = 0; side < 2 * type.dim; side++) {
    int on_side = 0;
    for (int k = 0; k < type.dim; k++) on_side += (corner_on_face(type, simplex, face, k) >> side / 2 & 1) == side % 2;
    if (on_side == type.dim) found.cube_face = side;
  }
  const int shift = found.cube_face < 0 ? 0 : 1 << found.cube_face / 2;
  for (int other = 0; other < cells_per_cube(type); other++)
    for (int other_face = 0; other_face <= type.dim && other != simplex; other_face++) {
      int across[4] = {0}, matches = 0;
      for (int k = 0; k < type.dim; k++)
        for (int m = 0; m < type.dim; m++)
          if ((corner_on_face(type, simplex, face, k) ^ shift) == corner_on_face(type, other, other_face, m))
            across[k] = m, matches++;
      if (matches == type.dim) found = (Across){found.cube_face, other, simplex_neighbor_code(other_face, across)};
    }
  return found;
}

static PetscErrorCode split_groups(const CoarseMesh *cubes, Across across[6][4], CoarseMesh *mesh) {
  PetscFunctionBeginUser;
  const CellType type = tree_type(mesh);
  const int per_cube = cells_per_cube(type), per_face = cells_per_cube(face_type(type));
  size_t count = 0;
  for (int32_t g = 0; g < cubes->group_count; g++) count += cubes->groups[g].count;
  mesh->group_count = cubes->group_count;
  PetscCall(PetscMalloc1(mesh->group_count, &mesh->groups));
  PetscCall(PetscMalloc1(per_face * count, &mesh->members));
  TreePart *next = mesh->members;
  for (const TreePart *part = cubes->members; part != cubes->members + count; part++)
    for (int simplex = 0; simplex < per_cube; simplex++)
      for (int face = 0; face <= type.dim; face++) {
        const int side = across[simplex][face].cube_face;
        if (side >= 0 && *part == face_part(tree_type(cubes), part_tree(*part), side))
          *next++ = face_part(type, part_tree(*part) * per_cube + simplex, face);
      }
  for (int32_t g = 0; g < mesh->group_count; g++) {
    MeshGroup *group = &mesh->groups[g];
    *group = cubes->groups[g];
    group->first *= per_face;
    group->count *= per_face;
    qsort(&mesh->members[group->first], group->count, sizeof(TreePart), compare_parts);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode split_box(const CoarseMesh *cubes, CoarseMesh *mesh) {
  PetscFunctionBeginUser;
  const CellType type = cell_type(cubes->dim, true);
  const int per_cube = cells_per_cube(type), corners = corner_count(type);
  *mesh = (CoarseMesh){.dim = type.dim,
                       .is_simplex = true,
                       .tree_count = per_cube * cubes->tree_count,
                       .vertex_count = cubes->vertex_count,
                       .curved_degree = 1};
  const size_t slots = (size_t)mesh->tree_count * corners;
  PetscCall(PetscMalloc1(3 * (size_t)mesh->vertex_count, &mesh->vertices));
  PetscCall(PetscArraycpy(mesh->vertices, cubes->vertices, 3 * (size_t)mesh->vertex_count));
  PetscCall(PetscMalloc1(slots, &mesh->tree_vertices));
  PetscCall(PetscMalloc1(slots, &mesh->face_neighbors));
  PetscCall(PetscMalloc1(slots, &mesh->neighbor_faces));
  Across across[6][4] = {0};
  for (int k = 0; k < per_cube * corners; k++)
    across[k / corners][k % corners] = look_across(type, k / corners, k % corners);
  for (size_t slot = 0; slot < slots; slot++) {
    const int32_t tree = (int32_t)(slot / corners), cube = tree / per_cube;
    const int k = (int)(slot % corners);
    const Across other = across[tree % per_cube][k];
    const bool is_outer = other.cube_face >= 0 && is_boundary(cubes, cube, other.cube_face);
    const int32_t beside = other.cube_face < 0 ? cube : cubes->face_neighbors[side_of(cubes, cube, other.cube_face)];
    mesh->tree_vertices[slot] = vertices_of(cubes, cube)[cube_corner(type.dim, tree % per_cube, k)];
    mesh->face_neighbors[slot] = is_outer ? tree : beside * per_cube + other.simplex;
    mesh->neighbor_faces[slot] = (int8_t)(is_outer ? k : other.code);
  }
  int32_t edges, twisted;
  PetscCall(split_groups(cubes, across, mesh));
  PetscCall(connect_simplices(mesh, &edges, &twisted));
  PetscFunctionReturn(PETSC_SUCCESS);
}
