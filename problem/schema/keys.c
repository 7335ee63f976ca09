#include "problem/schema/keys.h"
#include "solver/preconditioner.h"
#include <stddef.h>
#include <strings.h>

const char *const element_choices[] = {"quadrilaterals", "triangles", "hexahedra", "tetrahedra", NULL};
const char *const quadrature_choices[] = {"gauss", "gauss_extra", "lobatto", NULL};

const char *const interpolation_choices[] = {"linear", "constant", NULL};
const char *const plane_choices[] = {"strain", "stress", "axisymmetric", NULL};
const char *const device_choices[] = {"auto", "cuda", "cpu", NULL};
const char *const scatter_choices[] = {"colored", "atomic", NULL};
const char *const kernel_choices[] = {"auto", "cells", NULL};
const char *const exchange_choices[] = {"auto", "staged", "direct", NULL};
const char *const boolean_choices[] = {"true", "false", "yes", "no", "on", "off", NULL};
const char *const field_choices[] = {"full", "compact", "surface", "true", "false", "yes", "no", "on", "off", NULL};

/* clang-format off */
#define SELECTORS(parts) \
    {"groups", SCALAR_OR_LIST, .help = "The mesh's groups that it selects, in place of the one of its own name."}, \
    {"where", SCALAR, .help = "Selects the " parts " whose center meets this condition."}

static const Key box_keys[] = {
    {"cells", VECTOR, .help = "Cells along each direction; two entries make the problem 2D."},
    {"lower", VECTOR, .help = "The lowest corner; 0 if left out."},
    {"upper", VECTOR, .help = "The highest corner; 1 if left out."},
    {"periodic", SCALAR_OR_LIST, .help = "The directions whose sides are joined, such as [x, y]."},
    {"remove", SCALAR, .help = "Drops the cells whose center meets this condition."},
    {0}};
static const Key local_keys[] = {
    {"where", SCALAR, .help = "Refines the cells whose center or any corner meets this condition."},
    {"levels", SCALAR, "How many times.", .fallback = "1"},
    {0}};
static const Key size_keys[] = {
    {"groups", SCALAR_OR_LIST, .help = "The faces or solids, such as face_12."},
    {"size", SCALAR, .help = "The largest cell there, in the file's units."},
    {0}};
static const Key mesh_keys[] = {
    {"box", SECTION, "A box, whose sides are the groups xmin, xmax, ymin and so on.", .keys = box_keys},
    {"file", SCALAR, .help = "A Gmsh, Abaqus or Exodus II file, relative to the problem file."},
    {"cad", SCALAR, .help = "A STEP, IGES, BREP or .geo file, which is meshed with curved tetrahedra."},
    {"size", SCALAR, .help = "With cad: the largest cell, in the file's units. The default follows the part."},
    {"size_at", LISTED, "With cad: smaller cells on some groups.", .keys = size_keys},
    {"elements", CHOICE, "What is solved on; other cells are split into these.", .choices = element_choices},
    {"periodic", BOOLEAN, .help = "Joins the sides that the file pairs."},
    {"scale", SCALAR, "Multiplies the coordinates.", .fallback = "1"},
    {"transform", VECTOR, .help = "An expression for each coordinate, which moves every point."},
    {"geometry_degree", SCALAR, .help = "The degree at which cells follow their curved shape."},
    {"refine", SCALAR, "Uniform refinements.", .fallback = "0"},
    {"refine_where", LISTED, "Local refinements, after the uniform ones.", .keys = local_keys},
    {0}};
const Key common_material_keys[] = {
    SELECTORS("cells"),
    {"axes", POINTS, .help = "The material's first two axes, along which its lists of properties are given."},
    {0}};
const Key common_boundary_keys[] = {
    SELECTORS("boundary faces"),
    {"near", POINTS, .help = "Selects the whole face that is closest to a point, or to each of a list."},
    {"priority", SCALAR, .help = "Where fixed boundaries share a node, the higher one wins."},
    {0}};
static const Key joint_keys[] = {
    {"between", SCALAR_OR_LIST, .help = "Two names: of materials, of boundaries, or of the mesh's groups."},
    {"conductance", SCALAR, .help = "The heat that passes, for each area and degree. Without it, the contact is perfect."},
    {"gap", SCALAR, .help = "The widest gap that it bridges. The default is a small share of a cell."},
    {"at", VECTOR, .help = "The point that its moment is taken about; the origin if left out."},
    {0}};
static const Key solver_keys[] = {
    {"tolerance", SCALAR, "The true residual over the right-hand side.", .fallback = "1e-8"},
    {"max_iterations", SCALAR, "Of one solve.", .fallback = "10000"},
    {"preconditioner", CHOICE, "auto is multigrid, or direct where that is far faster.", "auto", .choices = preconditioner_names},
    {"device", CHOICE, "cuda is an error without a GPU.", "auto", .choices = device_choices},
    {"scatter", CHOICE, "colored is bitwise repeatable.", "colored", .choices = scatter_choices},
    {"kernel", CHOICE, "cells turns off tiles and bricks.", "auto", .choices = kernel_choices},
    {"exchange", CHOICE, "staged goes through the host; direct needs a GPU-aware MPI.", "auto",
     .choices = exchange_choices},
    {0}};
static const Key adapt_keys[] = {
    {"cycles", SCALAR, .help = "The most solves."},
    {"max_dofs", SCALAR, .help = "Stop before a mesh that has more."},
    {0}};
static const Key time_keys[] = {
    {"end", SCALAR, .help = "The time of the last step; the run starts at 0."},
    {"step", SCALAR, .help = "The length of a step; with tolerance, the longest."},
    {"tolerance", SCALAR, .help = "The error of a step, over the range of T. The steps then choose their own lengths."},
    {"initial", SCALAR, "u at time 0, or steady for the steady solution then.", .fallback = "0"},
    {"checkpoint_every", SCALAR, "Steps between checkpoints.", .fallback = "100"},
    {0}};
static const Key mode_keys[] = {
    {"count", SCALAR, "How many, lowest first.", .fallback = "10"},
    {"above", SCALAR, "Leaves out the modes below this frequency.", .fallback = "0"},
    {"prestress", BOOLEAN, "Takes the stress of the loads into account.", .fallback = "false"},
    {0}};
static const Key buckling_keys[] = {
    {"count", SCALAR, "How many factors, smallest first.", .fallback = "3"},
    {0}};
static const Key table_keys[] = {
    {"file", SCALAR, .help = "A CSV file with columns for one to three variables, and one for the value."},
    {"interpolation", CHOICE, "constant holds a row's value until the next, and on a map takes the nearest.", "linear",
     .choices = interpolation_choices},
    {0}};
static const Key line_keys[] = {
    {"from", VECTOR, .help = "The first point."},
    {"to", VECTOR, .help = "The last point."},
    {"points", SCALAR, "The rows of its table.", .fallback = "101"},
    {0}};
static const Key output_keys[] = {
    {"directory", SCALAR, .help = "Relative to the working directory; the file's name with .out if left out."},
    {"field", BOOLEAN, "The solution for ParaView; true is compact on tetrahedra and triangles, else full.", "true", .choices = field_choices},
    {"every", SCALAR, .help = "Time steps or load steps between fields."},
    {"times", SCALAR_OR_LIST, .help = "Times at which a step ends, and a field is written."},
    {"probes", NAMED_VECTORS, .help = "Points at which to report the solution."},
    {"lines", SECTIONS, "Each writes the solution along a straight line into NAME.csv.", .keys = line_keys},
    {"derive", NAMED_SCALARS, .help = "Expressions of the summary's numbers, such as (max.value - 25) / watts."},
    {0}};
const Key common_problem_keys[] = {
    {"equation", CHOICE, .help = "What is solved."},
    {"degree", SCALAR, "Of the elements: 1 to 8, or 1 to 4 on tetrahedra and triangles.", .fallback = "2"},
    {"quadrature", CHOICE, "degree + 1 Gauss points, degree + 2, or the nodes.", "gauss",
     .choices = quadrature_choices},
    {"plane", CHOICE, "In 2D: axisymmetric for a body around the y axis; stress or strain for a solid.", .choices = plane_choices},
    {"tables", SECTIONS, "CSV files, as functions for the expressions.", .keys = table_keys},
    {"define", NAMED_SCALARS, .help = "Names for later expressions."},
    {"mesh", SECTION, "A box or a file, and its refinement.", .keys = mesh_keys},
    {"materials", SECTIONS, "Each selects the group of its name; default takes the rest.", "{}", .keys = common_material_keys},
    {"boundaries", SECTIONS, "What none selects is insulated, or free of traction.", "{}", .keys = common_boundary_keys},
    {"joints", SECTIONS, "Each joins two parts, whose meshes need not match; default joins all others that touch.", .keys = joint_keys},
    {"exact", SCALAR_OR_LIST, .help = "The exact solution; the summary then holds the errors."},
    {"time", SECTION, "Makes the problem transient.", .keys = time_keys},
    {"modes", SECTION, "Finds the natural frequencies; for heat, the rates of decay.", .keys = mode_keys},
    {"buckling", SECTION, "Finds the factors on the loads at which a solid buckles.", .keys = buckling_keys},
    {"solver", SECTION, "How and where it is solved.", "{}", .keys = solver_keys},
    {"adapt", SECTION, "Solve, estimate the error, refine, and solve again.", .keys = adapt_keys},
    {"output", SECTION, "What is written, and where.", "{}", .keys = output_keys},
    {"cases", NAMED_OVERRIDES, .help = "Each is solved with its own KEY.PATH: VALUE pairs, written as for --set."},
    {"sweep", SWEPT, .help = "KEY.PATH: [VALUE, ...] pairs. Every combination of them is solved, in every case."},
    {0}};
/* clang-format on */

const Key *find_key(const Key *keys, const char *name) {
  for (; keys->name; keys++)
    if (strcasecmp(keys->name, name) == 0) return keys;
  return NULL;
}
