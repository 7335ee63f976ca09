/* Random bisection of simplices: the mesh stays conforming, and its cells keep their quality. */
#include "partition/simplex/bisection.h"
#include "partition/simplex/connect.h"
#include "partition/vectors.h"
#include "tests/unit/support.h"

/* A box whose vertices are shaken, so that its cells are marked in all possible ways. */
static void create_shaken_box(int dim, bool is_periodic, CoarseMesh *coarse) {
  const Box box = {.dim = dim,
                   .is_simplex = true,
                   .cells = {3, 2, dim == 3 ? 2 : 1},
                   .upper = {1, 1, 1},
                   .periodic = {is_periodic, is_periodic}};
  int32_t edges, twisted;
  unsigned seed = 5;
  OK(coarse_mesh_from_box(&box, 0, coarse));
  void *arrays[] = {&coarse->tree_edges,    &coarse->markings,      &coarse->bodies,           &coarse->corners.of_tree,
                    &coarse->corners.start, &coarse->corners.trees, &coarse->corners.positions};
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(arrays); a++) OK(PetscFree(*(void **)arrays[a]));
  coarse->corners.count = coarse->body_count = 0;
  for (int k = 0; k < 3 * coarse->vertex_count; k++)
    coarse->vertices[k] = k % 3 < dim ? (double)rand_r(&seed) / RAND_MAX : 0;
  OK(connect_simplices(coarse, &edges, &twisted));
}

static void refine_at_random(Mesh *mesh, int round) {
  uint8_t *marks;
  int32_t *origins;
  Mesh refined;
  OK(PetscMalloc1(mesh->cell_count, &marks));
  for (int32_t cell = 0; cell < mesh->cell_count; cell++)
    marks[cell] = (mesh->first_cell + cell + 7 * round) % (mesh->global_cell_count / 3) == 0 ? MARK_REFINE : MARK_KEEP;
  OK(mesh_adapt(mesh, marks, &refined, &origins));
  for (int32_t cell = 0; cell < refined.cell_count; cell++) {
    const Cell *old = &mesh->cells[origins[cell]],
               ancestor = cell_ancestor(mesh->coarse, refined.cells[cell], old->level);
    assert_memory_equal(&ancestor, old, sizeof ancestor);
    assert_true(marks[origins[cell]] == MARK_KEEP || refined.cells[cell].level >= old->level + mesh->dim);
  }
  OK(PetscFree(marks));
  OK(PetscFree(origins));
  OK(mesh_destroy(mesh));
  *mesh = refined;
  OK(mesh_repartition(mesh, 0, NULL));
}

/* In a conforming mesh, two cells share each inner face. */
static void expect_conforming(const Mesh *mesh) {
  Dofs points;
  int64_t sides = 0;
  for (int32_t cell = 0; cell < mesh->cell_count; cell++)
    for (int face = 0; face <= mesh->dim; face++) sides += 1 + is_boundary_face(mesh, cell, face);
  MPI_Allreduce(MPI_IN_PLACE, &sides, 1, MPI_INT64_T, MPI_SUM, mesh->comm);
  OK(face_points_create(mesh, 2, &points));
  assert_int_equal(2 * points.global_count, sides * mesh->dim);
  OK(dofs_destroy(&points));
}

static int64_t cells_after_refinement(MPI_Comm comm, const CoarseMesh *coarse, int uniform) {
  Mesh mesh;
  OK(mesh_create(comm, coarse, uniform, &mesh));
  for (int round = 0; round < 6; round++) {
    expect_conforming(&mesh);
    refine_at_random(&mesh, round);
  }
  expect_conforming(&mesh);
  OK(mesh_destroy(&mesh));
  return mesh.global_cell_count;
}

TEST(refined_meshes_conform_and_do_not_depend_on_the_ranks) {
  for (int k = 0; k < 8; k++) {
    CoarseMesh coarse;
    create_shaken_box(2 + k % 2, k & 2, &coarse);
    const int64_t cells = cells_after_refinement(PETSC_COMM_WORLD, &coarse, k / 4);
    assert_int_equal(cells, cells_after_refinement(PETSC_COMM_SELF, &coarse, k / 4));
    OK(coarse_mesh_destroy(&coarse));
  }
}

/* A cell's volume in its tree is 2^-level. So if its edges shrink as fast as the cube root of that, it does not
 * flatten. */
TEST(cells_do_not_degrade_down_to_the_deepest_level) {
  CoarseMesh coarse;
  unsigned seed = 1;
  create_shaken_box(3, false, &coarse);
  for (int32_t tree = 0; tree < coarse.tree_count; tree++) {
    Cell cell = {.tree = tree};
    while (cell.level < 3 * MAX_REFINEMENT_LEVEL) {
      cell = cell_on_path(cell, cell.level + 1, 2 * cell_path(&cell) + rand_r(&seed) % 2);
      const CellFrame frame = cell_frame(&coarse, &cell);
      assert_true(triple_product(frame.axes[0], frame.axes[1], frame.axes[2]) == ldexp(1, -cell.level));
      for (int d = 0; d < 3; d++)
        assert_below(sqrt(dot_product(frame.axes[d], frame.axes[d])), 6 * exp2(-cell.level / 3.0));
    }
  }
  OK(coarse_mesh_destroy(&coarse));
}

int run_bisection_tests(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(refined_meshes_conform_and_do_not_depend_on_the_ranks),
                                     cmocka_unit_test(cells_do_not_degrade_down_to_the_deepest_level)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
