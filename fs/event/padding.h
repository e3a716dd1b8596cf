/*
 * The kernel runs each half of a line that is cut between two writes as a command, and programs
 * copy in multiples of 4096 bytes. So no line of a definition file crosses such a boundary.
 */
#pragma once

#include "resolver/base/text.h"

enum {
	WRITE_SIZE = 4096,
	MAX_DEFINITION_LENGTH = 4094, /* without its newline */
};

/* Appends whole lines, none longer than a definition may be, to text that was made the same way. */
void add_padded_lines(struct text *text, const char *lines);
