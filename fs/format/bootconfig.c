/* Boot-time tracing: a block for each event, so that the files of several points can be joined. */
#include "fs/event/slots.h"
#include "fs/format/boot.h"

#define NO_BOOT_TRACING                                                                      \
	"this kernel ignores bootconfig's probes, as it lacks CONFIG_BOOTTIME_TRACING: use " \
	"cmdline"

/* Some stable kernels have them too, but their images do not show it. */
#define MORE_NODES_SINCE KERNEL_VERSION(6, 3)

enum {
	NAME_LIMIT = 53,
	/* For an event's name and one value: the kernel builds its command in a small buffer. */
	LENGTH_LIMIT = 243,
	/* Of the whole bootconfig, less some room for the settings that go with the probes. */
	SIZE_LIMIT = 32767 - 512,
	NODE_LIMIT = 8192 - 32,
	OLD_NODE_LIMIT = 1024 - 32,
	NODES_PER_EVENT = 3, /* its name, `probes` and `enable` */
};

static const char *inability(const struct answer *answer)
{
	const struct abilities *abilities = answer->target->abilities;

	if (answer->point->is_return && abilities->boot_tracing && !abilities->return_suffix)
		return "this kernel's bootconfig cannot define a return probe: use cmdline";
	return NULL;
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

static bool write_blocks(const struct answer *answer, const probe_vec *probes, struct text *text)
{
	const struct abilities *abilities = answer->target->abilities;
	const char *suffix = answer->point->is_return ? "%return" : "";
	struct probe *sorted =
		arena_copy(answer->arena, probes->items, probes->count, sizeof(*sorted));
	size_t nodes = probes->count;

	sort_items(sorted, probes->count, sizeof(*sorted), compare_by_event);
	if (!abilities->boot_tracing)
		text_add(text, "# " NO_BOOT_TRACING "\n");
	for (size_t i = 0; i < probes->count; i++) {
		const struct probe *probe = &sorted[i];
		bool is_first = !i || probe[-1].event_number != probe->event_number;
		bool is_last =
			i + 1 == probes->count || probe[1].event_number != probe->event_number;
		const char *value =
			arena_printf(answer->arena, "%s%s%s", probe->place, suffix, probe->fields);

		if (strlen(probe->event) + strlen(value) > LENGTH_LIMIT)
			return false;
		if (is_first) {
			text_printf(text, "ftrace.event.kprobes.%s {\n\tprobes = ", probe->event);
			nodes += NODES_PER_EVENT;
		}
		text_printf(text, "\"%s\"%s", value, is_last ? "\n\tenable\n}\n" : ",\n\t\t");
	}
	return text->length <= SIZE_LIMIT &&
	       nodes <= (abilities->version >= MORE_NODES_SINCE ? NODE_LIMIT : OLD_NODE_LIMIT);
}

static const struct boot_format bootconfig = {
	.name = "bootconfig",
	.dialect = {NAME_LIMIT, MAX_ARGUMENTS, LENGTH_LIMIT - (sizeof("%return") - 1), true},
	.limit = "bootconfig's 243 characters a probe and 32 KB in all",
	.inability = inability,
	.write = write_blocks,
};

static const char *obstacle(const struct answer *answer)
{
	return boot_obstacle(&bootconfig, answer);
}

static void render(const struct answer *answer, struct text *text)
{
	boot_render(&bootconfig, answer, text);
}

static void explain(const struct answer *answer, string_vec *lines)
{
	if (!answer->target->abilities->boot_tracing && has_boot_only_site(answer))
		vec_push(answer->arena, lines, "bootconfig: " NO_BOOT_TRACING);
	if (answer->target->abilities->boot_tracing && asked_slots(answer))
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
	.obstacle = obstacle,
	.render = render,
	.explain = explain,
};
