#include "expression/gradient.h"
#include "tests/unit/support.h"

static const double point[3] = {0.3, -0.7, 1.9};
static Compiler *compiler;

static int set_up(__attribute__((unused)) void **state) { return compiler_create(&compiler); }
static int tear_down(__attribute__((unused)) void **state) { return compiler_destroy(compiler); }

static Expression compiled(const char *text) {
  Expression expression;
  const char *mistake;
  OK(compiler_compile(compiler, text, &expression, &mistake));
  if (mistake) fail_msg("%s: %s", text, mistake);
  return expression;
}

static double value_of(const char *text) {
  const Expression expression = compiled(text);
  return expression_value(&expression, point);
}

static void define(const char *name, const char *text) {
  const char *mistake;
  OK(compiler_define(compiler, name, text, &mistake));
  assert_null(mistake);
}

static void assert_mistake(const char *text, const char *cause) {
  Expression expression;
  const char *mistake;
  OK(compiler_compile(compiler, text, &expression, &mistake));
  if (!mistake || !strstr(mistake, cause))
    fail_msg("%.60s: expected \"%s\", got \"%s\"", text, cause, mistake ? mistake : "");
}

TEST(values_follow_the_usual_rules) {
  const double x = point[0], y = point[1], z = point[2];
  const struct {
    const char *text;
    double value;
  } cases[] = {{"1 + 2*3 - 8/4/2", 6},
               {"-x^2", -x * x},
               {"2^3^2", 512},
               {"2**-1", 0.5},
               {"y^3", y * y * y},
               {"x - y - z", x - y - z},
               {".5e1 + 1.", 6},
               {"SIN(Pi*x)", sin(M_PI * x)},
               {"atan2(y, x)", atan2(y, x)},
               {"min(z, x, 1)", x},
               {"max(x, y)", x},
               {"floor(y) + abs(y)", -1 - y},
               {"x > 0 && y > 0 || z > 0", 1},
               {"not x > 1 and y < 0", 1},
               {"!(x < 1)", 0},
               {"0.1 + 0.2 == x", 1},
               {"0.1 + 0.2 > x", 0},
               {"x >= 0.1 + 0.2", 1},
               {"x != 0.3", 0},
               {"1 < z", 1},
               {"2 <= z", 0},
               {"x*cos(pi/2) == 0", 1},
               {"0 >= x*cos(pi/2)", 1},
               {"0*x < 1e-20", 1},
               {"x == 0.3000001", 0},
               {"if(y > 0, sqrt(y), 4)", 4},
               {"y > 0 and log(y) > 1", 0},
               {"table(x, 0, 10, 0.2, 20, 0.6, 0)", 15},
               {"table(y, 0, 10, 1, 20)", 10},
               {"table(z, 0, 10, 1, x)", x},
               {"table(x, 5, 7)", 7},
               {"t", 0}};
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(cases); i++)
    if (!(fabs(value_of(cases[i].text) - cases[i].value) < 1e-14))
      fail_msg("%s is %g", cases[i].text, value_of(cases[i].text));
}

TEST(choices_do_not_hide_what_is_not_a_number) {
  const char *const texts[] = {"max(0, sqrt(y))", "min(log(y), 0)", "sqrt(y) > 0", "if(sqrt(y), 1, 2)",
                               "table(sqrt(y), 0, 1, 1, 2)"};
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(texts); i++) assert_true(isnan(value_of(texts[i])));
}

TEST(gradients_match_differences) {
  const char *const texts[] = {
      "sin(x*y) * cos(z) / tan(x)",       "asin(x) + acos(y) - atan(z*x)", "sinh(x)*cosh(y)*tanh(z)",
      "exp(-x*y) * log(z) * sqrt(z + x)", "abs(y)^x + y^3 + 2^z",          "atan2(y, x*z) + floor(z)*x",
      "min(x, y) * max(x*z, y)",          "if(y > 0, sqrt(y), x*z)",       "table(x*z, 0, y, 1, z^2)"};
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(texts); i++) {
    const Expression expression = compiled(texts[i]);
    double gradient[3];
    assert_true(expression_gradient(&expression, point, gradient) == expression_value(&expression, point));
    for (int d = 0; d < 3; d++) {
      double ahead[3] = {point[0], point[1], point[2]}, behind[3] = {point[0], point[1], point[2]};
      ahead[d] += 1e-6;
      behind[d] -= 1e-6;
      assert_below(
          fabs((expression_value(&expression, ahead) - expression_value(&expression, behind)) / 2e-6 - gradient[d]),
          1e-8);
    }
  }
}

TEST(names_are_shared_and_hide_functions) {
  define("log", "2*x");
  define("a0", "log + 1");
  for (int i = 1; i <= 200; i++) { /* 2^200 terms if they were written out */
    char name[16], text[48];
    snprintf(name, sizeof name, "a%d", i);
    snprintf(text, sizeof text, "(a%d + a%d) / 2", i - 1, i - 1);
    define(name, text);
  }
  assert_below(fabs(value_of("a200") - 1.6), 1e-14);
  assert_mistake("log(2)", "not a function");
}

TEST(long_texts_need_few_registers) {
  static char text[100000];
  int length = sprintf(text, "table(1000*x");
  for (int i = 0; i < 5000; i++) length += sprintf(text + length, ", %d, %d", i, 2 * i);
  sprintf(text + length, ")");
  assert_below(fabs(value_of(text) - 600), 1e-10);
}

TEST(mistakes_are_named) {
  const char *const cases[][2] = {{"1 +", "missing"},
                                  {"(x", "\")\" is missing"},
                                  {"x)", "has no"},
                                  {"2x", "operator"},
                                  {"1,5", "decimal mark"},
                                  {"x = 1", "=="},
                                  {"0 < x < 1", "chain"},
                                  {"foo", "unknown name \"foo\""},
                                  {"sin", "parentheses"},
                                  {"sin(x, y)", "too many"},
                                  {"atan2(x)", "too few"},
                                  {"table(x, 1, 0, 1, 2)", "increasing"},
                                  {"table(x, 0, 1, 2)", "too few"},
                                  {"1e999", "too large"},
                                  {"0x10", "decimal"},
                                  {"nan", "unknown"}};
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(cases); i++) assert_mistake(cases[i][0], cases[i][1]);
}

TEST(nesting_stops_at_the_limit) {
  char text[4 * MAX_NESTING] = "";
  memset(text, '(', MAX_NESTING + 1);
  text[MAX_NESTING + 1] = 'x';
  memset(text + MAX_NESTING + 2, ')', MAX_NESTING);
  assert_true(value_of(text + 1) == point[0]);
  assert_mistake(text, "nesting");
}

/* Under the sanitizers this is a small fuzzer. */
TEST(random_texts_compile_or_name_a_mistake) {
  const char *const words[] = {"x", "y", "1",  "0.5", "+", "-",   "*",      "^",    "(", ")",
                               ",", "<", "==", "&&",  "!", "if(", "table(", "min(", " "};
  unsigned seed = 1;
  int good = 0;
  for (int trial = 0; trial < 100000; trial++) {
    char text[128] = "";
    for (int n = 1 + rand_r(&seed) % 9; n > 0; n--)
      OK(PetscStrlcat(text, words[rand_r(&seed) % PETSC_STATIC_ARRAY_LENGTH(words)], sizeof text));
    Expression expression;
    const char *mistake;
    double gradient[3];
    OK(compiler_compile(compiler, text, &expression, &mistake));
    if (mistake) continue;
    const double value = expression_value(&expression, point),
                 again = expression_gradient(&expression, point, gradient);
    assert_true(value == again || (isnan(value) && isnan(again)));
    good++;
  }
  assert_true(good > 1000);
}

static void append_random_text(char *text, size_t room, int depth, unsigned *seed) {
  static const char *const leaves[] = {"x", "y", "t", "t", "2", "0"};
  static const char *const forms[] = {"(#+#)", "(#-#)",     "(#*#)", "(#/#)",    "sin(#)",
                                      "(#)^2", "if(#,#,#)", "(#<#)", "max(#,#)", "table(#,0,#,1,#)"};
  const char *form = depth ? forms[rand_r(seed) % PETSC_STATIC_ARRAY_LENGTH(forms)]
                           : leaves[rand_r(seed) % PETSC_STATIC_ARRAY_LENGTH(leaves)];
  for (; *form; form++)
    if (depth && *form == '#')
      append_random_text(text, room, rand_r(seed) % depth, seed);
    else
      OK(PetscStrlcat(text, (char[]){*form, '\0'}, room));
}

TEST(folded_code_has_the_same_values) {
  unsigned seed = 2;
  int32_t saved = 0;
  compiler_allow_time(compiler);
  for (int trial = 0; trial < 2000; trial++) {
    char text[8192] = "";
    Instruction code[2048];
    append_random_text(text, sizeof text, 5, &seed);
    Expression expression = compiled(text);
    TimedCode timed = {.time = 0.25 * (trial % 3)};
    OK(timed_code_adopt(&timed, 1, &expression));
    const Expression folded = expression_folded(&expression, code);
    const double value = expression_value(&expression, point), again = expression_value(&folded, point);
    if (value != again && !(isnan(value) && isnan(again))) fail_msg("%g, not %g, from %s", again, value, text);
    saved += expression.length - folded.length;
    OK(timed_code_destroy(&timed));
  }
  assert_true(saved > 2000);
}

#define WITH_COMPILER(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int run_expression_tests(void) {
  const struct CMUnitTest tests[] = {
      WITH_COMPILER(values_follow_the_usual_rules),  WITH_COMPILER(choices_do_not_hide_what_is_not_a_number),
      WITH_COMPILER(gradients_match_differences),    WITH_COMPILER(names_are_shared_and_hide_functions),
      WITH_COMPILER(long_texts_need_few_registers),  WITH_COMPILER(mistakes_are_named),
      WITH_COMPILER(nesting_stops_at_the_limit),     WITH_COMPILER(random_texts_compile_or_name_a_mistake),
      WITH_COMPILER(folded_code_has_the_same_values)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
