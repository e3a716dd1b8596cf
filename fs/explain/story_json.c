/* A call as JSON: its gaps and the calls inside it first, since they have ended before it. */
#include "fs/explain/errnos.h"
#include "fs/explain/story_output.h"

static void add_number(struct text *text, const struct field *field, uint64_t number)
{
	if (field->cast.kind == CAST_SIGNED)
		add_signed(text, (int64_t)number);
	else
		add_unsigned(text, number);
}

/* The name of a field is an identifier. */
static void add_values(struct text *text, const story_value_vec *values)
{
	text_add_bytes(text, "{", 1);
	vec_each(value, values) {
		const char *printed = value->printed;
		size_t length = printed ? strlen(printed) : 0;
		bool is_quoted = length >= 2 && *printed == '"' && printed[length - 1] == '"';

		text_add(text, value == values->items ? "\"" : ",\"");
		text_add(text, value->field->name);
		text_add_bytes(text, "\":", 2);
		if (printed)
			add_json_bytes(text, printed + is_quoted, length - (is_quoted ? 2 : 0));
		else
			add_number(text, value->field, value->number);
	}
	text_add_bytes(text, "}", 1);
}

static void add_lines_of_part(struct text *text, const struct story *part);

/* Each begins with a comma. */
static void add_scene(struct text *text, const struct story *story, const struct scene *scene)
{
	struct cue *cue = scene->cue;
	size_t start = text->length;

	if (scene->kind == SCENE_CALL &&
	    story_is_part(scene->story, &story->episodes.items[scene->episode]))
		add_lines_of_part(text, scene->story);
	if (scene->kind != SCENE_LINE || !scene->place.line)
		return;
	if (cue && cue->as_json) {
		text_add(text, cue->as_json);
	} else {
		text_add(text, ",{");
		add_json_position(text, &scene->position);
		text_add(text, ",\"values\":");
		if (cue)
			cue->as_json = arena_strdup(&story->chart->body.arena, text->bytes + start);
	}
	add_values(text, &scene->values);
	if (scene->way)
		text_add(text, scene->way == ANSWER_YES ? ",\"test\":true" : ",\"test\":false");
	if (scene > story->scenes.items && scene[-1].kind == SCENE_GAP)
		text_add(text, ",\"follows_gap\":true");
	text_add_bytes(text, "}", 1);
}

static void add_lines_of_part(struct text *text, const struct story *part)
{
	vec_each(scene, &part->scenes)
		add_scene(text, part, scene);
}

static void add_origin(struct text *output, const struct story *story,
		       const struct episode *episode)
{
	const struct origin *origin = &story_of_origin(story)->origin;
	AUTO_ARENA struct arena arena = {0};
	const char *separator = "";

	text_add(output, ",\"origin\":[");
	if (episode->has_origin && origin->kind != ORIGIN_UNKNOWN) {
		vec_each(place, &origin->places) {
			if (!place->place.line)
				continue;
			text_add(output, separator);
			text_add(output, "{");
			add_json_position(output, place->positions.items);
			add_json_member(output, "callee",
					origin->kind == ORIGIN_CALLEE ? origin->callee : NULL);
			text_add(output, "}");
			separator = ",";
		}
	}
	text_add(output, "]");
	if (episode->has_origin)
		add_json_member(output, "origin_note",
				story_remark(story_of_origin(story), &arena));
}

static void add_result(struct text *output, const struct story *story,
		       const struct episode *episode)
{
	const struct arch *arch = story->facts->followed->target->image->arch;

	text_add(output, ",\"result\":");
	if (!episode->has_result)
		text_add(output, "null");
	else if (story->error)
		add_signed(output, (int64_t)story->result);
	else
		add_number(output, &story->chart->script->result.field, story->result);
	if (episode->has_result && story->error)
		add_json_member(output, "error", errno_name(arch, story->error));
}

static void add_call(struct story_printer *printer, const struct story *story,
		     const struct episode *episode)
{
	struct text *output = &printer->room->output;
	const struct call_facts *facts = story->facts;
	bool is_inlined = episode != story->episodes.items;
	size_t first = printer->line_starts.items[episode->first_scene];
	size_t end = printer->line_starts.items[episode->end_scene];

	text_add(output, "{\"kind\":\"call\",\"task\":");
	add_json_string(output, *facts->task ? facts->task : NULL);
	text_add(output, ",\"pid\":");
	add_json_id(output, facts->pid);
	add_json_member(output, "function", episode->function);
	text_add(output, is_inlined ? ",\"inlined\":true" : ",\"inlined\":false");
	text_add(output, story->has_gap ? ",\"complete\":false" : ",\"complete\":true");
	if (!is_inlined && facts->has_time && story->has_entry && facts->end >= facts->start) {
		text_add(output, ",\"nanoseconds\":");
		add_unsigned(output, facts->start);
		text_add(output, ",\"duration\":");
		add_unsigned(output, facts->end - facts->start);
	}
	text_add(output, ",\"arguments\":");
	add_values(output, &episode->arguments);
	add_result(output, story, episode);
	add_origin(output, story, episode);
	text_add(output, ",\"lines\":[");
	if (end > first)
		text_add_bytes(output, printer->lines.bytes + first + 1, end - first - 1);
	text_add(output, "]}\n");
}

static void add_calls(struct story_printer *printer, const struct story *story, bool has_own)
{
	const struct episode *episodes = story->episodes.items;
	u32_vec open = {0};

	text_truncate(&printer->lines, 0);
	printer->line_starts.count = 0;
	vec_each(scene, &story->scenes) {
		vec_push(NULL, &printer->line_starts, printer->lines.length);
		add_scene(&printer->lines, story, scene);
	}
	vec_push(NULL, &printer->line_starts, printer->lines.length);
	for (uint32_t next = !has_own; next <= story->episodes.count; next++) {
		while (open.count && (next == story->episodes.count ||
				      episodes[*vec_last(&open)].depth >= episodes[next].depth)) {
			const struct episode *episode = &episodes[open.items[--open.count]];

			/* One that a gap has cut off has not been seen to end. */
			if (story->has_ended || episode->end_scene < story->scenes.count)
				add_call(printer, story, episode);
		}
		vec_push(NULL, &open, next);
	}
	free(open.items);
}

static void add_story(struct story_printer *printer, const struct story *story, bool has_own)
{
	vec_each(scene, &story->scenes) {
		const struct episode *episode = &story->episodes.items[scene->episode];

		if (scene->kind == SCENE_CALL)
			add_story(printer, scene->story, !story_is_part(scene->story, episode));
		if (scene->kind != SCENE_GAP)
			continue;
		AUTO_FREE char *reason = xprintf("in %s: %s", episode->function, scene->reason);

		room_add_gap(printer->room, story->facts->pid, reason);
	}
	if (story_is_wanted(story))
		add_calls(printer, story, has_own && story->has_ended);
}

void story_print_json(struct story_printer *printer, const struct story *story)
{
	add_story(printer, story, true);
}
