/* One line of a backtrace, as any architecture prints it, taken apart. */
#pragma once

#include "fs/explain/printed.h"

enum frame_role {
	ROLE_STACK,   /* an entry of a call trace */
	ROLE_PC,      /* the instruction that the dumped registers belong to */
	ROLE_LINK,    /* the link register, which may be left over from any call */
	ROLE_MENTION, /* an address within a sentence */
};

struct frame_line {
	enum frame_role role;
	bool is_doubtful;
	struct printed_address at;
	char strings[ADDRESS_ROOM];
};

/* For a line without the log's prefix. A program's own pc is a frame with a bare number. */
bool frame_line_parse(const char *text, struct frame_line *frame);
