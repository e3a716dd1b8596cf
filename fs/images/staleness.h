/* Whether the file that an image was opened from still holds that build. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "resolver/base/text.h"
#include "resolver/image/image.h"

/* Zeroed, it is of an image that has never been open. */
struct staleness {
	pthread_mutex_t lock;
	char *_Atomic path;
	char *build_id; /* or NULL */
	uint64_t state; /* of the file, when it was last judged */
	bool is_replaced;
	atomic_bool is_rewritten; /* in place, so that the image cannot be read any more */
};

/* For the first opening. `state` is the file's from before that. */
void staleness_start(struct staleness *staleness, const char *path, uint64_t state,
		     const struct image *image);
void staleness_release(struct staleness *staleness);
/* Adds a line that ends in `cure`, if there is anything to say. */
void staleness_tell(struct staleness *staleness, const char *cure, struct text *text);
