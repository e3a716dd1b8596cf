/*
 * A pin keeps a file at hand after its name has gone to a newer one, so that an image which was
 * closed can be opened again as it was. It is a mapping that nobody reads until then, and so costs
 * neither a descriptor nor memory.
 */
#pragma once

#include <stddef.h>
#include <sys/stat.h>

/* Zeroed, it holds nothing. */
struct pin {
	const char *path; /* must outlive it */
	void *bytes;
	struct stat status;
};

/* Does nothing if it holds a file already, if `path` is NULL, or if there are too many pins. */
void pin_take(struct pin *pin, const char *path);
void pin_release(struct pin *pin);
/* From now on, this thread gets these files in place of what their paths name. */
void pins_use(const struct pin *pins, size_t count);
/* As open() for reading. */
int pins_open(const char *path);
