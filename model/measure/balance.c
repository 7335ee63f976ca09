#include "model/measure/balance.h"
#include "model/measure/json.h"
#include "problem/warnings.h"

/* Returns its magnitude. */
static double find_error(const Balance *balance, double error[3]) {
  for (int c = 0; c < 3; c++) error[c] = balance->sources[c] + balance->boundaries[c] - balance->stored[c];
  return hypot(hypot(error[0], error[1]), error[2]);
}

double imbalance_share(const Balance *balance) {
  double error[3];
  return balance->turnover > 0 ? find_error(balance, error) / balance->turnover : 0;
}

void add_balance(const Problem *problem, const Balance *balance, json_t *summary) {
  double error[3];
  find_error(balance, error);
  json_object_set_new(summary, "balance",
                      json_pack("{so so so so}", "sources", json_components(problem, balance->sources), "boundaries",
                                json_components(problem, balance->boundaries), "stored",
                                json_components(problem, balance->stored), "error", json_components(problem, error)));
}

void warn_of_imbalance(const Problem *problem, const Balance *balance, const char *remedy) {
  double error[3];
  warn(WARNING_IMBALANCE,
       "the sources and boundaries of the body balance only to %.3g%% of its %s, with %.3g left over; %s",
       100 * imbalance_share(balance), problem->equation->transmitted, find_error(balance, error), remedy);
}
