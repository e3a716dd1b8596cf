/*
 * Go's debug info lists a function's results, but seldom says where they are. At an instruction
 * that returns, Go's own calling convention does.
 */
#pragma once

#include "resolver/value/object.h"

struct go_result {
	const char *field;    /* "ret", then "ret1" and so on */
	const char *variable; /* its name in the source, if it has one */
	struct object object;
};

typedef VEC(struct go_result) go_result_vec;

/* Of the function whose exit the vantage is at, in the scratch arena. */
go_result_vec go_results(const struct vantage *vantage);
