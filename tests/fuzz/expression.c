/* An expression that compiles has one value: written out, under a defined name, and beside its gradient. */
#include "expression/compiler.h"
#include "expression/gradient.h"
#include "tests/fuzz/support.h"

static bool is_same(double a, double b) { return a == b || (isnan(a) && isnan(b)); }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const double point[3] = {0.25, -1.5, 0};
  char *text = text_of(data, size);
  const char *mistake;
  Compiler *compiler;
  Expression plain, named;
  REQUIRE(!compiler_create(&compiler));
  REQUIRE(!compiler_define(compiler, "r", "sqrt(x^2 + y^2)", &mistake) && !mistake);
  REQUIRE(!compiler_compile(compiler, text, &plain, &mistake));
  if (!mistake) {
    double gradient[3];
    REQUIRE(!compiler_define(compiler, "whole", text, &mistake) && !mistake);
    REQUIRE(!compiler_compile(compiler, "whole", &named, &mistake) && !mistake);
    REQUIRE(is_same(expression_value(&plain, point), expression_value(&named, point)));
    REQUIRE(is_same(expression_value(&plain, point), expression_gradient(&plain, point, gradient)));
  }
  REQUIRE(!compiler_destroy(compiler));
  free(text);
  return 0;
}
