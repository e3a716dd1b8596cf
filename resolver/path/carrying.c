#include "resolver/path/carrying.h"

#include "resolver/path/assignments.h"

enum {
	MOST_CARRIED = 64 /* variables of one call */
};

struct carried {
	const struct recipe *recipe;
	uint64_t number;
	/* The lines that may have run since it was known, as far as they are above the present one.
	 */
	uint32_t first_line, last_line;
};

struct luggage {
	struct carried items[MOST_CARRIED];
	size_t count;
	size_t next;   /* the likeliest to be looked for, as lines list their variables alike */
	uint32_t line; /* of the scene before */
};

static struct carried *find_carried(struct luggage *state, const struct recipe *recipe)
{
	for (size_t tried = 0; tried < state->count; tried++) {
		if (state->next >= state->count)
			state->next = 0;
		struct carried *carried = &state->items[state->next++];

		if (debug_ref_equal(carried->recipe->variable, recipe->variable))
			return carried;
	}
	return NULL;
}

static bool may_have_changed(struct chart *chart, struct cue *cue, size_t index,
			     const struct carried *carried)
{
	if (!cue->assignments)
		cue->assignments =
			arena_alloc(&chart->body.arena, cue->recipes.count, sizeof(void *));
	if (!cue->assignments[index])
		cue->assignments[index] =
			assignments_of(chart, cue->place.copy, &cue->recipes.items[index]);
	return assignments_are_within(cue->assignments[index], carried->first_line,
				      carried->last_line);
}

/* Lines without marks may have run on the way, and after a jump back any of them. */
static void advance(struct luggage *state, uint32_t line)
{
	for (size_t i = 0; i < state->count; i++) {
		struct carried *carried = &state->items[i];

		carried->last_line =
			MAX(carried->last_line, line > state->line ? line - 1 : UINT32_MAX);
		carried->first_line = line > state->line ? carried->first_line : 0;
	}
	state->line = line;
}

/* The scene's values have room for all its recipes, and are in their order. */
static void carry_into(struct chart *chart, struct luggage *state, struct scene *scene)
{
	story_value_vec *values = &scene->values;
	size_t next = 0;

	advance(state, scene->place.line);
	for (size_t i = 0; i < scene->cue->recipes.count; i++) {
		const struct recipe *recipe = &scene->cue->recipes.items[i];
		bool is_known = next < values->count && values->items[next].recipe == recipe;
		struct carried *carried = recipe->is_whole ? find_carried(state, recipe) : NULL;

		if (!is_known && carried && !recipe->is_new &&
		    !may_have_changed(chart, scene->cue, i, carried)) {
			memmove(values->items + next + 1, values->items + next,
				(values->count++ - next) * sizeof(*values->items));
			values->items[next++] =
				(struct story_value){&recipe->field, NULL, carried->number, recipe};
		}
		if (!is_known || values->items[next++].printed || !recipe->is_whole)
			continue;
		if (!carried && state->count < MOST_CARRIED)
			carried = &state->items[state->count++];
		if (carried)
			*carried = (struct carried){recipe, values->items[next - 1].number,
						    scene->place.line, 0};
	}
}

void story_carry_values(struct story *story)
{
	struct luggage state;

	for (uint32_t number = 0; number < story->episodes.count; number++) {
		const struct episode *episode = &story->episodes.items[number];

		state.count = state.next = state.line = 0;
		for (uint32_t i = episode->first_scene; i < episode->end_scene; i++) {
			struct scene *scene = &story->scenes.items[i];

			if (scene->kind == SCENE_GAP)
				state.count = 0;
			else if (scene->episode == number && scene->cue)
				carry_into(story->chart, &state, scene);
		}
	}
}
