/*
 * The result's term is followed back, through copies, spills and conditional moves, to what made
 * it. If that is a call, the question goes on to the callee. If it is a constant, the instruction
 * says little: compilers load one constant for many exits, and long before the test. So we look
 * for the decision instead. It is, from the latest to the earliest:
 *
 *   - the conditional move that chose the constant;
 *   - the last branch by which the constant, while it was still nothing but a preset, got past
 *     code that would have replaced it;
 *   - the last branch before the constant whose other way need not have met it.
 *
 * blame.c then finds the line of that decision.
 */
#include "resolver/path/origin.h"

#include "resolver/path/appeal.h"
#include "resolver/path/blame.h"
#include "resolver/path/holders.h"
#include "resolver/path/legs.h"

enum {
	MOST_CANDIDATES = 8,
	MOST_BRANCHES = 256, /* that are weighed for one error */
};

struct inquiry {
	struct replayer *replayer;
	struct chart *chart;
	int32_t constant;
	struct origin origin;
	size_t sources;
};

static void give_up(struct inquiry *inquiry, const char *reason)
{
	inquiry->origin.kind = ORIGIN_UNKNOWN;
	inquiry->origin.reason = reason;
}

static void conclude(struct inquiry *inquiry, enum origin_kind kind)
{
	if (inquiry->origin.kind != ORIGIN_UNKNOWN)
		inquiry->origin.kind = inquiry->sources++ ? ORIGIN_STATEMENT : kind;
}

static bool is_free_choice(const struct inquiry *inquiry, uint32_t facts)
{
	return !term_at(&inquiry->replayer->terms, facts)->is_fixed;
}

/*
 * Whether a step ends a block with a choice of ways that the values did not settle beforehand.
 * NO_INDEX stands for the way out of the routine.
 */
static bool is_fork(const struct inquiry *inquiry, uint32_t step, uint32_t *taken)
{
	const struct replayer *replayer = inquiry->replayer;
	uint32_t node = stride_at(replayer, step)->node;
	uint32_t block = flow_node(inquiry->chart->flow, node)->block;
	uint32_t behind = node - chart_mover(inquiry->chart, node);

	*taken =
		step + 1 < replayer->strides.count ? stride_at(replayer, step + 1)->node : NO_INDEX;
	return chart_span(inquiry->chart, block)->last == node &&
	       inquiry->chart->blocks[block].ways.count > 1 && step >= behind &&
	       is_free_choice(inquiry, stride_at(replayer, step - behind)->facts);
}

static bool escapes_at(struct inquiry *inquiry, uint32_t step, struct holders holders)
{
	uint32_t node = stride_at(inquiry->replayer, step)->node;
	uint32_t taken;

	if (!is_fork(inquiry, step, &taken))
		return false;
	vec_each(other, &flow_node(inquiry->chart->flow, node)->successors) {
		if (*other != taken && holders_escape(inquiry->chart, taken, *other, holders))
			return true;
	}
	return taken != NO_INDEX && inquiry->chart->nodes[node].transfer == TRANSFER_TAIL_CALL;
}

/* Notes the branches of the detour before a step that could have led to another result. */
static void weigh_detour(struct inquiry *inquiry, uint32_t step, const struct holders *preset,
			 struct decision *decision)
{
	struct chart *chart = inquiry->chart;
	const struct stride *stride = stride_at(inquiry->replayer, step);
	uint32_t made = stride_at(inquiry->replayer, decision->made)->node;

	if (!stride->detour)
		return;
	vec_each(block, &stride->detour->blocks) {
		uint32_t last = chart_span(chart, *block)->last;
		bool may_decide = false;

		if (chart->blocks[*block].ways.count < 2)
			continue;
		vec_each(other, &flow_node(chart->flow, last)->successors)
			may_decide = may_decide ||
				     (*other != stride->node &&
				      (preset ? holders_escape(chart, stride->node, *other, *preset)
					      : can_avoid_constant(chart, *other, made,
								   inquiry->constant)));
		if (may_decide) {
			vec_push(inquiry->replayer->arena, &decision->unseen,
				 chart_mover(chart, last));
			decision->after_unseen = step;
		}
	}
}

/* `choice` is the first one that the constant went through, or NULL. */
static void look_ahead(struct inquiry *inquiry, const struct term *choice,
		       struct decision *decision)
{
	const struct replayer *replayer = inquiry->replayer;
	struct chart *chart = inquiry->chart;
	struct holders holders = holders_made_by(chart, stride_at(replayer, decision->made)->node);
	size_t weighed = 0;

	for (uint32_t step = decision->made; step < replayer->strides.count; step++) {
		const struct stride *stride = stride_at(replayer, step);
		const struct flow_node *node = flow_node(chart->flow, stride->node);

		if (step > decision->made)
			weigh_detour(inquiry, step, &holders, decision);
		if (step > decision->made && node->predecessors.count > 1 &&
		    (weighed++ > MOST_BRANCHES ||
		     !holders_are_preset(chart, stride->node, holders, inquiry->constant)))
			return;
		if (choice && choice->step == step) {
			decision->step = step;
			decision->facts = choice->facts;
			decision->unseen.count = 0;
			return;
		}
		if (step > decision->made)
			holders = holders_after(chart, stride->node, holders);
		if (escapes_at(inquiry, step, holders)) {
			decision->step = step - (stride->node - chart_mover(chart, stride->node));
			decision->facts = stride_at(replayer, decision->step)->facts;
			decision->unseen.count = 0;
		}
	}
}

static void look_back(struct inquiry *inquiry, struct decision *decision)
{
	const struct replayer *replayer = inquiry->replayer;
	struct chart *chart = inquiry->chart;
	uint32_t made = stride_at(replayer, decision->made)->node;
	size_t weighed = 0;

	for (uint32_t step = decision->made, taken; step-- && weighed < MOST_BRANCHES;) {
		uint32_t node = stride_at(replayer, step)->node;

		if (stride_at(replayer, step + 1)->follows_gap)
			return;
		weigh_detour(inquiry, step + 1, NULL, decision);
		if (!is_fork(inquiry, step, &taken))
			continue;
		bool decides = chart->nodes[node].transfer >= TRANSFER_RETURN;

		weighed++;
		vec_each(other, &flow_node(chart->flow, node)->successors)
			decides = decides ||
				  (*other != taken &&
				   can_avoid_constant(chart, *other, made, inquiry->constant));
		if (decides) {
			decision->step = step - (node - chart_mover(chart, node));
			decision->facts = stride_at(replayer, decision->step)->facts;
			return;
		}
	}
}

static void follow(struct inquiry *inquiry, uint32_t number, const struct term *choice,
		   size_t depth);

/* The last comparison before a term that found some other value to be this very error; or NULL. */
static const struct term *equality_before(const struct inquiry *inquiry, const struct term *made)
{
	const struct terms *terms = &inquiry->replayer->terms;

	for (const struct term *term = made; term > terms->all.items; term--) {
		const struct term *right = term_at(terms, term->right);

		if (term->kind == TERM_DEED && term->deed == DEED_COMPARE && !term->is_fixed &&
		    term->width >= 32 && term->bits & FACT_EQUAL && right->is_fixed &&
		    term_may_be(right, (uint64_t)inquiry->constant, 32))
			return term;
	}
	return NULL;
}

/* A test for the very error that an inlined call has returned leaves no comparison in the code. */
static void look_into_callee(struct inquiry *inquiry, struct decision *decision)
{
	struct decision earlier = {inquiry->constant, appeal_to_callee(inquiry->replayer, decision),
				   .step = NO_INDEX};

	if (earlier.made == NO_INDEX)
		return;
	look_back(inquiry, &earlier);
	if (earlier.step != NO_INDEX &&
	    copy_is_inside(place_of_step(inquiry->replayer, earlier.step).copy,
			   place_of_step(inquiry->replayer, earlier.made - 1).copy))
		*decision = earlier;
}

/* After `if (error != -EINVAL)`, a compiler may load the constant where the source has `error`. */
static void blame_constant(struct inquiry *inquiry, const struct term *made,
			   const struct term *choice, size_t depth)
{
	struct decision decision = {
		.constant = inquiry->constant, .made = made->step, .step = NO_INDEX};
	const struct term *equality = equality_before(inquiry, made);

	look_ahead(inquiry, choice, &decision);
	if (decision.step == NO_INDEX)
		look_back(inquiry, &decision);
	if (decision.step != NO_INDEX && !equality)
		look_into_callee(inquiry, &decision);
	if (equality) {
		enum naming_verdict is_written = decision_is_written(inquiry->replayer, &decision);
		bool has_decided = equality == term_at(&inquiry->replayer->terms, decision.facts);

		if (has_decided || is_written != SOURCE_NAMES_IT)
			follow(inquiry, equality->left, NULL, depth + 1);
		if (has_decided || is_written == SOURCE_LACKS_IT)
			return;
	}
	if ((decision.step == NO_INDEX && inquiry->replayer->has_gap) ||
	    decision.unseen.count > MOST_CANDIDATES)
		give_up(inquiry, "the test that decided on it is in a gap");
	else
		conclude(inquiry, blame_decision(inquiry->replayer, &decision, &inquiry->origin));
}

static void blame_call(struct inquiry *inquiry, uint32_t step)
{
	const struct stride *stride = stride_at(inquiry->replayer, step);
	const struct story *inner = stride->inner;
	bool is_inner = inner && inner->origin.kind > ORIGIN_NONE &&
			inner->origin.kind != ORIGIN_ARGUMENT &&
			inner->error == (uint32_t)-inquiry->constant;

	blame_instruction(inquiry->replayer, step, &inquiry->origin);
	inquiry->origin.callee = inquiry->chart->nodes[stride->node].callee;
	inquiry->origin.inner = inner;
	conclude(inquiry, is_inner ? ORIGIN_INNER : ORIGIN_CALLEE);
}

static bool may_be_error(const struct inquiry *inquiry, uint32_t number)
{
	return number != NO_TERM && term_may_be(term_at(&inquiry->replayer->terms, number),
						(uint64_t)inquiry->constant, 32);
}

/* The callee has put it there, unless it was there before. */
static void follow_lent(struct inquiry *inquiry, const struct term *lent, size_t depth)
{
	if (may_be_error(inquiry, lent->left))
		follow(inquiry, lent->left, NULL, depth + 1);
	blame_call(inquiry, lent->step);
}

/* A switch whose cases only set a value becomes a check of the bounds, and a table. */
static void blame_load(struct inquiry *inquiry, uint32_t step)
{
	struct decision decision = {inquiry->constant, step, .step = NO_INDEX};

	look_back(inquiry, &decision);
	/* A delay slot has its branch's row, whatever is in it. */
	if (decision.step != NO_INDEX && are_of_one_line(inquiry->replayer, step, decision.step) &&
	    !flow_node(inquiry->chart->flow, stride_at(inquiry->replayer, step)->node)
		     ->is_delay_slot) {
		conclude(inquiry, blame_decision(inquiry->replayer, &decision, &inquiry->origin));
		return;
	}
	give_up(inquiry, "it was read from memory");
	blame_instruction(inquiry->replayer, step, &inquiry->origin);
}

/* The test that a mask of all ones or none has come from; or NULL. */
static const struct term *test_behind(const struct terms *terms, uint32_t number)
{
	for (const struct term *term; (term = term_at(terms, number))->kind >= TERM_DEED;) {
		if (term->kind == TERM_CHOICE || term->deed == DEED_TEST)
			return term;
		if (term->deed > DEED_XOR)
			break;
		number = term_at(terms, term->left)->is_fixed ? term->right : term->left;
	}
	return NULL;
}

static void follow_arithmetic(struct inquiry *inquiry, const struct term *term, size_t depth)
{
	const struct terms *terms = &inquiry->replayer->terms;
	uint32_t operands[] = {term->left, term->right};

	for (size_t i = 0; i < 2; i++) {
		const struct term *one = term_at(terms, operands[i]);
		const struct term *other = term_at(terms, operands[!i]);
		const struct term *test = one->is_fixed ? test_behind(terms, operands[!i]) : NULL;

		if (test) {
			struct decision decision = {inquiry->constant, term->step, term->step,
						    .facts = test->facts};

			conclude(inquiry,
				 blame_decision(inquiry->replayer, &decision, &inquiry->origin));
			return;
		}
		if (!one->is_fixed && term_is_known(one, 32) &&
		    term_may_be(one, (uint64_t)inquiry->constant, 32) && term->deed != DEED_OTHER &&
		    !(term_is_known(other, 32) && other->bits == one->bits)) {
			follow(inquiry, operands[i], NULL, depth + 1);
			return;
		}
	}
	/* Such as `ok - 1`, or `-code`. */
	if (term->deed != DEED_OTHER &&
	    (term_at(terms, term->left)->is_fixed || term_at(terms, term->right)->is_fixed)) {
		struct decision decision = {inquiry->constant, term->step, term->step,
					    .facts = NO_TERM};

		conclude(inquiry, blame_decision(inquiry->replayer, &decision, &inquiry->origin));
		return;
	}
	give_up(inquiry, "it was computed");
	blame_instruction(inquiry->replayer, term->step, &inquiry->origin);
}

static void follow_choice(struct inquiry *inquiry, const struct term *term,
			  const struct term *choice, size_t depth)
{
	const struct terms *terms = &inquiry->replayer->terms;
	enum answer_kind answer = terms_judge(terms, term->facts, term->condition);

	if (is_free_choice(inquiry, term->facts))
		choice = term;
	if (answer != ANSWER_YES &&
	    term_may_be(term_at(terms, term->left), (uint64_t)inquiry->constant, 32))
		follow(inquiry, term->left, choice, depth + !answer);
	if (answer != ANSWER_NO &&
	    term_may_be(term_at(terms, term->right), (uint64_t)inquiry->constant, 32))
		follow(inquiry, term->right, choice, depth + 1);
}

static void follow(struct inquiry *inquiry, uint32_t number, const struct term *choice,
		   size_t depth)
{
	const struct terms *terms = &inquiry->replayer->terms;
	const struct term *term = term_at(terms, number);

	/* On arm, any number of conditional instructions may have left it alone. */
	for (;; term = term_at(terms, term->left)) {
		bool is_kept = term->kind == TERM_CHOICE &&
			       terms_judge(terms, term->facts, term->condition) == ANSWER_NO;

		if (is_kept && is_free_choice(inquiry, term->facts))
			choice = term;
		if (!is_kept && (term->kind != TERM_DEED || term->deed != DEED_COPY))
			break;
	}
	if (depth > 2 * MOST_CANDIDATES || inquiry->sources > MOST_CANDIDATES) {
		give_up(inquiry, "it may have come from too many places");
	} else if (term->kind == TERM_CHOICE) {
		follow_choice(inquiry, term, choice, depth);
	} else if (term->is_fixed) {
		blame_constant(inquiry, term, choice, depth);
	} else if (term->kind == TERM_RESULT) {
		blame_call(inquiry, term->step);
	} else if (term->kind == TERM_ARGUMENT && !inquiry->sources) {
		inquiry->origin.cell = term->cell;
		conclude(inquiry, ORIGIN_ARGUMENT);
	} else if (term->kind == TERM_FAULT && inquiry->constant == -EFAULT) {
		blame_instruction(inquiry->replayer, term->step, &inquiry->origin);
		conclude(inquiry, ORIGIN_STATEMENT);
	} else if (term->kind == TERM_LENT) {
		follow_lent(inquiry, term, depth);
	} else if (term->kind == TERM_DEED && term->deed == DEED_LOAD &&
		   may_be_error(inquiry, term->left)) {
		follow(inquiry, term->left, choice, depth + 1);
	} else if (term->kind == TERM_DEED && term->deed == DEED_LOAD) {
		blame_load(inquiry, term->step);
	} else if (term->kind == TERM_DEED) {
		follow_arithmetic(inquiry, term, depth);
	} else {
		give_up(inquiry, inquiry->replayer->has_gap
					 ? "it came out of a gap"
					 : "it came from code that cannot be followed");
	}
}

struct origin origin_find(struct replayer *replayer, uint32_t error)
{
	struct inquiry inquiry = {replayer, replayer->chart, .constant = -(int32_t)error};

	if (replayer->is_doubtful)
		give_up(&inquiry, "events of the call are missing");
	else if (!chart_arch(replayer->chart)->replay.describe)
		give_up(&inquiry, "probefs cannot follow values on this architecture");
	else
		follow(&inquiry, replayer->result, NULL, 0);
	if (inquiry.origin.kind == ORIGIN_NONE ||
	    (inquiry.origin.kind == ORIGIN_STATEMENT && inquiry.origin.cell))
		give_up(&inquiry, "it came from code that cannot be followed");
	if (inquiry.origin.kind == ORIGIN_STATEMENT && inquiry.origin.inner &&
	    inquiry.origin.inner->error == error) {
		const struct origin *deeper = &story_of_origin(inquiry.origin.inner)->origin;

		vec_each(place, &deeper->places)
			vec_push(replayer->arena, &inquiry.origin.places, *place);
	}
	return inquiry.origin;
}
