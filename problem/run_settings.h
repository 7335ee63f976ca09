/* The sections that say how a problem is run: `time`, `adapt` and `solver`. */
#pragma once
#include "problem/output/settings.h"
#include "solver/bdf.h"
#include "solver/linear_solver.h"

typedef struct {
  const Value *origin; /* NULL without `time` */
  TimeGrid grid;       /* with a tolerance, its step is the longest */
  double tolerance;    /* 0 for fixed steps */
  const Value *initial_origin;
  Expression initial;
  bool starts_steady; /* in place of `initial` */
  int checkpoint_every;
} TimeSettings;

typedef struct {
  const Value *origin; /* NULL without `adapt` */
  int cycles;          /* the most solves; 1 without `adapt` */
  double max_dofs;
} AdaptSettings;

typedef enum { DEVICE_AUTO, DEVICE_CUDA, DEVICE_CPU } DeviceChoice;
typedef enum { EXCHANGE_AUTO, EXCHANGE_STAGED, EXCHANGE_DIRECT } ExchangeChoice;

typedef struct {
  DeviceChoice device;
  ExchangeChoice exchange;
  const Value *device_origin, *exchange_origin;
} HardwareSettings;

PetscErrorCode read_time(const ProblemReader *reader, TimeSettings *time);
/* Fixed steps must end on the output's times. */
PetscErrorCode require_times_on_steps(const TimeSettings *time, const OutputSettings *output);
PetscErrorCode read_adapt(const ProblemReader *reader, AdaptSettings *adapt);
/* The section `solver` has settings for three parts of the program. */
PetscErrorCode read_solver(const ProblemReader *reader, SolverSettings *solver, OperatorSettings *operator_settings,
                           HardwareSettings *hardware);
