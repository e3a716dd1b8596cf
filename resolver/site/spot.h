/* Where in a routine a probe belongs, before the kernel's rules and the values are looked at. */
#pragma once

#include "resolver/site/body.h"

enum spot_kind {
	SPOT_ENTRY,
	SPOT_RETURN,
	SPOT_EXIT, /* an instruction that returns, in place of a return probe */
	SPOT_LINE,
	SPOT_INSTRUCTION,
};

/* Why a probe on a spot could fire although its line has not run. */
enum flaw {
	FLAW_NONE,
	FLAW_MERGED,	  /* its code is also that of equal statements elsewhere */
	FLAW_AT_LABEL,	  /* it has no code, and other paths join at its address */
	FLAW_SPECULATIVE, /* it is passed before the test that decides whether it runs */
	FLAW_UNPROVEN,	  /* a mere instruction of the line, which is not known to be guarded */
	/* A probe with one of these says nothing at all of its line. */
	FLAW_DISPLACED, /* such an instruction, among other statements */
	FLAW_DEAD,	/* no path of its line leads to it */
};

struct spot {
	enum spot_kind kind;
	struct moment at;
	/* If not 0: an instruction that runs only on the way to `at`, and takes the probe. */
	uint64_t stand_in;
	struct copy *copy;
	uint32_t line;
	uint32_t column;
	enum flaw flaw;
	u32_vec merged_lines; /* of FLAW_MERGED: those that lead to it, as far as they are known */
	bool is_unsure;	      /* it may be another copy's, so its variables are not known */
	bool is_unmarked;     /* an instruction of a line that has no statement of its own */
	bool may_repeat;      /* one pass over its line may have fired another site already */
};
typedef VEC(struct spot) spot_vec;

/* These append, in the body's arena. */
void entry_spots(struct body *body, struct copy *copy, spot_vec *spots);
/* For a line of the copy's own file. Its first line stands for its entry. */
void line_spots(struct body *body, struct copy *whole, uint32_t line, spot_vec *spots);
/* The moment itself; or the end of an unoptimised prologue or of a stack check that it is in. */
struct moment after_prologue(struct body *body, struct moment at);
/* The lines for which that gives something, in order. */
u32_vec lines_with_spots(struct body *body, struct copy *whole);

static inline bool has_flawless_spot(const spot_vec *spots)
{
	vec_each(spot, spots) {
		if (spot->flaw == FLAW_NONE)
			return true;
	}
	return false;
}
