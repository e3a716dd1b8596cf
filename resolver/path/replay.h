/* Runs a recorded call again, instruction by instruction. For story.c and origin.c. */
#pragma once

#include "resolver/path/processor.h"
#include "resolver/path/story.h"

enum {
	MAX_STEPS_OF_CALL = 1 << 20
};

/* One instruction that has run. */
struct stride {
	uint32_t node;
	uint32_t leg;
	uint32_t facts;		   /* the term that a branch or a conditional instruction went by */
	const struct story *inner; /* of a call */
	const struct detour *detour; /* of which some blocks ran just before it; or NULL */
	bool follows_gap;	     /* nothing is known of what ran just before it */
};

/* A variable at a scene. Its value may be known only once the call has ended. */
struct reckoning {
	const struct recipe *recipe;
	uint32_t first_term; /* its term; for a formula, where `operands` has one for each register
			      */
};

struct replayer {
	const struct recording *recording;
	struct chart *chart;
	struct arena *arena;
	struct terms terms;
	struct processor processor;
	/* On the heap. */
	VEC(struct stride) strides;
	VEC(struct scene) scenes; /* whose `values` so far count their reckonings */
	VEC(struct reckoning) reckonings;
	VEC(const struct sighting *) sightings; /* for each scene */
	u32_vec operands;
	struct guess *guess; /* see replay.c */

	struct stride next_stride; /* how the next leg begins */
	size_t next_sighting, next_inner_call;
	uint32_t result; /* the term of the result register at the end; or NO_TERM */
	uint32_t forks;
	bool has_gap;
	bool is_doubtful; /* the events contradict each other, so nothing is derived from them */
};

void replay(struct replayer *replayer);

static inline const struct stride *stride_at(const struct replayer *replayer, uint32_t step)
{
	return &replayer->strides.items[step];
}
