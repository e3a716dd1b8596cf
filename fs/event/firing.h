/*
 * Of the probes at one address, the kernel fires the last defined first. So those trade places,
 * until their events come in the order in which their lines run.
 */
#pragma once

#include "fs/event/plan.h"

void put_in_definition_order(probe_vec *probes);
