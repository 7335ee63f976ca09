#include "operator/fault_loops.h"
#include "operator/groups/coefficient_loops.h"
#include "operator/integrals/hanging_loops.h"

DEFINE_LOOP(evaluate_cell_constants, CoefficientArgs);
DEFINE_LOOP(evaluate_point_data, CoefficientArgs);
DEFINE_LOOP(assign_constrained, ConstrainedArgs);
DEFINE_LOOP(sum_along_x, IntegralArgs);
DEFINE_LOOP(sum_load_along_x, IntegralArgs);
DEFINE_LOOP(sum_state_along_x, IntegralArgs);
DEFINE_LOOP(sum_diagonal_along_x, IntegralArgs);
DEFINE_LOOP(sum_along_y, IntegralArgs);
DEFINE_LOOP(sum_along_z, IntegralArgs);
DEFINE_LOOP(resolve_integrals, IntegralArgs);
DEFINE_LOOP(store_hanging_form, IntegralArgs);
DEFINE_LOOP(integrate_hanging_diagonal, IntegralArgs);
DEFINE_LOOP(add_to_vector, IntegralArgs);
DEFINE_LOOP(find_fault_on_line, FaultArgs);
