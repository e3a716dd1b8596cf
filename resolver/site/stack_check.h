/*
 * A Go function begins by asking whether its stack has room. If not, or if it is to yield, it calls
 * the runtime and then jumps back to its first instruction, which so runs again in the same call.
 */
#pragma once

#include "resolver/site/body.h"

/* The first instruction behind that check; the routine's entry if it has none. */
uint64_t stack_check_end(struct body *body);
