#include "resolver/site/whereabouts.h"

static void gather(struct whereabouts *whereabouts, struct scope *scope, size_t depth,
		   struct arena *arena)
{
	scope_read(scope, arena);
	vec_each(variable, &scope->variables) {
		struct location location = debug_location(variable->ref);

		if (location.kind == LOCATION_LIST)
			vec_push(arena, &whereabouts->variables,
				 location.owner.unit->reader->stays(&location, arena));
	}
	for (size_t i = 0; i < scope->blocks.count && depth < MAX_BLOCK_DEPTH; i++)
		gather(whereabouts, &scope->blocks.items[i], depth + 1, arena);
}

const struct whereabouts *copy_whereabouts(struct body *body, struct copy *copy)
{
	if (!copy->whereabouts) {
		copy->whereabouts = arena_new(&body->arena, struct whereabouts);
		gather(copy->whereabouts, &copy->scope, 0, &body->arena);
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
