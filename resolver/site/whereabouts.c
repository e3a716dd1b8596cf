#include "resolver/site/whereabouts.h"

enum {
	MAX_BLOCK_DEPTH = 64
};

static void gather(struct whereabouts *whereabouts, struct die scope, size_t depth,
		   struct arena *arena)
{
	die_each_child(child, scope) {
		uint16_t tag = die_tag(child);
		struct attribute location;

		if (tag == DW_TAG_lexical_block && depth < MAX_BLOCK_DEPTH)
			gather(whereabouts, child, depth + 1, arena);
		else if ((tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) &&
			 die_attribute(child, DW_AT_location, &location) &&
			 !attribute_is_block(&location))
			vec_push(arena, &whereabouts->variables, location_stays(&location, arena));
	}
}

const struct whereabouts *copy_whereabouts(struct body *body, struct copy *copy)
{
	if (!copy->whereabouts) {
		copy->whereabouts = arena_new(&body->arena, struct whereabouts);
		gather(copy->whereabouts, copy->die, 0, &body->arena);
	}
	return copy->whereabouts;
}

const struct stay *stays_find(const stay_vec *stays, struct moment moment)
{
	vec_each(stay, stays) {
		if (stay_holds(stay, moment))
			return stay->expression.size ? stay : NULL;
	}
	return NULL;
}

bool whereabouts_change(const struct whereabouts *whereabouts, struct moment after,
			struct moment until)
{
	vec_each(stays, &whereabouts->variables) {
		vec_each(stay, stays) {
			if (moment_compare(after, stay->start) < 0 &&
			    moment_compare(stay->start, until) <= 0)
				return true;
		}
	}
	return false;
}
