/*
 * An address that control both falls into and jumps to, and the signs of where among its
 * statements the label lies. Place K has K statements before the label.
 */
#pragma once

#include "resolver/site/history.h"

enum {
	MAX_JUNCTION_STATEMENTS = 64
};

/* Each speaks for or against one place. "First" is the first statement behind that place. */
enum sign {
	SIGN_NOT_AT_START,	 /* some statement is before the label */
	SIGN_AT_END,		 /* all are */
	SIGN_NO_ROW_LEFT,	 /* and so the instruction would have no row of its own */
	SIGN_AT_EPILOGUE,	 /* or has that of the closing brace */
	SIGN_AT_SHARED_EPILOGUE, /* and a jump comes from a statement that has a body */
	SIGN_EMPTY_BLOCK,	 /* some are, between a branch and the label */
	SIGN_AFTER_CALL,	 /* some are, behind a call */
	SIGN_AFTER_BUG,		 /* some are, and the first is no longer the BUG's */
	SIGN_BEFORE_LOOP,	 /* some are, and a jump comes from further on in a loop */
	SIGN_NO_FIRST,		 /* the block has no statement behind the label */
	SIGN_NEEDS_GOTO,	 /* a jump's statement leads to the first only by a goto */
	SIGN_NEEDS_GAP,		 /* or only if others have left no trace */
	SIGN_CANNOT_FOLLOW,	 /* or not at all */
	SIGN_NONE_CAN_FOLLOW,	 /* and that goes for every jump */
	SIGN_FIRST_REPEATED,	 /* a jump has just passed a copy of the first */
	SIGN_FIRST_CONTINUES,	 /* the first goes on with a line that a jump is not in */
	SIGN_FIRST_IS_BODY,	 /* the first is in the body of a jump's statement */
	SIGN_BODY_IS_EMPTY,	 /* and that body ends at this very address */
	SIGN_SKIPS_SUCCESSOR,	 /* the one before the first could follow every jump */
	SIGN_LEAVES_BLOCK,	 /* that one is deeper than the first */
	SIGN_LEAVES_CALL,	 /* or is inlined into the first's function */
	SIGN_SPLITS_LINE,	 /* or is on the same line */
	SIGN_ENTERS_CALL,	 /* or calls the first */
	SIGN_CODE_ABOVE,	 /* a statement behind the label has its instructions before it */
	SIGN_CODE_BELOW,	 /* or the other way round */
	SIGN_VARIABLE_UNKNOWN,	 /* the first has an old location, which a jump has none for */
	SIGN_VARIABLE_DIFFERS,	 /* or has another for */
	SIGN_VARIABLE_LOST,	 /* a location that a jump has none for ends at this place */
	SIGN_VARIABLE_LEFT,	 /* one that a jump has another for ends here */
	SIGN_VARIABLE_AGREES,	 /* the one that all jumps have begins here */
	SIGN_VARIABLE_DROPPED,	 /* the one that all jumps have has ended before this place */
	SIGN_COUNT
};

struct junction {
	/* Those at the address; then the next of its block, whose `row` may be NULL. */
	struct statement statements[MAX_JUNCTION_STATEMENTS + 1];
	size_t count;
	uint32_t signs[MAX_JUNCTION_STATEMENTS + 1]; /* for each place, a bit for each sign */
};

/* `search` says how to look back from the junction. */
void junction_read(struct junction *junction, const struct history_search *search, uint32_t node);
