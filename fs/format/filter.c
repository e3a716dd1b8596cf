/*
 * A filter, which is part of the file's name, as each event takes it. A row is GROUP/EVENT and the
 * filter, or "warning" and a sentence, with a tab between. `apply` only looks its events up here.
 */
#include "fs/event/event_name.h"
#include "fs/event/filtering.h"
#include "fs/format/format.h"
#include "resolver/base/job.h"

static void add_row(struct text *text, const char *key, const char *value)
{
	text_printf(text, "%s\t", key);
	text_add_clean(text, value);
	text_add(text, "\n");
}

/* The probes of an event agree in their fields' names and sizes, but need not in their C types. */
static void add_events(const struct answer *answer, struct filtering *filtering, const char *group,
		       probe_vec probes, struct text *text)
{
	const char **filters = arena_alloc(answer->arena, probes.count, sizeof(*filters));

	vec_each(probe, &probes) {
		const char *event = arena_printf(answer->arena, "%s/%s", group, probe->event);
		const char *filter = filter_for_probe(filtering, probe);
		const char **first = &filters[probe->event_number];

		if (!*first)
			add_row(text, event, *first = filter);
		else if (!str_equal(*first, filter))
			vec_push(answer->arena, &filtering->warnings,
				 arena_printf(
					 answer->arena,
					 "at the sites of %s the filter means different things, "
					 "and it is right only for the first",
					 probe->event));
		if (job_has_failed())
			return;
	}
}

static void render(const struct answer *answer, struct text *text)
{
	struct filtering filtering = {.filter = answer->query->filter};

	add_events(answer, &filtering, event_group(answer),
		   plan_probes(answers_of_one(answer), &tracefs_budget), text);
	if (format_suits(&bootconfig_format, answer->target))
		add_events(answer, &filtering, "kprobes", bootconfig_probes(answer), text);
	vec_sort_unique(&filtering.warnings, compare_strings);
	vec_each(warning, &filtering.warnings)
		add_row(text, "warning", *warning);
}

static bool check(const struct answer *answer, struct error *error)
{
	return answer->query->filter || error_fail(error, ENOENT, "%s", strerror(ENOENT));
}

const struct format filter_format = {
	.name = "filter",
	.detail = DETAIL_FULL,
	.takes_filter = true,
	.check = check,
	.render = render,
};
