/*
 * A compiler that copies a path may load its error far from the statement that set it: in the code
 * that cleans up, or in the caller. The branch before that constant is then innocent. The debug
 * info still says from which line on a variable has the error, and that owes nothing to the rows.
 */
#include "resolver/path/appeal.h"

#include "resolver/debuginfo/types.h"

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

/* False also if the source is not at hand. */
static bool lacks_else(const struct hearing *hearing, uint32_t first, uint32_t end)
{
	for (uint32_t line = first; line < end; line++) {
		const char *text = script_text(hearing->replayer->chart,
					       (struct copy_line){hearing->copy, line});

		if (!text || strstr(text, "else"))
			return false;
	}
	return true;
}

/*
 * The call has passed over the body of the named test, and has then jumped away. That jump has no
 * mark. Unless it is an `else`, it comes either way, as after `if (!silent) printk(...);`.
 */
static struct appeal appeal_to_head(const struct hearing *hearing, const struct scene *named)
{
	const struct outline_line *test = statement_of(hearing, named);
	const struct outline_line *after = statement_after(hearing, test);
	uint32_t next = hearing_line_from(hearing, named + 1, hearing->copy);

	if (!test->head || !test->head->is_if || !after || outline_encloses(test->head, after) ||
	    !statement_has_body(hearing->outline, test) || !test[1].acts ||
	    (next >= test->line && next <= after->line))
		return (struct appeal){0};
	return (struct appeal){hearing_passed(hearing, test->head),
			       lacks_else(hearing, test->line + 1, after->line)};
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

uint32_t appeal_to_callee(struct replayer *replayer, const struct decision *decision)
{
	struct hearing hearing =
		hearing_open(replayer, decision, place_of_step(replayer, decision->step));
	const struct scene *after = hearing_scene(&hearing, hearing.scenes_before);
	const struct scene *end = hearing_scene(&hearing, replayer->scenes.count);

	while (after < end && (after->kind != SCENE_LINE || after->place.copy != hearing.copy))
		after++;
	if (after == end || !has_error(&hearing, after))
		return NO_INDEX;
	const struct scene *last = after - 1;

	while (last > hearing_scene(&hearing, 0) && last->kind == SCENE_LINE &&
	       last->place.copy == hearing.copy && has_error(&hearing, last))
		last--;
	if (last->kind != SCENE_LINE || !has_error(&hearing, last) || !last->place.copy->parent ||
	    last->place.copy->parent->whole != hearing.copy ||
	    type_of(last->place.copy->ref).kind != TYPE_SIGNED)
		return NO_INDEX;
	uint32_t step = last->step;

	while (step < decision->step &&
	       copy_is_inside(place_of_step(replayer, step).copy, last->place.copy))
		step++;
	return step;
}

/* The test just before the named one has had no branch, and its answer is merged into this one's.
 */
static struct appeal appeal_to_merged(const struct hearing *hearing, const struct scene *named)
{
	struct replayer *replayer = hearing->replayer;
	const struct terms *terms = &replayer->terms;
	const struct term *merged = term_at(terms, term_at(terms, hearing->decision->facts)->left);
	const struct scene *before = hearing_line_before(hearing, named);

	if (!before || before->forks != named->forks || merged->kind != TERM_DEED ||
	    (merged->deed != DEED_OR && merged->deed != DEED_AND))
		return (struct appeal){0};
	uint32_t parts[] = {merged->left, merged->right};

	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		const struct term *part = term_at(terms, parts[i]);
		struct copy_line place = place_of_step(replayer, part->step);

		if (part->kind == TERM_DEED && part->deed != DEED_LOAD &&
		    place.copy == hearing->copy && place.line == before->place.line &&
		    !statement_of(hearing, before)->declares)
			return (struct appeal){before, false};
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

	if (!appeal.scene && has_error(hearing, named))
		appeal = appeal_to_head(hearing, named);
	if (!appeal.scene)
		appeal = appeal_to_merged(hearing, named);
	return appeal.scene ? appeal : appeal_to_joined(hearing, named);
}
