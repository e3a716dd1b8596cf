/* Locations that a probe cannot fetch, and that whoever knows the registers can work out. */
#pragma once

#include "resolver/value/object.h"

/*
 * Operations on registers, on what they held at the routine's entry, and on constants, which leave
 * the variable's value. Empty if its location is of any other kind, or is not to be trusted.
 */
operation_vec formula_of_variable(const struct vantage *vantage, const struct variable *variable);
