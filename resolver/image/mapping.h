/*
 * The one place where files are mapped. Kernel developers rebuild while mounted, so a file may
 * shrink or be rewritten under us: pages that are gone read as zeros, and whoever has read from
 * a mapping asks mapping_check() before trusting the result.
 */
#pragma once

#include "resolver/base/error.h"

struct mapping {
	char *path; /* absolute */
	/* Private and writable, for relocations. A zero byte follows, so every string ends. */
	uint8_t *data;
	size_t size;
	int64_t modified; /* seconds since 1970 */
	bool is_unpacked; /* `data` is not what the file at `path` holds */
	struct mapping_state *state;
};

/* A regular file; or a pipe, which is read to its end. */
struct mapping *mapping_open(const char *path, struct error *error);
/* The same for bytes that were unpacked from `origin`. Takes over `data`, from the heap. */
struct mapping *mapping_adopt(const struct mapping *origin, uint8_t *data, size_t size);
/* The file's bytes on the heap, where no later change to the file reaches them. */
struct mapping *mapping_copy(const char *path, struct error *error);
/* Fails with EIO once the file is not what was opened. A file replaced by rename is intact. */
bool mapping_check(const struct mapping *mapping, struct error *error);
void mapping_close(struct mapping *mapping);
