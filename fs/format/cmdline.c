/* Kernel arguments that define probes at boot, for kernels without bootconfig. */
#include "fs/event/event_name.h"
#include "fs/event/firing.h"
#include "fs/event/padding.h"
#include "fs/format/boot.h"

enum {
	USUAL_COMMAND_LINE_SIZE = 1024, /* if the image does not tell */
	OTHER_ARGUMENTS_ROOM = 256,	/* for root=, console= and the like */
};

static size_t length_limit(const struct target *target)
{
	const struct image *kernel =
		target->kernel ? resolver_image(target->kernel) : target->image;
	const struct symbol *buffer = symbol_named(&kernel->symbols, "boot_command_line");
	uint64_t size = buffer && buffer->size ? buffer->size : USUAL_COMMAND_LINE_SIZE;
	const struct kernel_traits *traits = &kernel->arch->kernel;

	if (traits->short_command_line &&
	    (!traits->short_command_line_until ||
	     target->abilities->version < traits->short_command_line_until))
		size = MIN(size, traits->short_command_line);
	size = MIN(size, MAX_DEFINITION_LENGTH);
	return (size_t)(size - MIN(size / 2, OTHER_ARGUMENTS_ROOM));
}

static const char *inability(const struct answer *answer)
{
	if (!answer->target->abilities->kprobe_cmdline)
		return "this kernel does not know the argument kprobe_event=";
	return NULL;
}

static bool write_arguments(const struct answer *answer, const probe_vec *probes, struct text *text)
{
	probe_vec ordered = in_order_of_definition(answer, probes);

	vec_each(probe, &ordered) {
		text_add(text, probe == ordered.items ? "kprobe_event=" : ";");

		size_t start = text->length;

		text_add(text, tracefs_line(answer, probe));
		for (char *space = text->bytes + start; (space = strchr(space, ' '));)
			*space = ',';
	}
	/* The probes are switched on anyway, but only this gives the buffer its full size. */
	text_printf(text, " trace_event=%s:*\n", event_group(answer));
	return text->length <= length_limit(answer->target);
}

static const struct boot_format cmdline = {
	.name = "cmdline",
	.dialect = {MAX_EVENT_NAME, MAX_ARGUMENTS, MAX_DEFINITION_LENGTH, true},
	.limit = "the kernel's command line",
	.inability = inability,
	.write = write_arguments,
};

static const char *obstacle(const struct answer *answer)
{
	return boot_obstacle(&cmdline, answer);
}

static void render(const struct answer *answer, struct text *text)
{
	boot_render(&cmdline, answer, text);
}

static void explain(const struct answer *answer, string_vec *lines)
{
	boot_explain(&cmdline, answer, lines);
}

const struct format cmdline_format = {
	.name = "cmdline",
	.audience = FOR_KERNELS,
	.detail = DETAIL_VALUES,
	.obstacle = obstacle,
	.render = render,
	.explain = explain,
};
