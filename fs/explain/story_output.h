/* The story of a call, as text or as JSON. */
#pragma once

#include "fs/explain/charts.h"

struct story_printer {
	struct reading_room *room;
	struct text lines; /* the JSON of a story's lines, which its episodes share */
	VEC(size_t) line_starts;
};

void story_print(struct story_printer *printer, const struct story *story);
void story_printer_release(struct story_printer *printer);

/* What the two have in common. */
void story_print_text(struct reading_room *room, const struct story *story, size_t depth);
void story_print_json(struct story_printer *printer, const struct story *story);

/* False for a call in which none of the functions that were asked for has run. */
bool story_is_wanted(const struct story *story);
/* Whether it is the rest of a function, which the compiler has split off, and no call of its own.
 */
bool story_is_part(const struct story *story, const struct episode *outer);
/* Appends it as a person wants to read it. */
void add_story_value(struct reading_room *room, const struct target *target,
		     const struct story_value *value);
/* "-EINVAL", or the number if it has no name. */
void add_error(struct text *text, const struct target *target, uint32_t error);
/* Appends "SYMBOL+OFFSET". */
void add_origin_offset(struct text *text, const struct story *story,
		       const struct origin_place *place);
/* As origin_remark(), and says where an origin is that has no line. */
const char *story_remark(const struct story *story, struct arena *arena);
/* Why the origin is not at a line of this story, in words; or NULL. */
const char *origin_remark(const struct origin *origin, struct arena *arena);
