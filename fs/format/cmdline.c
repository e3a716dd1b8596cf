/* Kernel arguments that define probes at boot, for kernels without bootconfig. */
#include <errno.h>

#include "fs/event/boot_plan.h"
#include "fs/event/event_name.h"
#include "fs/event/firing.h"
#include "fs/event/padding.h"
#include "fs/format/format.h"

enum {
	OTHER_ARGUMENTS_ROOM = 256, /* for root=, console= and the like */
};

static size_t length_limit(const struct target *target)
{
	size_t size = MIN(boot_limits_of(target).command_line_size, MAX_DEFINITION_LENGTH);

	return size - MIN(size / 2, OTHER_ARGUMENTS_ROOM);
}

static bool check_kernel(const struct answer *answer, struct error *error)
{
	return answer->target->abilities->kprobe_cmdline ||
	       error_fail(error, ENOENT, "this kernel does not know the argument kprobe_event=");
}

static bool write_arguments(const probe_vec *probes, struct text *text)
{
	AUTO_ARENA struct arena arena = {0};
	probe_vec ordered = {arena_copy(&arena, probes->items, probes->count, sizeof(struct probe)),
			     probes->count, probes->count};
	struct names groups = {0};

	put_in_definition_order(&ordered);
	vec_each(probe, &ordered) {
		text_add(text, probe == ordered.items ? "kprobe_event=" : ";");

		size_t start = text->length;

		text_add(text, probe_line(probe));
		names_add(&groups, event_group(probe->answer));
		for (char *space = text->bytes + start; (space = strchr(space, ' '));)
			*space = ',';
	}
	/* The probes are switched on anyway, but only this gives the buffer its full size. */
	vec_each(group, &groups.strings)
		text_printf(text, "%s%s:*", group == groups.strings.items ? " trace_event=" : ",",
			    *group);
	text_add(text, "\n");
	names_release(&groups);
	return text->length <= length_limit(probes->items->answer->target);
}

static const struct boot_format cmdline = {
	.name = "cmdline",
	.budget = {MAX_EVENT_NAME, MAX_ARGUMENTS, MAX_DEFINITION_LENGTH, .is_for_lines = true,
		   .is_for_boot = true},
	.limit = "the kernel's command line",
	.check_kernel = check_kernel,
	.write = write_arguments,
};

static bool check(const struct answer *answer, struct error *error)
{
	return boot_check(&cmdline, answers_of_one(answer), error);
}

static void render(const struct answer *answer, struct text *text)
{
	boot_render(&cmdline, answers_of_one(answer), text);
}

static void explain(const struct answer *answer, string_vec *lines)
{
	boot_explain(&cmdline, answer, lines);
}

const struct format cmdline_format = {
	.name = "cmdline",
	.audience = FOR_KERNELS,
	.detail = DETAIL_VALUES,
	.check = check,
	.render = render,
	.explain = explain,
};
