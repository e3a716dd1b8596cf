/* The calls by which an error may come into a routine, and from there be returned. */
#pragma once

#include "resolver/path/chart.h"

struct carrier {
	uint64_t address;	 /* of the call */
	uint64_t return_address; /* 0 for a jump to another function */
	const char *callee;	 /* NULL for a call through a pointer */
	uint64_t callee_address;
	const char *target_register; /* that holds that pointer, or NULL */
};

typedef VEC(struct carrier) carrier_vec;

/* The strings are the image's. */
carrier_vec chart_carriers(struct chart *chart, struct arena *arena);
