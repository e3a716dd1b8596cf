/*
 * A branch of the machine does not say whether the condition of the source held, since compilers
 * turn conditions round. The next statement does. A `goto` or a `return` often leaves no line, so
 * an `if` without a body is one with a jump. Whatever that leaves open is not answered.
 */
#include "resolver/path/branching.h"

static enum answer_kind way_with_body(struct chart *chart, struct copy *copy,
				      const struct outline_line *own,
				      const struct outline_line *came)
{
	const struct outline *outline = copy_outline(&chart->body, copy);
	const struct outline_line *first = own + 1;
	const struct outline_line *after = first;

	/* A body that begins further down may be that of an `else`. */
	if (first->line > own->line + 2)
		return ANSWER_UNKNOWN;
	if (came == first)
		return ANSWER_YES;
	while (after < vec_last(&outline->lines) && outline_encloses(own, after))
		after++;
	bool goes_on = came > first && came <= after && came->depth > 1 && !came->follows_label;

	return goes_on && script_always_shows(chart, copy, first->line) ? ANSWER_NO
									: ANSWER_UNKNOWN;
}

static struct known_way way_of(struct chart *chart, struct copy_line test, uint32_t next)
{
	const struct outline *outline = copy_outline(&chart->body, test.copy);
	const struct outline_line *own = outline_find(outline, test.line);
	const struct outline_line *came = next ? outline_find(outline, next) : NULL;
	struct known_way known = {.next_line = next};

	if (came && came != own && came->line != next)
		came = NULL;
	if (!own || own->line != test.line || !own->is_if || own == vec_last(&outline->lines) ||
	    came == own)
		return known;
	const struct outline_line *first = own + 1;

	if (outline_encloses(own, first) && !first->is_inset) {
		known.way = came ? way_with_body(chart, test.copy, own, came) : ANSWER_UNKNOWN;
	} else if (!first->follows_label && first->depth >= own->depth && !own->is_inset) {
		known.is_by_absence = came != first;
		if (came == first)
			known.way = ANSWER_NO;
		else if (script_always_shows(chart, test.copy, first->line) &&
			 (!came || came < own || came->follows_label || came->depth < own->depth))
			known.way = ANSWER_YES;
	}
	return known;
}

struct known_way cue_way(struct chart *chart, struct cue *cue, uint32_t next_line)
{
	vec_each(known, &cue->ways) {
		if (known->next_line == next_line)
			return *known;
	}
	vec_push(&chart->body.arena, &cue->ways, way_of(chart, cue->place, next_line));
	return *vec_last(&cue->ways);
}

/* What follows in one episode. */
struct sequel {
	uint32_t line; /* 0 if it ends */
	uint32_t forks;
	bool is_gap;
};

void story_mark_ways(struct story *story)
{
	AUTO_FREE struct sequel *sequels = xcalloc(story->episodes.count, sizeof(*sequels));
	uint32_t forks = story->forks;

	for (struct scene *scene = story->scenes.items + story->scenes.count;
	     scene-- > story->scenes.items;) {
		struct sequel *next = &sequels[scene->episode];

		for (size_t i = 0; scene->kind == SCENE_GAP && i < story->episodes.count; i++)
			sequels[i].is_gap = true;
		if (scene->kind != SCENE_LINE || !scene->cue)
			continue;
		if (!scene->cue->is_entry && !next->is_gap) {
			struct known_way known = cue_way(story->chart, scene->cue, next->line);

			/* Marks may come before the branch that they depend on, or be lost with it.
			 */
			if ((next->line ? next->forks : forks) > scene->forks ||
			    (known.way == ANSWER_YES && !known.is_by_absence))
				scene->way = known.way;
		}
		*next = (struct sequel){scene->place.line, scene->forks, false};
		forks = scene->forks;
	}
}
