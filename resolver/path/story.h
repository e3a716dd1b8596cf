/* What was recorded of one call, and the story that is made of it. Both are plain values. */
#pragma once

#include "resolver/path/script.h"
#include "resolver/path/terms.h"

/* One event of a waypoint. */
struct hit {
	uint32_t waypoint;
	uint32_t first_reading; /* one for each of its gauges, as far as it has any */
	uint8_t reading_count;
};

struct sighted_value {
	const struct field *field;
	const char *printed;
	uint64_t number;
	bool is_number;
};

/* The event of a line, which was recorded beside the path. */
struct sighting {
	struct cue *cue;
	uint32_t leg; /* how many hits came before it, less one */
	VEC(struct sighted_value) values;
};

/* A call that began and ended within another. */
struct inner_call {
	const struct story *story;
	uint32_t leg;
	uint64_t
		return_address; /* as linked, if that is known and in the outer one's image; or 0 */
};

struct recording {
	struct chart *chart;
	VEC(struct hit) hits; /* the first is no entry if that was missed */
	u64_vec readings;
	VEC(struct sighting) sightings;
	VEC(struct inner_call) inner_calls;
	const char *ending; /* why the call's end is missing; NULL if it is not */
};

struct story_value {
	const struct field *field;
	const char *printed;	     /* NULL for a number */
	uint64_t number;	     /* extended as its type says */
	const struct recipe *recipe; /* NULL for a value that is not a variable of the line */
};

typedef VEC(struct story_value) story_value_vec;

enum scene_kind {
	SCENE_LINE,
	SCENE_INLINED, /* the beginning of an inlined call */
	SCENE_CALL,    /* a call with a story of its own */
	SCENE_GAP,
};

struct scene {
	enum scene_kind kind;
	uint32_t episode; /* that it is in; or that begins with it */
	uint32_t step;
	uint32_t forks; /* how many times the call has had a choice of ways before it */

	struct copy_line place; /* these are of a line */
	struct position position;
	struct cue *cue; /* NULL for a line that is only known as the origin */
	story_value_vec values;
	enum answer_kind way; /* that its test went, if it is an `if` */
	bool is_origin;

	const struct story *story; /* of a call */
	uint32_t leg;		   /* that it was made in */
	bool is_matched;	   /* by an instruction of this routine, not by one further down */
	const char *reason;	   /* for a gap */
};

enum origin_kind {
	ORIGIN_NONE,	/* the call has not failed */
	ORIGIN_UNKNOWN, /* `reason` */
	ORIGIN_TEST,
	ORIGIN_STATEMENT,
	ORIGIN_CALLEE,	 /* the statement that called `callee`, or a pointer, which was not followed
			  */
	ORIGIN_INNER,	 /* see the story `inner`, whose call the one place is */
	ORIGIN_ARGUMENT, /* it was passed in, in `cell` */
};

struct origin_place {
	position_vec positions; /* from the inside out; empty without lines */
	struct copy_line place;
	uint64_t address;
	uint32_t step;
	uint32_t leg;
};

struct origin {
	enum origin_kind kind;
	VEC(struct origin_place) places; /* several are candidates */
	const char *reason;
	const char *callee;
	const struct story *inner;
	uint8_t cell;
};

/* The routine's own call, or one that was inlined into it. */
struct episode {
	const char *function;
	struct copy *copy;
	uint32_t outer; /* NO_INDEX for the routine's */
	uint32_t depth;
	uint32_t first_scene, end_scene; /* those of the episodes inside it are among them */
	story_value_vec arguments;
	bool has_result;
	bool has_origin; /* that of the story */
};

struct story {
	struct chart *chart;
	VEC(struct scene) scenes;
	VEC(struct episode) episodes;
	uint32_t forks;
	bool has_entry, has_ended, has_gap;
	uint64_t stack_at_entry;
	uint64_t result;		/* extended as its type says; an error is negative */
	uint32_t error;			/* the errno that it stands for, or 0 */
	struct origin origin;		/* of that */
	const struct call_facts *facts; /* for whoever prints it */
};

/* Working memory, which is kept from call to call. */
struct replayer;

struct replayer *replayer_create(void);
void replayer_destroy(struct replayer *replayer);
/* The chart must have its script. */
struct story *story_of(struct replayer *replayer, const struct recording *recording,
		       struct arena *arena);

/* The story in which the error of another arose, at any depth. */
static inline const struct story *story_of_origin(const struct story *story)
{
	while (story->origin.kind == ORIGIN_INNER)
		story = story->origin.inner;
	return story;
}
