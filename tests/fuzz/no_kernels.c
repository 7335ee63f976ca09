/* The equations' tables lead the linker to the operator, and so to the kernels, which the fuzzers are built without. */
#include "operator/kernels/stencil_args.h"
#include "operator/simplex/args.h"
#include "tests/fuzz/support.h"

CellKernel *cell_kernel(Device device, Precision precision, int dim, int degree, Quadrature quadrature, Form form) {
  (void)device, (void)precision, (void)dim, (void)degree, (void)quadrature, (void)form;
  fail_check("no parser calls a kernel");
}

StencilKernel *stencil_kernel(Device device, Precision precision, int dim, int degree) {
  (void)device, (void)precision, (void)dim, (void)degree;
  fail_check("no parser calls a kernel");
}

SimplexKernel *simplex_kernel(Device device, Precision precision, int dim, int degree, SimplexForm form) {
  (void)device, (void)precision, (void)dim, (void)degree, (void)form;
  fail_check("no parser calls a kernel");
}
