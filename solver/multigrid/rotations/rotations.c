#include "solver/multigrid/rotations/rotations.h"
#include "host/wide_vectors.h"
#include "operator/geometry/shape_functions.h"
#include "operator/laws/law.h"
#include "operator/matrices/linear_element.h"
#include "solver/algebraic/joint_matrix.h"

enum { MOST_FINE_NODES = 4 * 4 * 4, MOST_UNKNOWNS = MAX_CORNERS * LARGEST_BLOCK };

/* Some patterns of rotations move nothing, such as the same one at all vertices. This share of its diagonal entry holds
 * each rotation, so that the matrix can be factored. */
static const double ROTATION_SPRING = 1e-9;

typedef struct {
  const RotationSpace *space;
  const Elements *cells; /* of the fine space */
  int dim, nodes, corners, unknowns;
  double hats[MOST_FINE_NODES][MAX_CORNERS]; /* [fine node][corner] */
  Basis at_nodes, at_points;
  int64_t *slots; /* [owned fine node]: a cell's node that names it */
} Enrichment;

/* How far each unknown of a cell moves one fine node: [component][corner, then its unknown]. */
typedef double NodeMotions[3][MOST_UNKNOWNS];

static void find_motions(const Enrichment *enrichment, int32_t cell, int node, NodeMotions motions) {
  const Elements *cells = enrichment->cells;
  const int dim = enrichment->dim;
  const double *hats = enrichment->hats[node], *vertices = element_corners(cells, cell);
  double straight[3] = {0}, x[3];
  for (int k = 0; k < 3 * enrichment->corners; k++) straight[k % 3] += hats[k / 3] * vertices[k];
  memcpy(x, straight, sizeof x);
  if (cells->shapes[cell] == SHAPE_CURVED) {
    const MappedPoint mapped = map_element_point(cells, &enrichment->at_nodes, cell, node);
    memcpy(x, mapped.x, sizeof x);
  }
  memset(motions, 0, sizeof(NodeMotions));
  for (int corner = 0, first = 0; corner < enrichment->corners; corner++, first += enrichment->unknowns) {
    if (hats[corner] == 0) continue;
    double arm[3];
    for (int d = 0; d < dim; d++) {
      arm[d] = (x[d] - (straight[d] + vertices[3 * corner + d]) / 2) / enrichment->space->length;
      motions[d][first + d] = hats[corner];
    }
    for (int from = 0; from < enrichment->unknowns - dim; from++) {
      const int to = (from + 1) % dim;
      motions[from][first + dim + from] = -hats[corner] * arm[to];
      motions[to][first + dim + from] = hats[corner] * arm[from];
    }
  }
  const bool *constrained =
      &enrichment->space->fine->constrained[(size_t)cells->dofs[(size_t)cell * enrichment->nodes + node] * dim];
  for (int c = 0; c < dim; c++)
    if (constrained[c]) memset(motions[c], 0, sizeof motions[c]);
}

/* The gradients in space of all functions of a cell: [component][direction][unknown]. */
typedef double Gradients[3][3][MOST_UNKNOWNS];

WIDE_VECTORS static void find_gradients(const ShapeFunctions *functions, const MappedPoint *point, int width,
                                        const NodeMotions *motions, Gradients gradients) {
  memset(gradients, 0, sizeof(Gradients));
  for (int node = 0; node < functions->count; node++) {
    const double *along = functions->gradient[node];
    double slopes[3];
    for (int d = 0; d < 3; d++)
      slopes[d] = along[0] * point->inverse[0][d] + along[1] * point->inverse[1][d] + along[2] * point->inverse[2][d];
#pragma omp simd
    for (int j = 0; j < width; j++)
      UNROLLED_FOR (k, 9) gradients[k / 3][k % 3][j] += slopes[k % 3] * motions[node][k / 3][j];
  }
}

WIDE_VECTORS static void add_stiffness(const Response *response, double volume, int width, const Gradients gradients,
                                       double *restrict matrix) {
  for (int i = 0; i < width; i++) {
    double gradient[3][3], stress[3][3] = {{0}};
    UNROLLED_FOR (k, 9) gradient[k / 3][k % 3] = volume * gradients[k / 3][k % 3][i];
    linear_flux(response, gradient, stress);
#pragma omp simd
    for (int j = 0; j < width; j++) {
      double sum = matrix[i * width + j];
      UNROLLED_FOR (k, 9) sum += stress[k / 3][k % 3] * gradients[k / 3][k % 3][j];
      matrix[i * width + j] = sum;
    }
  }
}

static void compute_cell_matrix(const void *context, int32_t cell, double *matrix) {
  const Enrichment *enrichment = context;
  const Elements *cells = enrichment->cells;
  const Basis *basis = &enrichment->at_points;
  const Material *material = &enrichment->space->fine->regions[CELLS].materials[cells->materials[cell]];
  const int width = enrichment->corners * enrichment->unknowns;
  NodeMotions motions[MOST_FINE_NODES];
  for (int node = 0; node < enrichment->nodes; node++) find_motions(enrichment, cell, node, motions[node]);
  memset(matrix, 0, sizeof(double) * width * width);
  for (int q = 0; q < point_count(basis); q++) {
    MappedPoint point = map_element_point(cells, basis, cell, q);
    ShapeFunctions functions;
    Gradients gradients;
    move_off_border(cells, cell, material, &basis->rule, point.x);
    shape_functions_at(cells, basis, cells->degree, q, &functions);
    find_gradients(&functions, &point, width, motions, gradients);
    const Response response = linear_response_at(material, point.x);
    add_stiffness(&response, point.volume, width, gradients, matrix);
  }
}

static void interpolate_node(const void *context, PetscInt row, RowSum *sum) {
  const Enrichment *enrichment = context;
  const LevelSpace *linear = enrichment->space->linear;
  const int32_t cell = (int32_t)(enrichment->slots[row] / enrichment->nodes);
  const int node = (int)(enrichment->slots[row] % enrichment->nodes), dim = enrichment->dim,
            unknowns = enrichment->unknowns;
  NodeMotions motions;
  if (sum->values) find_motions(enrichment, cell, node, motions);
  for (int corner = 0; corner < enrichment->corners; corner++) {
    const PetscInt number =
        number_of_node(linear, enrichment->space->numbers, corner_dof(&linear->regions[CELLS].elements, cell, corner));
    if (number < 0 || enrichment->hats[node][corner] == 0) continue;
    const size_t place = place_in_row(sum, number / dim);
    for (int k = 0; sum->values && k < dim * unknowns; k++)
      sum->values[place * dim * unknowns + k] += motions[k / unknowns][corner * unknowns + k % unknowns];
  }
}

static PetscErrorCode create_interpolation(Enrichment *enrichment, Share columns, BlockMatrix *interpolation) {
  PetscFunctionBeginUser;
  const LevelSpace *fine = enrichment->space->fine;
  *interpolation = (BlockMatrix){fine->mesh.comm, enrichment->dim, enrichment->unknowns, .columns = columns};
  PetscCall(share_create(fine->mesh.comm, fine->dofs.owned_count, &interpolation->rows));
  PetscCall(PetscMalloc1(fine->dofs.owned_count, &enrichment->slots));
  for (int64_t slot = 0; slot < (int64_t)fine->mesh.cell_count * enrichment->nodes; slot++)
    if (enrichment->cells->dofs[slot] < fine->dofs.owned_count) enrichment->slots[enrichment->cells->dofs[slot]] = slot;
  PetscCall(block_matrix_build(interpolate_node, enrichment, interpolation));
  PetscCall(PetscFree(enrichment->slots));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode assemble_rotations(const RotationSpace *space, int32_t owned_count, AssembledLevel *level,
                                  BlockMatrix *interpolation) {
  PetscFunctionBeginUser;
  const Elements *cells = &space->fine->regions[CELLS].elements;
  const Rule nodes = lobatto_rule(cells->degree + 1);
  Enrichment enrichment = {.space = space,
                           .cells = cells,
                           .dim = cells->dim,
                           .nodes = dofs_per_element(cells),
                           .corners = corners_per_element(cells),
                           .unknowns = rigid_motion_count(cells->dim),
                           .at_nodes = basis_at_nodes(cells),
                           .at_points = basis_of(cells, gauss_rule(cells->degree + 1))};
  for (int node = 0; node < enrichment.nodes; node++) {
    double at[3];
    node_point(type_of(cells), &nodes, node, at);
    for (int k = 0; k < enrichment.corners; k++) enrichment.hats[node][k] = corner_function(type_of(cells), k, at);
  }
  const CellMatrices matrices = {enrichment.unknowns, compute_cell_matrix, &enrichment};
  PetscCall(assemble_cell_matrices(space->linear, &matrices, space->numbers, owned_count, level));
  level->rotation_length = space->length;
  for (PetscInt row = 0; row < level->matrix.rows.count; row++)
    for (int k = cells->dim; k < enrichment.unknowns; k++)
      diagonal_block(&level->matrix, row)[k * enrichment.unknowns + k] *= 1 + ROTATION_SPRING;
  PetscCall(create_interpolation(&enrichment, level->matrix.rows, interpolation));
  if (!space->fine->regions[FACES].joints) PetscFunctionReturn(PETSC_SUCCESS);
  PetscInt *fine_numbers;
  PetscCall(space_number(space->fine, false, &fine_numbers, &(int32_t){0}));
  PetscCall(add_joints_to_matrix(space->fine->regions, fine_numbers, interpolation, &level->matrix));
  PetscCall(PetscFree(fine_numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}
