/* A source file's text as lines, each also without its comments. */
#pragma once

#include "resolver/base/vec.h"

struct text_line {
	const char *text; /* without the newline, and so not ended by a NUL */
	const char *code; /* as long as `text`, with blanks in place of comments */
	size_t length;
};
typedef VEC(struct text_line) text_line_vec;

/* The lines point into `text`. Comments are C's, which assembly, C++, Go and Rust share. */
text_line_vec text_lines_split(const char *text, struct arena *arena);
