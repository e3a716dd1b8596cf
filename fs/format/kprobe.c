/* Lines for kprobe_events, and for uprobe_events, whose syntax is the same. */
#include <errno.h>

#include "fs/event/event_kind.h"
#include "fs/event/firing.h"
#include "fs/event/padding.h"
#include "fs/format/format.h"

static void add_lines(const struct answer *answer, struct text *text,
		      void (*add)(struct text *text, const char *line))
{
	probe_vec probes = plan_probes(answers_of_one(answer), &tracefs_budget);
	AUTO_TEXT struct text line = {0};

	put_in_definition_order(&probes);
	vec_each(probe, &probes) {
		text_truncate(&line, 0);
		probe_spell(probe, &line);
		text_add(&line, "\n");
		add(text, line.bytes);
	}
}

void add_tracefs_lines(const struct answer *answer, struct text *text)
{
	add_lines(answer, text, text_add);
}

static bool check(const struct answer *answer, struct error *error)
{
	return count_given_sites(answers_of_one(answer), false) ||
	       error_fail(error, ENOENT, "no site here can be probed");
}

static void render(const struct answer *answer, struct text *text)
{
	add_lines(answer, text, add_padded_lines);
}

static void explain(const struct answer *answer, string_vec *lines)
{
	probe_vec probes = plan_probes(answers_of_one(answer), &tracefs_budget);

	explain_cuts(answer, &probes, tracefs_format(answer->target)->name,
		     "the kernel's limits of 128 fields, 3072 bytes and 4094 characters", lines);
	const struct event_kind *kind = event_kind_of(answer, strictest_kind(answer));

	if (kind->losses && probes.count)
		vec_push(answer->arena, lines, kind->losses(answer));
}

static void explain_for_program(const struct answer *answer, string_vec *lines)
{
	explain(answer, lines);
	vec_push(answer->arena, lines,
		 "a user program has no bootconfig or cmdline: only the kernel is probed at boot");
}

const struct format kprobe_format = {
	.name = "kprobe",
	.audience = FOR_KERNELS,
	.detail = DETAIL_VALUES,
	.check = check,
	.render = render,
	.explain = explain,
};

const struct format uprobe_format = {
	.name = "uprobe",
	.audience = FOR_PROGRAMS,
	.detail = DETAIL_VALUES,
	.check = check,
	.render = render,
	.explain = explain_for_program,
};
