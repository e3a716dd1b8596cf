/*
 * A branch of the machine does not say whether the condition of the source held, since compilers
 * turn conditions round. The next statement does. A `goto` or a `return` often leaves no line, so
 * an `if` without a body is one with a jump. Whatever that leaves open is not answered.
 */
#include "resolver/path/branching.h"

static bool is_sure(struct chart *chart, struct copy *copy, const struct outline_line *statement)
{
	return script_always_shows(chart, copy, statement->line);
}

/* `next` is 0 if the function ran no further line. */
static enum answer_kind way_of(struct chart *chart, struct copy_line test, uint32_t next)
{
	const struct outline *outline = copy_outline(&chart->body, test.copy);
	const struct outline_line *own = outline_find(outline, test.line);
	const struct outline_line *end = outline->lines.items + outline->lines.count;

	if (!own || own->line != test.line || !own->is_if || own + 1 == end)
		return ANSWER_UNKNOWN;
	const struct outline_line *came = next ? outline_find(outline, next) : NULL;
	const struct outline_line *first = own + 1;
	bool has_body = outline_encloses(own, first) && !first->is_inset;

	/* A body that begins further down may be that of an `else`. */
	if (came == own || (has_body && first->line > own->line + 2))
		return ANSWER_UNKNOWN;
	if (has_body && came == first)
		return ANSWER_YES;
	if (has_body && !is_sure(chart, test.copy, first))
		return ANSWER_UNKNOWN;
	if (has_body)
		return ANSWER_NO;
	if (first->follows_label || first->depth < own->depth || own->is_inset)
		return ANSWER_UNKNOWN;
	if (came == first)
		return ANSWER_NO;
	return is_sure(chart, test.copy, first) ? ANSWER_YES : ANSWER_UNKNOWN;
}

static enum answer_kind remembered_way(struct chart *chart, struct cue *cue, uint32_t next)
{
	vec_each(known, &cue->ways) {
		if (known->next_line == next)
			return known->way;
	}
	vec_push(&chart->body.arena, &cue->ways, {next, way_of(chart, cue->place, next)});
	return vec_last(&cue->ways)->way;
}

void story_mark_ways(struct story *story)
{
	/* For each episode, the line that follows; NO_INDEX where a gap does. */
	AUTO_FREE uint32_t *next = xcalloc(story->episodes.count, sizeof(*next));

	for (struct scene *scene = story->scenes.items + story->scenes.count; scene-- > story->scenes.items;) {
		if (scene->kind == SCENE_GAP)
			memset(next, 0xff, story->episodes.count * sizeof(*next));
		if (scene->kind != SCENE_LINE)
			continue;
		if (scene->cue && !scene->cue->is_entry && next[scene->episode] != NO_INDEX)
			scene->way = remembered_way(story->chart, scene->cue, next[scene->episode]);
		next[scene->episode] = scene->place.line;
	}
}
