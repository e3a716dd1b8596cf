/* What all parts of --explain share: the images that a trace is read against, and the output. */
#pragma once

#include "fs/catalog.h"
#include "fs/explain/trace_line.h"
#include "resolver/base/text.h"

struct reading_room {
	struct catalog *catalog;
	bool is_json;
	struct text output; /* whole lines, which the reader of the trace writes out */
	struct room_caches *caches;
};

/* The mounted image for NULL, else a module. NULL if it cannot be had. It stays open. */
const struct target *room_target(struct reading_room *room, const char *module);
/* As linked. False if it is in no image, fits several places, or shows another build. */
bool room_locate(struct reading_room *room, const struct printed_address *printed,
		 const struct target **target, uint64_t *address);
/* A line of a position's file, clean and without its indent. NULL unless the source fits. */
const char *room_source_line(struct reading_room *room, const struct target *target,
			     const struct position *position);
/* Appends any bytes as a JSON string, quotes and all. */
void add_json_string(struct text *text, const char *string);
/* Shows that something is missing from the trace. `pid` is -1 if it may be any task's. */
void room_add_gap(struct reading_room *room, int32_t pid, const char *reason);
