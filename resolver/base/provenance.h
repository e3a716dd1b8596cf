/*
 * The source files that an answer was made of. It goes with the answer through the caches, so that
 * a mount which others may enter can ask, for each reader, whether that one could read them.
 */
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include "resolver/base/vec.h"

struct used_file {
	char *path; /* absolute, and without links */
	dev_t device;
	ino_t inode;
};
typedef VEC(struct used_file) used_file_vec;

/* Zeroed, it is empty. */
struct provenance {
	pthread_mutex_t lock; /* while its job runs */
	used_file_vec files;
};

/* These two do nothing unless this thread's job keeps a provenance. Paths are copied. */
void provenance_note(const struct used_file *file);
void provenance_copy(used_file_vec *files);

void used_files_release(used_file_vec *files);
