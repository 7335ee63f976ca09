/* What enters a body against what it stores: heat, or each component of the force. */
#pragma once
#include "problem/problem.h"
#include <jansson.h>

/* Over all ranks. */
typedef struct {
  double sources[3]; /* in the cells, with the reaction term */
  double boundaries[3], stored[3];
  double turnover; /* the sum of the magnitudes of all that enters, leaves or is stored */
} Balance;

/* A larger share of the turnover must not go missing in silence. */
static const double LARGEST_IMBALANCE = 1e-3;

/* What is left over, as a share of the turnover. It is 0 if nothing flows. */
double imbalance_share(const Balance *balance);
/* Adds `balance` to the summary. */
void add_balance(const Problem *problem, const Balance *balance, json_t *summary);
/* `remedy` ends the warning's sentence. */
void warn_of_imbalance(const Problem *problem, const Balance *balance, const char *remedy);
