/* Numbers as the summary holds them. */
#pragma once
#include "problem/problem.h"
#include <jansson.h>

/* null if it is not finite. */
json_t *json_number(double value);
json_t *json_point(int dim, const double point[3]);
/* A number if the problem's unknown is a scalar, and a list if it is a vector. */
json_t *json_components(const Problem *problem, const double *values);

/* The number under a key, or NaN. */
double number_at(const json_t *object, const char *key);
/* The number or the list under a key, for the terminal. */
Phrase number_phrase(const json_t *object, const char *key);

/* Adds the summary's numbers under their dotted names, such as max.at.x. */
void add_flat_numbers(const json_t *summary, json_t *numbers);

/* On one line of the first rank's standard output. */
void print_json(const json_t *object);
