#include "resolver/point/warnings.h"

#include "resolver/base/text.h"
#include "resolver/browse/folding.h"
#include "resolver/flow/walk.h"

/* `apply` passes on the warnings that begin so. */
#define MAY_MISLEAD "may mislead: "

static const char *merge_sentence(const struct spot *spot, const char *subject, struct arena *arena)
{
	AUTO_TEXT struct text list = {0};

	vec_each(line, &spot->merged_lines)
		text_printf(&list, "%s%u", list.length ? ", " : "", *line - spot->copy->line);
	if (!list.length)
		return arena_printf(arena,
				    "%s seems to be merged with equal statements of its caller, so "
				    "a probe here also fires when one of those runs",
				    subject);
	return arena_printf(
		arena,
		"%s seems to be merged with equal statements: its code is reached from "
		"line%s %s, so a probe here also fires when one of those statements runs",
		subject, plural(spot->merged_lines.count), text_string(&list));
}

static const char *flaw_sentence(const struct spot *spot, struct arena *arena)
{
	const char *subject = spot->kind == SPOT_LINE ? arena_printf(arena, "line %u",
								     spot->line - spot->copy->line)
						      : "the entry";

	switch (spot->flaw) {
	case FLAW_MERGED:
		return merge_sentence(spot, subject, arena);
	case FLAW_AT_LABEL:
		return arena_printf(
			arena,
			"%s has no instruction of its own here, and other paths join at "
			"the next one, so a probe there also fires for them",
			subject);
	case FLAW_SPECULATIVE:
		return arena_printf(
			arena,
			"the compiler begins %s before the test that decides whether it "
			"runs, so a probe here fires either way",
			subject);
	case FLAW_UNPROVEN:
		return arena_printf(
			arena,
			"no statement is marked as beginning on %s, and its instruction "
			"here may also run when the line does not",
			subject);
	case FLAW_DISPLACED:
		return "the compiler moved this line's code among other statements, so a probe "
		       "there would not show when the line runs; probe a line nearby";
	default:
		return arena_printf(arena,
				    "what is here of %s is a leftover of its macro, such as what "
				    "follows a BUG's trap, and other lines' paths pass it",
				    subject);
	}
}

void apply_flaw(const struct spot *spot, bool takes_flaws, struct site *site, struct arena *arena)
{
	if (!spot->flaw)
		return;
	const char *sentence = flaw_sentence(spot, arena);

	if (takes_flaws && spot->flaw < FLAW_DISPLACED) {
		vec_push(arena, &site->warnings, arena_printf(arena, MAY_MISLEAD "%s", sentence));
	} else if (site->is_given || spot->flaw >= FLAW_DISPLACED) {
		site->is_given = false;
		site->left_out = sentence;
	}
}

/* What was inlined into the host runs in the other functions too, so its events are true. */
static const char *folding_warning(struct body *body, const struct spot *spot, struct arena *arena)
{
	enum {
		MOST_NAMES = 8
	};
	AUTO_TEXT struct text list = {0};

	if (spot->copy->whole->parent || !folded_into(body)->count)
		return NULL;
	const string_vec *names = folded_into(body);

	for (size_t i = 0; i < MIN(names->count, MOST_NAMES); i++)
		text_printf(&list, "%s%s", i ? ", " : "", names->items[i]);
	if (names->count > MOST_NAMES)
		text_printf(&list, " and %zu more", names->count - MOST_NAMES);
	return arena_printf(arena,
			    MAY_MISLEAD
			    "this code of %s is also that of %s, which was identical and "
			    "is not kept apart, so a probe here fires for those calls too",
			    copy_name(body, spot->copy), text_string(&list));
}

/* Whether the copy's own code jumps back to the instruction at its entry. */
static bool begins_with_loop(struct body *body, const struct copy *copy, uint64_t address)
{
	const struct flow_graph *flow = body_flow(body);
	uint32_t entry = flow_find(flow, address);

	if (entry == NO_INDEX || (copy->parent && !ranges_hold(&copy->ranges, address)))
		return false;
	AUTO_WALK struct walk walk = walk_start(flow);

	walk_add_successors(&walk, entry);
	for (uint32_t node; walk_next(&walk, &node);) {
		if (node == entry)
			return true;
		if (ranges_hold(&copy->ranges, flow->nodes.items[node].address))
			walk_add_successors(&walk, node);
	}
	return false;
}

void add_warnings(struct body *body, const struct spot *spot, struct site *site,
		  struct arena *arena)
{
	bool is_entry = spot->kind == SPOT_ENTRY || spot->kind == SPOT_RETURN;
	const char *warnings[] = {
		folding_warning(body, spot, arena),
		spot->is_unmarked && !spot->flaw
			? "no statement is marked as beginning on this line, so the site is "
			  "inferred "
			  "from its instructions, which the compiler may have moved or merged"
			: NULL,
		spot->may_repeat ? "one pass over the line may fire both another site and this one"
				 : NULL,
		is_entry && !spot->stand_in && begins_with_loop(body, spot->copy, site->address)
			? "the function begins with a loop, so this fires in each round, and only "
			  "the first has the values that it was called with"
			: NULL,
		site->is_given ? rules_caution(body->resolver->rules, site->address) : NULL,
		site->verdict.kind == VERDICT_BOOT_ONLY
			? rules_runs_before_tracing(body->resolver->rules, body->symbol->address,
						    arena)
			: NULL,
	};

	for (size_t i = 0; i < COUNT_OF(warnings); i++) {
		if (warnings[i])
			vec_push(arena, &site->warnings, warnings[i]);
	}
}
