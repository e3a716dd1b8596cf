/* For each row of a routine, the copies that it may lie in, going by their addresses alone. */
#pragma once

#include "resolver/site/body.h"

/* The innermost, or the last in the DWARF, comes last. */
struct enclosure {
	struct copy *copy;
	const struct enclosure *next;
};

/* Those whose code or entry touches the address of `row`, which is one of the body's. */
const struct enclosure *row_enclosures(struct body *body, const struct row *row);
