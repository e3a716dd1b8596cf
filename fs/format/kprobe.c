/* Lines for kprobe_events, and for uprobe_events, whose syntax is the same. */
#include "fs/event/event_name.h"
#include "fs/event/firing.h"
#include "fs/event/padding.h"
#include "fs/event/slots.h"

/* What stands before the colon. */
static const char *probe_kind(const struct answer *answer)
{
	if (!answer->point->is_return)
		return "p";
	return asked_slots(answer) ? arena_printf(answer->arena, "r%u", asked_slots(answer)) : "r";
}

struct dialect tracefs_dialect(const struct answer *answer)
{
	return (struct dialect){
		.name_limit = MAX_EVENT_NAME,
		.field_limit = MAX_ARGUMENTS,
		.length_limit = MAX_DEFINITION_LENGTH - strlen(probe_kind(answer)) - strlen(":/ ") -
				strlen(event_group(answer)),
	};
}

const char *tracefs_line(const struct answer *answer, const struct probe *probe)
{
	return arena_printf(answer->arena, "%s:%s/%s %s%s", probe_kind(answer), event_group(answer),
			    probe->event, probe->place, probe->fields);
}

static probe_vec plan(const struct answer *answer)
{
	struct dialect dialect = tracefs_dialect(answer);

	return plan_probes(answer, &dialect);
}

void add_tracefs_lines(const struct answer *answer, struct text *text)
{
	probe_vec planned = plan(answer);
	probe_vec probes = in_order_of_definition(answer, &planned);

	vec_each(probe, &probes) {
		text_add(text, tracefs_line(answer, probe));
		text_add(text, "\n");
	}
}

static const char *obstacle(const struct answer *answer)
{
	return count_given_sites(answer, false) ? NULL : "no site here can be probed";
}

static void render(const struct answer *answer, struct text *text)
{
	AUTO_TEXT struct text lines = {0};

	add_tracefs_lines(answer, &lines);
	add_padded_lines(text, text_string(&lines));
}

static void explain(const struct answer *answer, string_vec *lines)
{
	probe_vec probes = plan(answer);

	explain_cuts(answer, &probes, tracefs_format(answer->target)->name,
		     "the kernel's limits of 128 fields, 3072 bytes and 4094 characters", lines);
	if (answer->point->is_return && probes.count)
		vec_push(answer->arena, lines, missed_returns_warning(answer));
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
	.obstacle = obstacle,
	.render = render,
	.explain = explain,
};

const struct format uprobe_format = {
	.name = "uprobe",
	.audience = FOR_PROGRAMS,
	.detail = DETAIL_VALUES,
	.obstacle = obstacle,
	.render = render,
	.explain = explain_for_program,
};
