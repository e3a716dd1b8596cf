/* Cuts a stream into lines, without what terminals and editors have added to them. */
#pragma once

#include "resolver/base/error.h"

enum {
	/* A longer line comes in pieces. The kernel prints none of more than two pages. */
	MAX_LINE_LENGTH = 1 << 16
};

struct line_reader {
	int descriptor;
	const char *name; /* for messages */
	/* Called before each read, which may block. False ends the stream. */
	bool (*before_read)(void *context);
	void *context;

	bool is_unfinished; /* the last line given goes on in the next */
	bool has_failed;

	/* The reader's own, which start as zeros. */
	bool has_begun, has_ended, has_had_newline;
	size_t start, end;
	char buffer[2 * MAX_LINE_LENGTH + 1];
};

/* It lasts until the next call. NULL at the end, or with `has_failed` and an error. */
const char *line_reader_next(struct line_reader *reader, struct error *error);
