/* A source file, and whether it is the one that the image was built from. */
#pragma once

#include "resolver/browse/parts.h"

struct checked_source {
	const char *path;
	text_line_vec lines;
	struct evidence *evidence;
	struct arena *arena;
};

/* Fails as sources_read() does. */
bool source_open(struct resolver *resolver, const char *compiled_path, const char *path,
		 struct checked_source *source, struct arena *arena, struct error *error);
/* Gathers what a unit's line table says of the file. `unit` may be NULL, or come again. */
void source_compare(struct checked_source *source, const struct debug_unit *unit);
/* On a function that is declared at `first_line`; without a name, on those lines alone. */
struct source_verdict source_verdict(const struct checked_source *source, const char *function,
				     uint32_t first_line, uint32_t last_line);
