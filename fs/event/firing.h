/*
 * Of the probes at one address, the kernel fires the last defined first. So those trade places,
 * until their events come in the order in which their lines run.
 */
#pragma once

#include "fs/event/plan.h"

probe_vec probes_in_definition_order(const probe_vec *probes);
