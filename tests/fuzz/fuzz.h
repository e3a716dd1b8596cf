/* What the fuzzers share. tests/long/fuzz runs them. */
#pragma once

#include <stdio.h>

#include "fs/commands.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The fixture that a fuzzer of requests asks about. */
static inline const char *sample_image(void)
{
	const char *path = getenv("FUZZ_IMAGE");

	if (!path) {
		fputs("set FUZZ_IMAGE to a kernel\n", stderr);
		abort();
	}
	return path;
}

static inline char *as_string(const uint8_t *data, size_t size, struct arena *arena)
{
	return size ? arena_strndup(arena, (const char *)data, size) : arena_strdup(arena, "");
}
