/*
 * A term is one value that a call has handled. It remembers the step that made it and the terms
 * that it was made of, so an error can be followed back to where it arose. Any of its bits may be
 * unknown. What a later probe shows of it is handed on to the terms that it was made of, so a value
 * also becomes known at the lines before that probe.
 */
#pragma once

#include "arch/deeds.h"
#include "resolver/base/vec.h"

enum term_kind {
	TERM_LOST, /* nothing is known of where it came from */
	TERM_CONSTANT,
	TERM_ARGUMENT, /* what `cell` held at the entry */
	TERM_RESULT,   /* of the call at its step */
	TERM_FAULT,    /* 0, or what the fixup of the access at its step has put there */
	TERM_LENT,     /* in a slot whose address the call at its step was given; it had `left` */
	TERM_DEED,   /* of a load from a slot that others can reach, `left` is the last that it was
			given */
	TERM_CHOICE, /* `right` if `facts` meets `condition`, else `left` */
};

/* A term's number. No term has this one. */
#define NO_TERM 0

struct term {
	uint64_t bits;
	uint64_t known; /* which of those are */
	uint32_t left, right, facts;
	uint32_t step;
	struct condition condition;
	uint8_t kind; /* enum term_kind */
	uint8_t deed; /* enum deed_kind */
	uint8_t width;
	uint8_t extension; /* enum extension */
	uint8_t cell;
	bool is_fixed; /* it is made of constants alone */
};

/* What a term knew before something was learnt. */
struct term_record {
	size_t number;
	uint64_t bits, known;
};

struct terms {
	VEC(struct term) all;		 /* on the heap */
	VEC(struct term_record) journal; /* likewise */
	bool keeps_journal;
	bool is_contradicted; /* something was learnt that cannot be */
};

enum answer_kind {
	ANSWER_UNKNOWN,
	ANSWER_NO,
	ANSWER_YES,
};

/* Forgets all terms, and keeps the memory. */
void terms_reset(struct terms *terms);
/* Undoes all that the journal has, and forgets the terms from a number on. */
void terms_take_back(struct terms *terms, size_t count);
/* Works out what it can of the term's bits. */
uint32_t terms_add(struct terms *terms, struct term term);
void terms_learn(struct terms *terms, uint32_t number, uint64_t bits, uint64_t mask);
enum answer_kind terms_judge(const struct terms *terms, uint32_t facts, struct condition condition);
void terms_learn_answer(struct terms *terms, uint32_t facts, struct condition condition,
			bool holds);
/* Hands all that has been learnt on to the terms that were made before it was. */
void terms_settle(struct terms *terms);

static inline const struct term *term_at(const struct terms *terms, uint32_t number)
{
	return &terms->all.items[number];
}

static inline uint64_t width_mask(unsigned width)
{
	return UINT64_MAX >> (64 - width);
}

static inline bool term_is_known(const struct term *term, unsigned width)
{
	return !(~term->known & width_mask(width));
}

/* Whether what is known of it agrees with that number. */
static inline bool term_may_be(const struct term *term, uint64_t number, unsigned width)
{
	return !((term->bits ^ number) & term->known & width_mask(width));
}
