#include "fs/why/finding.h"

#include <inttypes.h>

#include "fs/explain/story_output.h"

/* The last call to fail alike while the instruction that the error has come from was running. */
static const struct story *presumed_source(const struct story *story)
{
	const struct origin *origin = &story->origin;
	const struct story *found = NULL;

	if (origin->kind != ORIGIN_CALLEE)
		return NULL;
	vec_each(scene, &story->scenes) {
		if (scene->kind == SCENE_CALL && scene->story->error == story->error &&
		    scene->story->has_entry && !scene->is_matched &&
		    scene->leg == origin->places.items->leg)
			found = scene->story;
	}
	return found;
}

link_vec finding_chain(const struct story *story, struct arena *arena)
{
	link_vec chain = {0};

	for (bool is_presumed = false; story;) {
		vec_push(arena, &chain, {story, is_presumed});
		is_presumed = story->origin.kind != ORIGIN_INNER;
		story = is_presumed ? presumed_source(story) : story->origin.inner;
	}
	return chain;
}

bool finding_is_origin(const link_vec *chain)
{
	enum origin_kind kind = vec_last(chain)->story->origin.kind;

	return kind == ORIGIN_TEST || kind == ORIGIN_STATEMENT;
}

/* FILE:LINE; or, in an image without lines, SYMBOL+OFFSET. */
static void add_whereabouts(struct text *output, const struct story *story,
			    const struct origin_place *place, size_t depth)
{
	const struct position *position = &place->positions.items[depth];

	if (position->file && position->line) {
		add_harmless(output, position->file);
		text_printf(output, ":%" PRIu32, position->line);
	} else {
		add_origin_offset(output, story, place);
	}
}

static void add_function(struct text *output, const struct story *story, const char *function)
{
	const char *module = story->chart->body.image->module_name;

	add_harmless(output, function);
	if (module) {
		text_add(output, " [");
		add_harmless(output, module);
		text_add(output, "]");
	}
}

static void add_values(struct reading_room *room, const struct story *story,
		       const struct origin_place *place)
{
	const struct scene *found = NULL;

	/* A line that is only known as the origin has those of the line before it. */
	vec_each(scene, &story->scenes) {
		if (scene->kind == SCENE_LINE && scene->cue &&
		    scene->place.copy == place->place.copy &&
		    (scene->step <= place->step ||
		     (scene->is_origin && scene->place.line == place->place.line)) &&
		    !(found && found->is_origin && !scene->is_origin))
			found = scene;
	}
	if (!found || !found->values.count)
		return;
	text_add(&room->output, "    ");
	if (!found->place.line)
		text_add(&room->output, "at the entry: ");
	else if (found->place.line != place->place.line)
		text_printf(&room->output, "at line %" PRIu32 ": ", found->place.line);
	vec_each(value, &found->values) {
		text_add(&room->output, value == found->values.items ? "" : " ");
		add_harmless(&room->output, value->field->name);
		text_add(&room->output, "=");
		add_story_value(room, story->facts->followed->target, value);
	}
	text_add(&room->output, "\n");
}

static void add_origin(struct reading_room *room, const struct story *story,
		       const struct origin_place *place)
{
	const struct target *target = story->facts->followed->target;
	const char *source = room_source_line(room, target, place->positions.items);
	struct text *output = &room->output;

	add_whereabouts(output, story, place, 0);
	text_add(output, ": ");
	add_error(output, target, story->error);
	text_add(output, story->origin.kind == ORIGIN_TEST	  ? " is decided in "
			 : story->origin.kind == ORIGIN_STATEMENT ? " is made in "
								  : " comes through ");
	add_function(output, story, place->positions.items->function);
	text_add(output, story->origin.places.count > 1 ? ", perhaps\n" : "\n");
	if (source) {
		text_add(output, "    ");
		add_harmless(output, source);
		text_add(output, "\n");
	}
	add_values(room, story, place);
}

static void add_callers(struct reading_room *room, const struct story *story, size_t first)
{
	const struct origin_place *place = story->origin.places.items;
	struct text *output = &room->output;

	for (size_t i = first; place && i < place->positions.count; i++) {
		const struct position *position = &place->positions.items[i];

		/* A macro that defines a system call wraps it in several functions, all on its
		 * line. */
		if (i + 1 < place->positions.count && position->line &&
		    position[1].line == position->line && position[1].file == position->file)
			continue;
		text_add(output, "  returned to ");
		add_whereabouts(output, story, place, i);
		if (position->line) {
			text_add(output, "  ");
			add_function(output, story, position->function);
		}
		text_add(output, "\n");
	}
}

void finding_print(struct reading_room *room, const link_vec *chain)
{
	const struct story *deepest = vec_last(chain)->story;
	struct text *output = &room->output;
	AUTO_ARENA struct arena arena = {0};
	const char *remark = origin_remark(&deepest->origin, &arena);

	vec_each(place, &deepest->origin.places)
		add_origin(room, deepest, place);
	if (!deepest->origin.places.count) {
		add_function(output, deepest, deepest->episodes.items->function);
		text_add(output, " returns ");
		add_error(output, deepest->facts->followed->target, deepest->error);
		text_add(output, "\n");
	}
	if (remark) {
		text_add(output,
			 finding_is_origin(chain) ? "    (" : "    (not followed further: ");
		add_harmless(output, remark);
		text_add(output, ")\n");
	}
	for (const struct link *link = vec_last(chain); link >= chain->items; link--) {
		add_callers(room, link->story, link == vec_last(chain));
		if (!link->is_presumed)
			continue;
		text_add(output, "  presumably passed on by ");
		add_harmless(output,
			     link[-1].story->origin.callee ?: "a function behind a pointer");
		text_add(output, ", which could not be followed\n");
	}
}
