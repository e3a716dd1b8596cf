/* A source file, and whether it is the one that the image was built from. */
#pragma once

#include "resolver/browse/text_lines.h"
#include "resolver/debuginfo/source_file.h"
#include "resolver/resolver.h"

enum source_fit {
	SOURCE_FITS,
	SOURCE_DOUBTFUL, /* the file differs, but these lines seem to be in their places */
	SOURCE_WRONG,
};

struct source_verdict {
	enum source_fit fit;
	const char *reason; /* a sentence that begins with the file's path; NULL if it fits */
};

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
void source_compare(struct checked_source *source, const struct unit *unit);
/* On a function that is declared at `first_line`; without a name, on those lines alone. */
struct source_verdict source_verdict(const struct checked_source *source, const char *function,
				     uint32_t first_line, uint32_t last_line);

/* All three, for a listing. */
bool source_of_listing(struct resolver *resolver, const struct listing *listing,
		       text_line_vec *lines, struct source_verdict *verdict, struct arena *arena,
		       struct error *error);
