/* Where in a host a probe belongs, before the kernel's rules and the values are looked at. */
#pragma once

#include "resolver/site/body.h"

enum spot_kind {
	SPOT_ENTRY,
	SPOT_RETURN,
	SPOT_LINE,
	SPOT_INSTRUCTION,
};

struct spot {
	enum spot_kind kind;
	struct moment at;
	struct copy *copy;
	uint32_t line;
	uint32_t column;
	bool is_unsure;	   /* it may be another copy's, so its variables are not known */
	bool is_unmarked;  /* an instruction of a line that has no statement of its own */
	bool is_displaced; /* such an instruction, which also runs when its line does not */
	bool may_repeat;   /* one pass over its line may have fired another site already */
};
typedef VEC(struct spot) spot_vec;

/* These append, in the body's arena. */
void entry_spots(struct body *body, struct copy *copy, spot_vec *spots);
/* For a line of the copy's own file. Its first line stands for its entry. */
void line_spots(struct body *body, struct copy *whole, uint32_t line, spot_vec *spots);
/* The moment itself; or, within the prologue of unoptimised code, the end of that. */
struct moment after_prologue(struct body *body, struct moment at);
/* The lines for which that gives something, in order. */
u32_vec lines_with_spots(struct body *body, struct copy *whole);
/* The lines that lead to a line's spot, if that suggests that it is also other lines' code. */
u32_vec merged_from(struct body *body, const struct spot *spot);
