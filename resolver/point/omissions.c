#include "resolver/point/omissions.h"

#include "resolver/base/text.h"

void omit_by_target(const struct resolver_options *options, struct site *site, struct arena *arena)
{
	enum verdict_kind verdict = site->verdict.kind;
	struct error error;

	if (verdict != VERDICT_ACCEPTED && !options->unchecked)
		site_omit(site,
			  verdict == VERDICT_BOOT_ONLY ? OMISSION_AFTER_BOOT : OMISSION_VERDICT,
			  site->verdict.reason);
	if (site->place.base && !options->dialect->check_place(&site->place, &error))
		site_omit(site, OMISSION_UNSPELLABLE, arena_strdup(arena, error.text));
}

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

	if (spot->flaw >= FLAW_DISPLACED)
		site_omit(site, OMISSION_NOT_ITS_LINE, sentence);
	else if (takes_flaws)
		vec_push(arena, &site->warnings,
			 {.code = REMARK_MAY_MISLEAD, .sentence = sentence});
	else
		site_omit(site, OMISSION_MISLEADING, sentence);
}
