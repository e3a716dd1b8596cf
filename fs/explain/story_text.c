/* A call as a listing: its lines as they ran, with those of its callees set in. */
#include "fs/explain/story_output.h"

enum {
	DEEPEST_INDENT = 24,
	POSITION_WIDTH = 22,
	SOURCE_WIDTH = 52,
	REMEMBERED = 128,
};

struct page {
	struct reading_room *room;
	const struct story *story;
	const struct target *target;
	size_t depth;
	/* A value is shown where it is new. These are the last ones, by a hash of their names. */
	struct {
		uint32_t key;
		uint64_t number;
	} shown[REMEMBERED];
};

static void indent(const struct page *page, size_t depth)
{
	text_repeat(&page->room->output, ' ', 2 * MIN(page->depth + depth, DEEPEST_INDENT));
}

static bool is_news(struct page *page, uint32_t episode, const struct story_value *value)
{
	uint32_t hash = value->recipe ? value->recipe->name_hash : name_hash(value->field->name);
	uint32_t key = hash + episode;
	bool is_same = page->shown[key % REMEMBERED].key == key &&
		       page->shown[key % REMEMBERED].number == value->number;

	page->shown[key % REMEMBERED].key = key;
	page->shown[key % REMEMBERED].number = value->number;
	return !is_same || value->printed;
}

static void add_value(const struct page *page, const char *before, const struct story_value *value)
{
	struct text *output = &page->room->output;

	text_add(output, before);
	add_harmless(output, value->field->name);
	text_add_bytes(output, "=", 1);
	add_story_value(page->room, page->target, value);
}

static void add_duration(struct text *output, const struct story *story)
{
	uint64_t nanoseconds = story->facts->end - story->facts->start;

	if (!story->facts->has_time || !story->has_entry || !story->has_ended ||
	    story->facts->end < story->facts->start)
		return;
	text_add(output, "   ");
	add_unsigned(output, nanoseconds / 1000);
	text_add(output, " us");
}

static void add_heading(struct page *page, uint32_t number)
{
	const struct story *story = page->story;
	const struct episode *episode = &story->episodes.items[number];
	struct text *output = &page->room->output;

	indent(page, 2 * (size_t)episode->depth);
	if (!page->depth && !number && story->facts->pid >= 0) {
		add_harmless(output, story->facts->task);
		text_add(output, "-");
		add_signed(output, story->facts->pid);
		text_add(output, "  ");
	}
	add_harmless(output, episode->function);
	text_add(output, "(");
	vec_each(value, &episode->arguments) {
		is_news(page, number, value);
		add_value(page, value == episode->arguments.items ? "" : ", ", value);
	}
	text_add(output, episode->has_result ? ") = " : ")");
	if (episode->has_result && story->error)
		add_error(output, page->target, story->error);
	else if (episode->has_result)
		add_story_value(page->room, page->target,
				&(struct story_value){&story->chart->script->result.field,
						      .number = story->result});
	if (number)
		text_add(output, "   inlined");
	else
		add_duration(output, story);
	text_add(output, "\n");
}

static void pad(struct text *text, size_t start, size_t width)
{
	text_repeat(text, ' ', text->length - start < width ? width - (text->length - start) : 0);
}

/* "FILE:LINE   SOURCE". */
static void add_quotation(const struct page *page, const struct position *position)
{
	struct text *output = &page->room->output;
	const char *source = room_source_line(page->room, page->target, position);
	size_t start = output->length;

	add_harmless(output, position->file ?: "?");
	text_add(output, ":");
	add_unsigned(output, position->line);
	if (!source)
		return;
	pad(output, start, POSITION_WIDTH);
	text_add(output, "  ");
	add_harmless(output, source);
}

static size_t add_remembered_quotation(const struct page *page, const struct scene *scene)
{
	struct text *output = &page->room->output;
	size_t start = output->length;

	if (scene->cue && scene->cue->as_text) {
		text_add(output, scene->cue->as_text);
	} else {
		add_quotation(page, &scene->position);
		if (scene->cue)
			scene->cue->as_text = arena_strdup(&page->story->chart->body.arena,
							   output->bytes + start);
	}
	return start;
}

static void add_line(struct page *page, const struct scene *scene)
{
	const struct story *story = page->story;
	struct text *output = &page->room->output;
	bool is_arisen = scene->is_origin && story->origin.kind != ORIGIN_INNER;

	/* A function's braces stand in the first column. */
	if (!scene->place.line ||
	    (scene->cue && (scene->cue->is_entry || scene->cue->spot.column == 1) &&
	     !scene->is_origin))
		return;
	indent(page, 2 * (size_t)story->episodes.items[scene->episode].depth + 1);
	size_t start = add_remembered_quotation(page, scene);
	size_t end = output->length;

	pad(output, start,
	    POSITION_WIDTH + (end - start > POSITION_WIDTH + 2 ? 2 + SOURCE_WIDTH : 0));
	size_t padded = output->length;

	if (scene->way)
		text_add(output, scene->way == ANSWER_YES ? "  yes" : "  no");
	if (is_arisen) {
		text_add(output, "   <- ");
		size_t sign = output->length;

		add_error(output, page->target, story->error);
		memmove(output->bytes + sign, output->bytes + sign + 1, output->length - sign);
		output->length--;
		text_add(output,
			 story->origin.places.count > 1 || story->origin.kind == ORIGIN_UNKNOWN
				 ? "?"
				 : "");
	}
	vec_each(value, &scene->values) {
		if (is_news(page, scene->episode, value) || is_arisen)
			add_value(page, "  ", value);
	}
	if (output->length == padded)
		text_truncate(output, end);
	text_add_bytes(output, "\n", 1);
}

static void add_remark(const struct page *page, size_t depth, const char *lead, const char *words)
{
	indent(page, depth);
	text_add(&page->room->output, lead);
	add_harmless(&page->room->output, words);
	text_add(&page->room->output, "\n");
}

static void add_story(struct page *page, bool has_heading)
{
	const struct story *story = page->story;
	AUTO_ARENA struct arena arena = {0};
	const char *remark = story_remark(story, &arena);

	if (has_heading)
		add_heading(page, 0);
	vec_each(scene, &story->scenes) {
		const struct episode *episode = &story->episodes.items[scene->episode];
		size_t depth = 2 * (size_t)episode->depth;

		if (scene->kind == SCENE_LINE)
			add_line(page, scene);
		else if (scene->kind == SCENE_INLINED)
			add_heading(page, scene->episode);
		else if (scene->kind == SCENE_GAP)
			add_remark(page, depth + 1, "... gap: ", scene->reason);
		else if (story_is_part(scene->story, episode))
			add_story(&(struct page){page->room, scene->story, page->target,
						 .depth = page->depth + depth},
				  false);
		else
			story_print_text(page->room, scene->story, page->depth + depth + 2);
	}
	if (remark)
		add_remark(page, 1, "(the error: ", arena_printf(&arena, "%s)", remark));
}

void story_print_text(struct reading_room *room, const struct story *story, size_t depth)
{
	if (story_is_wanted(story)) {
		add_story(
			&(struct page){room, story, story->facts->followed->target, .depth = depth},
			true);
		return;
	}
	vec_each(scene, &story->scenes) {
		if (scene->kind == SCENE_CALL)
			story_print_text(room, scene->story, depth);
	}
}
