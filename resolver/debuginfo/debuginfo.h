/* An image's debug info, by whichever reader knows its format, and the indexes of it. */
#pragma once

#include "resolver/debuginfo/files.h"
#include "resolver/debuginfo/globals.h"

enum returning {
	RETURNING_UNKNOWN,
	RETURNING_PERHAPS,
	RETURNING_NEVER,
};

struct debuginfo {
	const struct image *image;
	struct debuginfo *kernel; /* of a module, or NULL */
	struct debug_store *store;
	struct debug_store *frames; /* the same, if its format tells of them */
	struct functions functions;
	_Atomic enum returning *returning; /* for each symbol, once a flow graph has asked */
	struct lazy files;
	struct lazy globals;
};

/* By the first reader that finds any units, or can say why not. */
struct debug_store *debug_store_open(const struct image *image, const struct image *kernel);

/* Takes over the store, and builds the index of functions. */
struct debuginfo *debuginfo_create(const struct image *image, struct debug_store *store,
				   struct debuginfo *kernel, struct side_jobs side_jobs);
void debuginfo_destroy(struct debuginfo *debug);

/* The indexes that few requests need are built by the first that does. */
const struct files *debuginfo_files(struct debuginfo *debug);
const struct globals *debuginfo_globals(struct debuginfo *debug);

static inline bool debuginfo_frame_at(struct debuginfo *debug, uint64_t address,
				      struct frame *frame)
{
	return debug->frames->reader->frame_at(debug->frames, address, frame);
}
