/*
 * Which copy of which function each row of a routine belongs to. An address cannot say: several
 * statements share one, and a statement that left no instruction lies at the very end of its
 * copy's range, or in an empty one.
 *
 * So a row's owner is found in three steps. Its candidates are the copies whose ranges touch its
 * address and whose function is in its file. Of those, the ones that begin nearest above its line
 * remain. If that leaves several copies of one function, the owner is the one that every path to
 * the row has entered last; and where paths disagree, the row is unsure.
 *
 * A mark is then a row, or the entry of an inlined call, as one function sees it: by its own line.
 */
#pragma once

#include "resolver/site/body.h"

enum mark_kind {
	MARK_STATEMENT,	  /* a row with is_stmt */
	MARK_CALL,	  /* the entry of a function that was inlined at that line */
	MARK_INSTRUCTION, /* any other row that has an instruction */
};

struct mark {
	struct moment at;
	enum mark_kind kind;
	uint32_t line;
	uint32_t column;
	struct copy *copy; /* the whole, or one of its parts */
	bool is_unsure;	   /* it may be another copy's */
};

struct owner {
	struct copy *copy; /* that a row belongs to, or NULL */
	bool is_unsure;
	bool is_known;
};

struct mark_list {
	VEC(struct mark) all; /* in order of address and view */
	uint32_t last_line;
	const struct mark **by_line; /* for marks_of_lines() */
};

struct mark_selection {
	const struct mark **items;
	size_t count;
};

/* Those in its own file of a copy and its parts. */
const struct mark_list *copy_marks(struct body *body, struct copy *whole);
/* Those from one line up to another, in order of line, address and view. */
struct mark_selection marks_of_lines(struct body *body, struct copy *whole, uint32_t first,
				     uint32_t last);
/* The index of the first mark at or after an address. */
size_t marks_from(const struct mark_list *marks, uint64_t address);
/* `row` is one of the body's. */
struct owner row_owner(struct body *body, const struct row *row);
/*
 * The line of `whole` that a row of `owner` counts for: its own, or that of the call through which
 * it was inlined. 0 if it is no part of `whole`.
 */
uint32_t line_within(const struct copy *whole, const struct copy *owner, const struct row *row);
/* The same for the instruction at an address. */
uint32_t instruction_line(struct body *body, const struct copy *whole, uint64_t address);
/* Whether an instruction's mark lies among other statements, so it says nothing of its line. */
bool mark_is_displaced(struct body *body, const struct mark *mark);
bool row_has_instruction(const struct body *body, const struct row *row);
/* On powerpc, clang may find a later line's global before it stores the parameters. */
bool ends_prologue_early(const struct body *body, const struct row *row);
