/*
 * Of the probes at one address, the kernel fires the last defined first. So those trade places,
 * until their events come in the order in which their lines run.
 */
#pragma once

#include "fs/event/plan.h"

probe_vec in_order_of_definition(const probe_vec *probes);
