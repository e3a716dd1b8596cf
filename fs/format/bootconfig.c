/* Boot-time tracing: a block for each event, so that the files of several points can be joined. */
#include <errno.h>

#include "fs/event/boot_plan.h"
#include "fs/event/event_kind.h"
#include "fs/format/format.h"

enum {
	/* For the settings that go with the probes. */
	SPARE_BYTES = 508,
	SPARE_NODES = 32,
	NODES_PER_EVENT = 3, /* its name, `probes` and `enable` */
};

static const char *doubt_about(const struct abilities *abilities)
{
	if (abilities->are_assumed)
		return "the image does not show whether this kernel has CONFIG_BOOTTIME_TRACING; "
		       "if "
		       "not, it ignores bootconfig's probes: use cmdline";
	return "this kernel ignores bootconfig's probes, as it lacks CONFIG_BOOTTIME_TRACING: use "
	       "cmdline";
}

static bool check_kernel(const struct answer *answer, struct error *error)
{
	const struct abilities *abilities = answer->target->abilities;

	if (*event_kind_of(answer, strictest_kind(answer))->boot_suffix &&
	    abilities->boot_tracing && !abilities->return_suffix)
		return error_fail(
			error, ENOENT,
			"this kernel's bootconfig cannot define a return probe: use cmdline");
	return true;
}

static int compare_by_event(const void *left, const void *right)
{
	const struct probe *a = left, *b = right;

	/* An event is one block, so the nearest to the order of firing.h is the last line first. */
	if (a->event_number != b->event_number)
		return COMPARE(b->site->relative_line, a->site->relative_line)
			       ?: COMPARE(a->event_number, b->event_number);
	return COMPARE(a->site, b->site);
}

static bool write_blocks(const probe_vec *probes, struct text *text)
{
	const struct answer *answer = probes->items->answer;
	struct probe *sorted =
		arena_copy(answer->arena, probes->items, probes->count, sizeof(*sorted));
	size_t nodes = probes->count;

	sort_items(sorted, probes->count, sizeof(*sorted), compare_by_event);
	if (!answer->target->abilities->boot_tracing)
		text_printf(text, "# %s\n", doubt_about(answer->target->abilities));
	for (size_t i = 0; i < probes->count; i++) {
		const struct probe *probe = &sorted[i];
		bool is_first = !i || probe[-1].event_number != probe->event_number;
		bool is_last =
			i + 1 == probes->count || probe[1].event_number != probe->event_number;
		const char *value =
			arena_printf(answer->arena, "%s%s%s", probe->place,
				     event_kind_of(probe->answer, probe->site->kind)->boot_suffix,
				     probe->fields);

		if (strlen(probe->event) + strlen(value) > BOOTCONFIG_PROBE_LIMIT)
			return false;
		if (is_first) {
			text_printf(text, "ftrace.event.kprobes.%s {\n\tprobes = ", probe->event);
			nodes += NODES_PER_EVENT;
		}
		text_printf(text, "\"%s\"%s", value, is_last ? "\n\tenable\n}\n" : ",\n\t\t");
	}
	return text->length + SPARE_BYTES <= BOOTCONFIG_SIZE_LIMIT &&
	       nodes + SPARE_NODES <= boot_limits_of(answer->target).bootconfig_nodes;
}

static const struct boot_format bootconfig = {
	.name = "bootconfig",
	.budget = {BOOTCONFIG_NAME_LIMIT, MAX_ARGUMENTS,
		   BOOTCONFIG_PROBE_LIMIT - (sizeof("%return") - 1), .is_for_boot = true},
	.limit = "bootconfig's 243 characters a probe and 32 KB in all",
	.check_kernel = check_kernel,
	.write = write_blocks,
};

static bool check(const struct answer *answer, struct error *error)
{
	return boot_check(&bootconfig, answers_of_one(answer), error);
}

static void render(const struct answer *answer, struct text *text)
{
	boot_render(&bootconfig, answers_of_one(answer), text);
}

probe_vec bootconfig_probes(const struct answer *answer)
{
	return boot_probes(&bootconfig, answers_of_one(answer));
}

static void explain(const struct answer *answer, string_vec *lines)
{
	if (!answer->target->abilities->boot_tracing && has_boot_only_site(answer))
		vec_push(answer->arena, lines,
			 arena_printf(answer->arena, "bootconfig: %s",
				      doubt_about(answer->target->abilities)));
	if (answer->target->abilities->boot_tracing && asked_slots(answer, strictest_kind(answer)))
		vec_push(answer->arena, lines,
			 "bootconfig: it has no way to say maxactive, so the probe gets the "
			 "kernel's "
			 "default: use cmdline");
	boot_explain(&bootconfig, answer, lines);
}

const struct format bootconfig_format = {
	.name = "bootconfig",
	.audience = FOR_KERNELS,
	.detail = DETAIL_VALUES,
	.check = check,
	.render = render,
	.explain = explain,
};
