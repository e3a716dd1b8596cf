/* Files from the debuginfod servers that DEBUGINFOD_URLS names, through the client's own cache. */
#pragma once

#include "resolver/base/error.h"

enum {
	/* Someone is waiting for a lookup, so source gets little time. */
	SOURCE_WAIT_SECONDS = 2
};

enum download_kind {
	DOWNLOAD_DEBUG,
	DOWNLOAD_EXECUTABLE,
	DOWNLOAD_SOURCE,
};

bool downloads_are_enabled(void);
/*
 * The path of the file in the cache, from the heap. `source_path` is for DOWNLOAD_SOURCE. Fails
 * with ENOENT if no server has it, and with ETIMEDOUT if source takes too long.
 */
char *download(enum download_kind kind, const char *build_id, const char *source_path,
	       struct error *error);
/* Stops all jobs, which ends every download within a second, and waits for those. */
void downloads_finish(void);
