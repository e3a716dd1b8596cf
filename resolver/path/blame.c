/*
 * There are three witnesses of the line that decided, and each can be wrong by itself.
 *
 *   - The row of the branch. Equal tests of several lines may share one branch. And it may be in
 *     a predicate or a lookup that was inlined, whose caller's test has vanished into it.
 *   - The row of the constant. Several exits may share that too, and it may have a neighbour's row.
 *   - The lines that the path has passed. Those are true, but a `return` or a `goto` is often
 *     missing from them.
 *
 * One line is named only where they bear each other out. Else each is a candidate. The source, if
 * it is at hand, settles which function makes the error, and which case of a switch.
 */
#include "resolver/path/blame.h"

#include "resolver/base/str.h"
#include "resolver/debuginfo/types.h"
#include "resolver/path/appeal.h"

enum {
	SETTLED_WITHIN = 48, /* scenes after the branch */
	LONGEST_TEST =
		3, /* lines that one is taken to go on for; a row further down is another's */
};

bool are_of_one_line(struct replayer *replayer, uint32_t step, uint32_t other_step)
{
	struct copy_line one = place_of_step(replayer, step);
	struct copy_line other = place_of_step(replayer, other_step);

	return one.line && one.copy == other.copy && one.line == other.line;
}

static void add_place(struct replayer *replayer, struct copy_line place, uint32_t step,
		      struct origin *origin)
{
	vec_each(other, &origin->places) {
		if (other->place.copy == place.copy && other->place.line == place.line)
			return;
	}
	vec_push(replayer->arena, &origin->places,
		 {copy_line_positions(&replayer->chart->body, place, replayer->arena), place,
		  chart_address(replayer->chart, stride_at(replayer, step)->node), step,
		  stride_at(replayer, step)->leg});
}

void blame_instruction(struct replayer *replayer, uint32_t step, struct origin *origin)
{
	add_place(replayer, place_of_step(replayer, step), step, origin);
}

static enum origin_kind name(const struct hearing *hearing, uint32_t line, enum origin_kind kind,
			     struct origin *origin)
{
	if (line)
		add_place(hearing->replayer, (struct copy_line){hearing->copy, line}, hearing->step,
			  origin);
	return kind;
}

/* The row of a constant that is loaded by the branch's own line is no second witness. */
static bool made_speaks_for(const struct hearing *hearing, const struct outline_line *test)
{
	return test && hearing->made_line != hearing->test_line &&
	       (hearing->head == test || hearing->made_line == hearing->test_line + 1 ||
		(hearing->made && outline_encloses(test, hearing->made)));
}

/* The branch has the row of a test that this path is not seen to come to. */
static enum origin_kind blame_shared_branch(const struct hearing *hearing, const struct scene *last,
					    struct origin *origin)
{
	const struct scene *previous = hearing_line_before(hearing, last);
	const struct outline_line *begun = statement_at(hearing, last->place.line);
	const struct outline_line *before =
		previous ? statement_at(hearing, previous->place.line) : NULL;
	uint32_t next = hearing_line_from(hearing, last + 1, hearing->copy);

	if (hearing->made && hearing->made == before && hearing->made_line == before->line &&
	    !hearing->head)
		return name(hearing, begun->line, ORIGIN_TEST, origin);
	/* The mark of `return -EINVAL;` may come before the branch of its `if`. */
	if (before && before + 1 == begun && outline_encloses(before, begun) && !begun->acts &&
	    !outline_branches(hearing->outline, begun) && !statement_at(hearing, next))
		return name(hearing, before->line, ORIGIN_TEST, origin);
	name(hearing, begun->line, ORIGIN_TEST, origin);
	if (hearing->made_line != begun->line + 1)
		name(hearing, hearing->made_line, ORIGIN_TEST, origin);
	/* A statement that has lost its mark may share the branch. Its block's test is certain. */
	for (const struct outline_line *head = begun; hearing->made_line == hearing->test_line &&
						      hearing->test && (head = head->head) &&
						      !outline_encloses(head, hearing->test);)
		name(hearing, head->line, ORIGIN_TEST, origin);
	return name(hearing, hearing->test_line, ORIGIN_TEST, origin);
}

/* Without a branch of its own, only its body or what it jumps over shows a statement to be an `if`.
 */
static bool is_settled_test(const struct hearing *hearing, const struct scene *scene)
{
	const struct outline *outline = hearing->outline;
	const struct outline_line *own = statement_at(hearing, scene->place.line);
	uint32_t next = hearing_line_from(hearing, scene + 1, hearing->copy);
	const struct outline_line *came = next ? outline_find(outline, next) : NULL;

	if (!own || own->acts || own->declares || came == own || own == vec_last(&outline->lines) ||
	    own[1].depth < own->depth)
		return false;
	return statement_has_body(outline, own) ? came == own + 1
						: came != own + 1 && !own[1].follows_label;
}

/* A later `if` that needed no branch to jump or to enter its body, since this branch had told. */
static const struct scene *settled_test(const struct hearing *hearing)
{
	size_t end = MIN(hearing->replayer->scenes.count, hearing->scenes_before + SETTLED_WITHIN);

	for (size_t i = hearing->scenes_before; i < end; i++) {
		const struct scene *scene = hearing_scene(hearing, i);
		bool has_branch = i + 1 < end && scene[1].forks > scene->forks;

		if (scene->kind == SCENE_LINE && scene->place.copy == hearing->copy &&
		    !has_branch && is_settled_test(hearing, scene))
			return scene;
	}
	return NULL;
}

/* The branch has only kept the call from something else, or is in what the statement calls. */
static enum origin_kind blame_sequel(const struct hearing *hearing, struct origin *origin)
{
	const struct outline_line *made = hearing->made;
	const struct outline_line *head = hearing->head;
	const struct outline_line *after = statement_after(hearing, hearing->test);
	const struct scene *settled = settled_test(hearing);

	if (head && head > hearing->test && (hearing_passed(hearing, head) || head == after))
		return name(hearing, head->line, ORIGIN_TEST, origin);
	if (settled) {
		add_place(hearing->replayer, settled->place, settled->step, origin);
		return ORIGIN_TEST;
	}
	if (made && made->line == hearing->made_line && hearing_passed(hearing, made) &&
	    !outline_branches(hearing->outline, made))
		return name(hearing, made->line, ORIGIN_STATEMENT, origin);
	/* Marks of statements that have no code are lost where the compiler copies a path. */
	if (hearing->is_inner && !hearing->test->is_if && hearing->made_line > hearing->test_line &&
	    hearing->made_line <= hearing->test_line + 2)
		return name(hearing, hearing->made_line, ORIGIN_STATEMENT, origin);
	name(hearing, hearing->test->line, ORIGIN_TEST, origin);
	if (!hearing->is_inner && hearing->made_line <= hearing->test_line)
		return ORIGIN_TEST;
	if (after && !after->acts)
		name(hearing, after->line, ORIGIN_TEST, origin);
	return name(hearing, hearing->made_line, ORIGIN_TEST, origin);
}

/* Nothing could have gone otherwise, so it is the statement that the constant was loaded in. */
static enum origin_kind blame_statement(const struct hearing *hearing, struct origin *origin)
{
	const struct scene *last =
		hearing_line_before(hearing, hearing_scene(hearing, hearing->scenes_before));
	uint32_t line = hearing->made_line ?: last ? last->place.line : hearing->test_line;

	if (hearing->made && hearing_passed(hearing, hearing->made))
		line = hearing->made->line;
	return name(hearing, line, ORIGIN_STATEMENT, origin);
}

/* A `switch` is one line for all its cases, so the case's own statement says more. */
static enum origin_kind blame_own_test(const struct hearing *hearing, struct origin *origin)
{
	const struct outline_line *test = hearing->test;
	const struct outline_line *made = hearing->made;
	const struct outline_line *head = hearing->head;
	bool is_made_seen =
		made && made->line == hearing->made_line && hearing_passed(hearing, made);
	uint32_t line =
		test->is_if || (is_made_seen && made < test) ? 0 : source_case_of_error(hearing);

	if (head && outline_encloses(test, head) && hearing_passed(hearing, head))
		return name(hearing, head->line, ORIGIN_TEST, origin);
	if (!test->is_if && !hearing->is_inner && is_made_seen && head == test)
		return name(hearing, made->line, ORIGIN_STATEMENT, origin);
	if (line && (line == hearing->made_line || hearing->made_line == hearing->test_line))
		return name(hearing, line, ORIGIN_STATEMENT, origin);
	if (hearing->test_line > test->line + LONGEST_TEST)
		return name(hearing, hearing->test_line, ORIGIN_TEST, origin);
	return name(hearing, test->line, ORIGIN_TEST, origin);
}

/* Whether the statement has itself sent the call to its error: into its body, or away by a jump. */
static bool leads_to_error(const struct hearing *hearing)
{
	const struct outline_line *test = hearing->test;
	const struct scene *own = hearing_passed(hearing, test);
	const struct scene *from = own ? own + 1 : hearing_scene(hearing, hearing->scenes_before);
	const struct outline_line *came =
		statement_at(hearing, hearing_line_from(hearing, from, hearing->copy));
	bool has_body = statement_has_body(hearing->outline, test);

	if (made_speaks_for(hearing, test) || (hearing->made == test && !hearing->is_inner))
		return true;
	if (came && has_body && !outline_encloses(test, came) && !came->follows_label &&
	    settled_test(hearing))
		return false;
	if (came && came == statement_after(hearing, test) && !came->follows_label)
		return !has_body && test->is_if && !hearing->is_inner && !settled_test(hearing);
	/* What is merely assigned from an inlined call is followed by its own test. */
	return !hearing->is_inner || test->is_if || has_body || hearing->is_called_first ||
	       test->line != hearing->test_line;
}

static enum origin_kind blame_in(const struct hearing *hearing, struct origin *origin)
{
	const struct scene *last =
		hearing_line_before(hearing, hearing_scene(hearing, hearing->scenes_before));
	const struct outline_line *test = hearing->test;

	if (hearing->decision->step == NO_INDEX)
		return blame_statement(hearing, origin);

	if (last && !hearing_came_to_test(hearing, last) && !made_speaks_for(hearing, test))
		return blame_shared_branch(hearing, last, origin);
	if (!test)
		return name(hearing, hearing->test_line, ORIGIN_TEST, origin);
	return leads_to_error(hearing) ? blame_own_test(hearing, origin)
				       : blame_sequel(hearing, origin);
}

enum maker {
	MAKES_NOT,
	MAY_MAKE,
	MAKES,
};

static bool can_return_error(const struct copy *copy)
{
	struct type result = type_of(copy->ref);

	return result.kind == TYPE_POINTER || (result.kind == TYPE_SIGNED && result.size >= 4) ||
	       (result.kind == TYPE_UNSIGNED && strstr(debug_name(result.plain) ?: "", "long"));
}

/* Whether the function makes an error pointer, or its caller tests for one straight after it. */
static bool deals_in_error_pointers(const struct hearing *inner, const struct hearing *outer)
{
	struct body *body = &inner->replayer->chart->body;

	for (uint32_t i = 1; i < body->copy_count; i++) {
		const char *name = indexed_copy_name(&body->debug->functions, body->routine + i);
		bool makes = str_equal(name, "ERR_PTR");

		if (!makes && !str_equal(name, "IS_ERR") && !str_equal(name, "PTR_ERR"))
			continue;
		const struct copy *copy = body_located_copy(body, i);

		if (makes ? copy->parent->whole == inner->copy
			  : copy->parent->whole == outer->copy &&
				    copy->call_line - outer->test_line <= 3)
			return true;
	}
	return false;
}

/*
 * Whether an inlined function makes the error, or only says yes or no, or finds nothing, to a
 * caller that makes it. A predicate is called in a test, and a lookup just before one.
 */
static enum maker is_maker(const struct hearing *inner, const struct hearing *outer, bool is_named)
{
	bool is_pointer = type_of(inner->copy->ref).kind == TYPE_POINTER;
	const struct outline_line *call = outer->test;
	enum naming_verdict by_source = is_named ? source_names_error(inner) : SOURCE_IS_ABSENT;

	if (!can_return_error(inner->copy) && by_source != SOURCE_NAMES_IT)
		return MAKES_NOT;
	if (by_source != SOURCE_IS_ABSENT)
		return by_source == SOURCE_NAMES_IT ? MAKES : MAKES_NOT;
	if (made_speaks_for(inner, inner->test))
		return MAKES;
	if (call && (call->is_if || statement_has_body(outer->outline, call) ||
		     (outer->head == call && outer->made_line != outer->test_line)))
		return MAKES_NOT;
	if (!is_pointer)
		return script_shows(inner->replayer->chart, inner->copy) || inner->made ? MAKES
											: MAKES_NOT;
	if (inner->made || deals_in_error_pointers(inner, outer))
		return MAKES;
	if (!script_shows(inner->replayer->chart, inner->copy) ||
	    (outer->made_line > outer->test_line && outer->made_line <= outer->test_line + 2) ||
	    (call && outer->head && outer->head == statement_after(outer, call)))
		return MAKES_NOT;
	return MAY_MAKE;
}

/* A conditional move may get the row of the statement that takes an inlined call's result. */
static struct copy_line place_of_test(struct replayer *replayer, const struct decision *decision)
{
	uint32_t step = decision->step == NO_INDEX ? decision->made : decision->step;
	struct copy_line own = place_of_step(replayer, step);
	uint32_t node = stride_at(replayer, step)->node;

	if (decision->facts == NO_TERM || flow_branches(flow_node(replayer->chart->flow, node)))
		return own;
	struct copy_line compared =
		place_of_step(replayer, term_at(&replayer->terms, decision->facts)->step);

	return compared.line && copy_is_inside(compared.copy, own.copy) ? compared : own;
}

/* A macro or a bare number may hide the error's name. Then the source says nothing. */
static bool is_named_around(struct replayer *replayer, const struct decision *decision,
			    struct copy_line place)
{
	for (; place.copy; place = copy_line_of_call(&replayer->chart->body, place)) {
		struct hearing hearing = {replayer, decision, .copy = place.copy};

		if (source_names_error(&hearing) == SOURCE_NAMES_IT)
			return true;
	}
	return false;
}

static void hear_appeal(const struct hearing *hearing, struct origin *origin)
{
	struct appeal appeal = appeal_against(hearing, origin->places.items->place.line);

	if (!appeal.scene)
		return;
	if (appeal.overturns)
		origin->places.count = 0;
	add_place(hearing->replayer, appeal.scene->place, appeal.scene->step, origin);
}

/* No line of the path bears on a branch that may not even have run, so its row must do. */
static void blame_unseen(struct replayer *replayer, uint32_t node, uint32_t step,
			 struct origin *origin)
{
	struct body *body = &replayer->chart->body;
	struct copy_line place = copy_line_at(body, chart_address(replayer->chart, node));
	size_t count = origin->places.count;

	while (!script_shows(replayer->chart, place.copy))
		place = copy_line_of_call(body, place);
	add_place(replayer, place, step, origin);
	if (origin->places.count > count)
		vec_last(&origin->places)->address = chart_address(replayer->chart, node);
}

enum origin_kind blame_decision(struct replayer *replayer, const struct decision *decision,
				struct origin *origin)
{
	struct body *body = &replayer->chart->body;
	struct copy_line test = place_of_test(replayer, decision);
	struct hearing inner = hearing_open(replayer, decision, test);

	bool is_named = test.copy->parent && is_named_around(replayer, decision, test);

	while (inner.copy->parent) {
		test = copy_line_of_call(body, test);
		struct hearing outer = hearing_open(replayer, decision, test);
		enum maker maker = is_maker(&inner, &outer, is_named);

		if (maker == MAKES)
			break;
		outer.is_called_first = outer.test && !outer.test->declares &&
					!can_return_error(inner.copy) &&
					debug_called_at(inner.copy->ref).column -
							outer.test->depth - strlen("if (") <=
						strlen("!");
		if (maker == MAY_MAKE && !inner.is_inner)
			blame_in(&inner, origin);
		inner = outer;
	}
	enum origin_kind kind = blame_in(&inner, origin);

	if (!origin->places.count)
		blame_instruction(replayer, inner.step, origin);
	else if (origin->places.count == 1 && origin->places.items->place.copy == inner.copy)
		hear_appeal(&inner, origin);
	vec_each(node, &decision->unseen)
		blame_unseen(replayer, *node, decision->after_unseen, origin);
	return kind;
}
