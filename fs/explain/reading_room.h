/* What all parts of --explain share: the images that a trace is read against, and the output. */
#pragma once

#include "fs/catalog.h"
#include "fs/explain/output.h"
#include "fs/explain/trace_line.h"
#include "resolver/base/text.h"

struct reading_room {
	struct catalog *catalog;
	bool is_json;
	struct text output;  /* whole lines, which the reader of the trace writes out */
	struct text scratch; /* for any part, while it calls no other */
	struct room_caches *caches;
};

/* The catalog must outlive it. */
struct reading_room room_open(struct catalog *catalog, bool is_json);
/* Fails if an image has changed meanwhile. */
bool room_close(struct reading_room *room, struct error *error);

/* The mounted image for NULL, else a module. NULL if it cannot be had. It stays open. */
const struct target *room_target(struct reading_room *room, const char *module);
/* As linked. False if it is in no image, fits several places, or shows another build. */
bool room_locate(struct reading_room *room, const struct printed_address *printed,
		 const struct target **target, uint64_t *address);
/* The same, for the instruction that is meant: of a return address, the call before it. */
bool room_locate_instruction(struct reading_room *room, const struct printed_address *printed,
			     bool is_return_address, const struct target **target,
			     uint64_t *address);
/* Why one of these has just failed, in words that last until the next call. */
const char *room_problem(const struct reading_room *room);
/* A line of a position's file, clean and without its indent. NULL unless the source fits. */
const char *room_source_line(struct reading_room *room, const struct target *target,
			     const struct position *position);
/* Shows that something is missing from the trace. `pid` is -1 if it may be any task's. */
void room_add_gap(struct reading_room *room, int32_t pid, const char *reason);

/* What the trace has shown of an image. */
struct showing {
	/* Why the trace is from another build, which then gives no lines; or NULL. */
	const char *other_build;
	bool is_same_build; /* by its build id */
	bool load_offset_is_known;
	uint64_t load_offset; /* how far it was moved from where it was linked */
};

struct showing *room_showing(struct reading_room *room, const struct target *target);
void room_set_load_offset(struct reading_room *room, const struct target *target, uint64_t offset);
/* The trace says that the kernel, or a module, has this build id. */
void room_check_build_id(struct reading_room *room, const char *module, const char *build_id);
/* Tells the user, the first time. `sign` is how it shows. */
void room_note_other_build(struct reading_room *room, const struct target *target,
			   const char *sign);
/* What follows is from another boot, so all showings are void. */
void room_forget_boot(struct reading_room *room);
/* Changes when a showing does so that addresses may have come to mean something else. */
uint64_t room_epoch(const struct reading_room *room);
