/* The registers that an oops prints, and the variables that they hold. */
#pragma once

#include "resolver/image/image.h"
#include "resolver/point.h"

enum {
	DUMPED_REGISTERS = 32
};

/* Zeroed but for the image, it is empty. */
struct register_dump {
	const struct image *image;
	uint64_t values[DUMPED_REGISTERS]; /* by DWARF number */
	uint32_t known;			   /* a bit for each */
	bool is_mixed;			   /* one came twice, so the lines are of several dumps */
	uint32_t next_in_row;		   /* where an unlabelled line goes on; or 0 */
};

/* For a line without the log's prefix. False if it has no register. */
bool register_dump_take(struct register_dump *dump, const char *text);
/* Whether the architecture prints the registers first, and then the symbol that they belong to. */
bool register_dump_comes_first(const struct image *image);
/* The value as a probe would print it. NULL unless the registers alone give it, beyond doubt. */
const char *register_dump_read(const struct register_dump *dump, const struct field *field,
			       struct arena *arena);
