/*
 * A compiler that copies a path may load its error far from the statement that set it: in the code
 * that cleans up, or in the caller. The branch before that constant is then innocent. The debug
 * info still says from which line on a variable has the error, and that owes nothing to the rows.
 */
#include "resolver/path/appeal.h"

enum {
	FURTHEST = 64,	    /* scenes from the branch */
	DEEPEST_FACTS = 12, /* terms between a branch and a call's result */
};

static bool has_error(const struct hearing *hearing, const struct scene *scene)
{
	vec_each(value, &scene->values) {
		if (value->recipe && !value->recipe->is_parameter && !value->printed &&
		    (int32_t)value->number == hearing->decision->constant)
			return true;
	}
	return false;
}

static const struct outline_line *statement_of(const struct hearing *hearing,
					       const struct scene *scene)
{
	return scene ? statement_at(hearing, scene->place.line) : NULL;
}

/* Whether the call has come to a label from elsewhere than the statement above it. */
static bool is_jump(const struct hearing *hearing, const struct scene *from, const struct scene *to)
{
	const struct outline_line *left = statement_of(hearing, from);
	const struct outline_line *reached = statement_of(hearing, to);

	return reached->follows_label && reached != left + 1 &&
	       reached != statement_after(hearing, left);
}

/* A statement itself if it is a test, else the test that it is under. */
static const struct scene *test_of(const struct hearing *hearing, const struct scene *scene)
{
	const struct outline_line *statement = statement_of(hearing, scene);

	if (statement->is_if || statement->is_top)
		return scene;
	const struct outline_line *head = statement->head;

	return head && head->is_if ? hearing_passed(hearing, head) ?: scene : scene;
}

/* The named line came when the error was already on its way out. */
static struct appeal appeal_to_earlier(const struct hearing *hearing, const struct scene *named)
{
	const struct scene *later = named;

	while (has_error(hearing, later) && named - later < FURTHEST) {
		const struct scene *earlier = hearing_line_before(hearing, later);

		if (!earlier)
			break;
		if (is_jump(hearing, earlier, later))
			return (struct appeal){
				test_of(hearing, earlier),
				!outline_branches(hearing->outline, statement_of(hearing, named))};
		later = earlier;
	}
	return (struct appeal){0};
}

/* The error was set only under a later test. */
static struct appeal appeal_to_later(const struct hearing *hearing, const struct scene *named)
{
	const struct scene *end = hearing_scene(hearing, hearing->replayer->scenes.count);
	const struct scene *earlier = named;

	for (const struct scene *scene = named + 1; scene < MIN(end, named + FURTHEST); scene++) {
		if (scene->kind != SCENE_LINE || scene->place.copy != hearing->copy ||
		    !statement_of(hearing, scene))
			continue;
		if (has_error(hearing, scene)) {
			const struct scene *test = test_of(hearing, earlier);
			const struct outline_line *statement = statement_of(hearing, test);
			bool is_apart = test > named && test->forks > named->forks &&
					test->step <= hearing->decision->made && statement->is_if &&
					statement->line != named->place.line;

			return (struct appeal){is_apart ? test : NULL, true};
		}
		if (is_jump(hearing, earlier, scene))
			break;
		earlier = scene;
	}
	return (struct appeal){0};
}

/* The step of a call that a term was computed from, with no fork since; or NO_INDEX. */
static uint32_t call_behind(const struct terms *terms, uint32_t number, size_t depth)
{
	const struct term *term = term_at(terms, number);

	if (term->kind == TERM_RESULT)
		return term->step;
	if (term->kind < TERM_DEED || depth == DEEPEST_FACTS ||
	    (term->kind == TERM_DEED && term->deed == DEED_LOAD))
		return NO_INDEX;
	uint32_t parts[] = {term->left, term->right, term->facts};
	uint32_t step = NO_INDEX;

	for (size_t i = 0; i < COUNT_OF(parts) && step == NO_INDEX; i++)
		step = parts[i] == NO_TERM ? NO_INDEX : call_behind(terms, parts[i], depth + 1);
	return step;
}

/* `if (call())` needs a branch. If it has had none, it shares this one with the named line. */
static struct appeal appeal_to_joined(const struct hearing *hearing, const struct scene *named)
{
	struct replayer *replayer = hearing->replayer;
	uint32_t call = call_behind(&replayer->terms, hearing->decision->facts, 0);

	if (call == NO_INDEX || call >= named->step)
		return (struct appeal){0};
	struct copy_line place = place_of_step(replayer, call);
	const struct outline *outline = copy_outline(&replayer->chart->body, place.copy);
	const struct outline_line *statement = outline_find(outline, place.line);

	for (const struct scene *scene = named;
	     statement && scene-- > hearing_scene(hearing, 0) && scene->forks == named->forks;) {
		if (scene->kind == SCENE_LINE && scene->place.copy == place.copy &&
		    scene->place.line == statement->line &&
		    (statement->is_inset || statement_has_body(outline, statement)))
			return (struct appeal){scene, false};
	}
	return (struct appeal){0};
}

struct appeal appeal_against(const struct hearing *hearing, uint32_t line)
{
	const struct scene *named = hearing_passed(hearing, statement_at(hearing, line));

	if (!named || hearing->decision->step == NO_INDEX)
		return (struct appeal){0};
	struct appeal appeal = has_error(hearing, named) ? appeal_to_earlier(hearing, named)
							 : appeal_to_later(hearing, named);

	return appeal.scene ? appeal : appeal_to_joined(hearing, named);
}
