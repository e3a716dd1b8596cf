#include "resolver/path/hearing.h"

#include "resolver/base/str.h"
#include "resolver/debuginfo/types.h"
#include "resolver/site/marks.h"

enum {
	NEARBY_SCENES = 256,
	LONGEST_TEXT = 3000, /* of a function, in lines */
};

struct copy_line place_of_step(struct replayer *replayer, uint32_t step)
{
	return copy_line_at(&replayer->chart->body,
			    chart_address(replayer->chart, stride_at(replayer, step)->node));
}

const struct outline_line *statement_at(const struct hearing *hearing, uint32_t line)
{
	const struct outline_line *statement = line ? outline_find(hearing->outline, line) : NULL;

	/* A routine's last line is its closing brace, even where that has no mark. */
	bool is_brace =
		statement && statement->line != line && !hearing->copy->parent &&
		line >= copy_marks(&hearing->replayer->chart->body, hearing->copy)->last_line;

	return statement && statement->depth > 1 && !is_brace ? statement : NULL;
}

/* What is deeper and further down may be the body of an `if` between, which has no mark. */
bool statement_has_body(const struct outline *outline, const struct outline_line *statement)
{
	return statement < vec_last(&outline->lines) &&
	       outline_encloses(statement, statement + 1) &&
	       (statement->is_if || statement[1].line == statement->line + 1);
}

const struct outline_line *statement_after(const struct hearing *hearing,
					   const struct outline_line *statement)
{
	const struct outline_line *after = statement + 1;

	while (after <= vec_last(&hearing->outline->lines) && outline_encloses(statement, after))
		after++;
	return after <= vec_last(&hearing->outline->lines) && after->depth > 1 ? after : NULL;
}

/* ERR_PTR() may own the constant, where spin_unlock() has only lent it its row. */
static uint32_t made_line_in(struct replayer *replayer, uint32_t step, const struct copy *copy)
{
	struct copy_line made = place_of_step(replayer, step);

	if (made.copy != copy && made.copy->parent && !script_shows(replayer->chart, made.copy) &&
	    type_of(made.copy->ref).kind == TYPE_POINTER)
		made = copy_line_of_call(&replayer->chart->body, made);
	return made.copy == copy ? made.line : 0;
}

/* Whether its first word is the name of an inlined function, so that it is no test. */
static bool begins_with_call(const struct hearing *hearing, const struct outline_line *statement)
{
	struct body *body = &hearing->replayer->chart->body;

	for (uint32_t i = 1; i < body->copy_count; i++) {
		const struct copy *copy = body_located_copy(body, i);

		if (copy->parent->whole == hearing->copy && copy->call_line == statement->line &&
		    debug_called_at(copy->ref).column == statement->depth)
			return true;
	}
	return false;
}

/* A `return` that has no mark is not in the outline, so the line above it may be its test. */
static const struct outline_line *head_of_made(const struct hearing *hearing)
{
	const struct outline_line *made = hearing->made;

	if (made && made->line != hearing->made_line && hearing->made_line <= made->line + 4 &&
	    (made->is_if || made == hearing->test ||
	     (!made->acts && !begins_with_call(hearing, made))))
		return made;
	return made ? made->head : NULL;
}

struct hearing hearing_open(struct replayer *replayer, const struct decision *decision,
			    struct copy_line test)
{
	struct hearing hearing = {
		replayer,
		decision,
		decision->step == NO_INDEX ? decision->made : decision->step,
		.copy = test.copy,
		.outline = copy_outline(&replayer->chart->body, test.copy),
		.test_line = test.line,
		.made_line = made_line_in(replayer, decision->made, test.copy),
	};

	hearing.scenes_before = partition_point(replayer->scenes.items, replayer->scenes.count,
						scene, scene->step <= hearing.step);
	hearing.is_inner = place_of_step(replayer, hearing.step).copy != test.copy;
	hearing.test = statement_at(&hearing, test.line);
	hearing.made = statement_at(&hearing, hearing.made_line);
	if (!hearing.made)
		hearing.made_line = 0;
	hearing.head = head_of_made(&hearing);
	return hearing;
}

static bool is_line_of(const struct scene *scene, const struct copy *copy)
{
	return scene->kind == SCENE_LINE && scene->place.copy == copy;
}

const struct scene *hearing_line_before(const struct hearing *hearing, const struct scene *scene)
{
	while (scene > hearing_scene(hearing, 0) && (--scene)->kind != SCENE_GAP) {
		if (is_line_of(scene, hearing->copy) && scene->cue->is_entry)
			break;
		if (is_line_of(scene, hearing->copy) && statement_at(hearing, scene->place.line))
			return scene;
	}
	return NULL;
}

uint32_t hearing_line_from(const struct hearing *hearing, const struct scene *scene,
			   const struct copy *copy)
{
	for (; scene < hearing_scene(hearing, hearing->replayer->scenes.count); scene++) {
		if (is_line_of(scene, copy))
			return scene->cue->is_entry ? 0 : scene->place.line;
	}
	return 0;
}

const struct scene *hearing_passed(const struct hearing *hearing,
				   const struct outline_line *statement)
{
	size_t end = MIN(hearing->replayer->scenes.count, hearing->scenes_before + NEARBY_SCENES);
	const struct scene *found = NULL;

	for (size_t i = hearing->scenes_before - MIN(hearing->scenes_before, NEARBY_SCENES);
	     statement && i < end && !(found && i >= hearing->scenes_before); i++) {
		const struct scene *scene = hearing_scene(hearing, i);

		if (is_line_of(scene, hearing->copy) && scene->place.line == statement->line)
			found = scene;
	}
	return found;
}

static bool has_mark(struct body *body, uint64_t address, struct copy_line place)
{
	const row_vec *rows = body_rows(body);

	for (size_t i = body_row_from(body, (struct moment){address, 0});
	     i < rows->count && rows->items[i].at.address == address; i++) {
		const struct row *row = &rows->items[i];

		if (row->is_statement && row->line == place.line && row->file == place.copy->file)
			return true;
	}
	return false;
}

bool hearing_came_to_test(const struct hearing *hearing, const struct scene *last)
{
	struct chart *chart = hearing->replayer->chart;
	const struct outline_line *begun = statement_at(hearing, last->place.line);
	const struct scene *own = hearing_passed(hearing, hearing->test);
	bool has_branched = false;
	bool has_met_mark = false;

	/* The statements after a test may begin before its branch, but not branch before it. */
	if (own)
		return own >= last || own->forks == last->forks ||
		       outline_encloses(hearing->test, begun);
	if (!hearing->test)
		return false;
	for (uint32_t step = last->step; step <= hearing->step; step++) {
		uint32_t node = stride_at(hearing->replayer, step)->node;

		has_met_mark = has_met_mark ||
			       has_mark(&chart->body, chart_address(chart, node),
					(struct copy_line){hearing->copy, hearing->test->line});
		has_branched |= step < hearing->step && flow_branches(flow_node(chart->flow, node));
	}
	/* Two tests in a row may have been joined into one branch. */
	if (!has_branched && !begun->acts && !begun->declares && begun + 1 == hearing->test)
		return false;
	return (has_met_mark || has_branched || begun->acts) &&
	       outline_succession(hearing->outline, begun, hearing->test) == SUCCEEDS;
}

static bool names(const char *text, const char *word)
{
	if (*text == '*' ? !is_word_char(text[1]) : *text == '/')
		return false;
	for (const char *at = text; (at = strstr(at, word)); at++) {
		bool is_compared = at > text + 3 && (str_starts_with(at - 4, "== ") ||
						     str_starts_with(at - 4, "!= "));

		if (at > text && at[-1] == '-' && !is_word_char(at[strlen(word)]) && !is_compared)
			return true;
	}
	return false;
}

/* Counts the lines that name the error, from one line to where its braces close. -1 without source.
 */
static int count_namings(const struct hearing *hearing, uint32_t first, uint32_t *last_found)
{
	struct chart *chart = hearing->replayer->chart;
	const struct source_access *source = &chart->script->source;
	const char *error =
		source->error_name(source->context, (uint32_t)-hearing->decision->constant);
	bool has_opened = false;
	int depth = 0;
	int count = 0;

	if (!error || !script_text(chart, (struct copy_line){hearing->copy, first}))
		return -1;
	for (uint32_t line = first; line < first + LONGEST_TEXT && (depth > 0 || !has_opened);
	     line++) {
		const char *text =
			script_text(chart, (struct copy_line){hearing->copy, line}) ?: "";

		if (names(text, error)) {
			*last_found = line;
			count++;
		}
		for (; *text; text++) {
			depth += (*text == '{') - (*text == '}');
			has_opened |= *text == '{';
		}
	}
	return count;
}

enum naming_verdict source_names_error(const struct hearing *hearing)
{
	uint32_t line;
	int count = count_namings(hearing, hearing->copy->line, &line);

	return count < 0 ? SOURCE_IS_ABSENT : count ? SOURCE_NAMES_IT : SOURCE_LACKS_IT;
}

enum naming_verdict decision_is_written(struct replayer *replayer, const struct decision *decision)
{
	const struct source_access *source = &replayer->chart->script->source;
	const char *error = source->error_name(source->context, (uint32_t)-decision->constant);
	struct copy_line made = place_of_step(replayer, decision->made);
	struct copy_line test =
		decision->step == NO_INDEX ? made : place_of_step(replayer, decision->step);
	struct copy_line places[] = {made, test, {test.copy, test.line + 1}};

	if (!error || !script_text(replayer->chart, made))
		return SOURCE_IS_ABSENT;
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		for (struct copy_line place = places[i]; place.copy;
		     place = copy_line_of_call(&replayer->chart->body, place)) {
			if (names(script_text(replayer->chart, place) ?: "", error))
				return SOURCE_NAMES_IT;
		}
	}
	return SOURCE_LACKS_IT;
}

uint32_t source_case_of_error(const struct hearing *hearing)
{
	uint32_t first = hearing->test->line;
	const char *text =
		script_text(hearing->replayer->chart, (struct copy_line){hearing->copy, first});
	uint32_t line = 0;

	return text && str_starts_with(text, "switch") && count_namings(hearing, first, &line) == 1
		       ? line
		       : 0;
}
