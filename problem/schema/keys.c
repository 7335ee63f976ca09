#include "problem/schema/keys.h"
#include <stddef.h>

const char *const equation_choices[] = {"diffusion", "elasticity", NULL};
const char *const plane_choices[] = {"strain", "stress", NULL};
const char *const quadrature_choices[] = {"gauss", "gauss_extra", "lobatto", NULL};
const char *const preconditioner_choices[] = {"multigrid", "chebyshev", "jacobi", "none", NULL};
const char *const device_choices[] = {"auto", "cuda", "cpu", NULL};
const char *const scatter_choices[] = {"colored", "atomic", NULL};
const char *const kernel_choices[] = {"auto", "cells", NULL};
const char *const exchange_choices[] = {"auto", "staged", "direct", NULL};
const char *const boolean_choices[] = {"true", "false", "yes", "no", "on", "off", NULL};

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
static const Key mesh_keys[] = {
    {"box", SECTION, "A box, whose sides are the groups xmin, xmax, ymin and so on.", .keys = box_keys},
    {"file", SCALAR, .help = "A Gmsh or Abaqus file, relative to the problem file."},
    {"periodic", BOOLEAN, .help = "Joins the sides that the file pairs."},
    {"scale", SCALAR, "Multiplies the coordinates.", .fallback = "1"},
    {"transform", VECTOR, .help = "An expression for each coordinate, which moves every point."},
    {"geometry_degree", SCALAR, .help = "The degree at which cells follow their curved shape."},
    {"refine", SCALAR, "Uniform refinements.", .fallback = "0"},
    {"refine_where", LISTED, "Local refinements, after the uniform ones.", .keys = local_keys},
    {0}};
static const Key material_keys[] = {
    SELECTORS("cells"),
    {"conductivity", TENSOR, .help = "A scalar, a diagonal, or the rows of a symmetric matrix."},
    {"reaction", SCALAR, .help = "The factor of u in the equation."},
    {"capacity", SCALAR, .help = "Density times specific heat, in a problem with time."},
    {"source", SCALAR, .help = "Heat for each volume."},
    {"power", SCALAR, .help = "A total, spread evenly, in place of source."},
    {"youngs_modulus", SCALAR, .help = "Elasticity: positive."},
    {"poisson_ratio", SCALAR, .help = "Elasticity: between -1 and 0.5."},
    {"body_force", VECTOR, .help = "Elasticity: force for each volume."},
    {"thermal_expansion", SCALAR, .help = "Elasticity: strain for each degree of temperature_change."},
    {"temperature_change", SCALAR, .help = "Elasticity: from the state that is free of stress."},
    {0}};
static const Key convection_keys[] = {
    {"coefficient", SCALAR, .help = "The heat transfer coefficient."},
    {"ambient", SCALAR, .help = "The temperature of the surroundings."},
    {0}};
static const Key boundary_keys[] = {
    SELECTORS("boundary faces"),
    {"value", SCALAR, .help = "Fixes u."},
    {"priority", SCALAR, .help = "Where fixed boundaries share a node, the higher one wins."},
    {"flux", SCALAR, .help = "Heat for each area, positive into the body."},
    {"power", SCALAR, .help = "The total of flux, spread evenly."},
    {"convection", SECTION, "Adds the flux coefficient (ambient - u).", .keys = convection_keys},
    {"displacement", VECTOR, .help = "Elasticity: a value or free for each component."},
    {"traction", VECTOR, .help = "Elasticity: force for each area."},
    {"force", VECTOR, .help = "Elasticity: the total of traction, spread evenly."},
    {"pressure", SCALAR, .help = "Elasticity: along the normal; positive pushes on the body."},
    {0}};
static const Key solver_keys[] = {
    {"tolerance", SCALAR, "The true residual over the right-hand side.", .fallback = "1e-8"},
    {"max_iterations", SCALAR, "Of one solve.", .fallback = "10000"},
    {"preconditioner", CHOICE, "The others need less memory, but more iterations.", "multigrid",
     .choices = preconditioner_choices},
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
    {"step", SCALAR, .help = "The length of a step."},
    {"initial", SCALAR, "u at time 0.", .fallback = "0"},
    {"checkpoint_every", SCALAR, "Steps between checkpoints.", .fallback = "100"},
    {0}};
static const Key output_keys[] = {
    {"directory", SCALAR, .help = "Relative to the working directory; the file's name with .out if left out."},
    {"field", BOOLEAN, "Whether to write the solution for ParaView.", .fallback = "true"},
    {"every", SCALAR, .help = "Time steps between fields."},
    {"probes", NAMED_VECTORS, .help = "Points at which to report the solution."},
    {0}};
static const Key problem_keys[] = {
    {"equation", CHOICE, "What is solved.", "diffusion", .choices = equation_choices},
    {"plane", CHOICE, "Elasticity in 2D: stress for a thin plate, strain for a long body.", .choices = plane_choices},
    {"degree", SCALAR, "Of the elements: 1 to 8.", .fallback = "2"},
    {"quadrature", CHOICE, "degree + 1 Gauss points, degree + 2, or the nodes.", "gauss",
     .choices = quadrature_choices},
    {"define", NAMED_SCALARS, .help = "Names for later expressions."},
    {"mesh", SECTION, "A box or a file, and its refinement.", .keys = mesh_keys},
    {"materials", SECTIONS, "Each selects the group of its name; default takes the rest.", "{}", .keys = material_keys},
    {"boundaries", SECTIONS, "What none selects is insulated, or free of traction.", "{}", .keys = boundary_keys},
    {"exact", SCALAR_OR_LIST, .help = "The exact solution; the summary then holds the errors."},
    {"solver", SECTION, "How and where it is solved.", "{}", .keys = solver_keys},
    {"adapt", SECTION, "Solve, estimate the error, refine, and solve again.", .keys = adapt_keys},
    {"time", SECTION, "Makes a diffusion problem transient.", .keys = time_keys},
    {"output", SECTION, "What is written, and where.", "{}", .keys = output_keys},
    {0}};
/* clang-format on */

const Key problem_key = {"", SECTION, "A problem for Tessera.", .keys = problem_keys};
