/* From a line of a backtrace to its frames: finds them once, and writes them out. */
#pragma once

#include "fs/explain/frame_line.h"
#include "fs/explain/reading_room.h"
#include "fs/explain/register_dump.h"
#include "resolver/base/memo.h"

/* Zeroed but for the room, it is ready. */
struct frame_writer {
	struct reading_room *room;
	bool has_told_of_offsets;
	uint64_t epoch;
	struct memo memo;
	struct arena arena;
};

enum instruction_meant {
	MEANT_CALL, /* the one before the address, if that is a call */
	MEANT_EXACT,
	MEANT_BEFORE,
};

/* What the lines around a frame say of it. */
struct frame_context {
	enum instruction_meant meant;
	int32_t pid;			       /* or -1 */
	const struct register_dump *registers; /* or NULL */
};

void frames_add(struct frame_writer *writer, const struct frame_line *line,
		const struct frame_context *context);
void frame_writer_release(struct frame_writer *writer);
