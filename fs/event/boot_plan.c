#include "fs/event/boot_plan.h"

#include <errno.h>

/* Some stable kernels have them too, but their images do not show it. */
#define MORE_NODES_SINCE KERNEL_VERSION(6, 3)

enum {
	USUAL_COMMAND_LINE_SIZE = 1024 /* if the image does not tell */
};

struct boot_limits boot_limits_of(const struct target *target)
{
	const struct image *kernel =
		target->kernel ? resolver_image(target->kernel) : target->image;
	const struct kernel_traits *traits = &kernel->arch->kernel;
	const struct symbol *buffer = symbol_named(&kernel->symbols, "boot_command_line");
	uint32_t version = target->abilities->version;
	uint64_t size = buffer && buffer->size ? buffer->size : USUAL_COMMAND_LINE_SIZE;

	if (traits->short_command_line &&
	    (!traits->short_command_line_until || version < traits->short_command_line_until))
		size = MIN(size, traits->short_command_line);
	return (struct boot_limits){(size_t)size, version >= MORE_NODES_SINCE ? 8192 : 1024};
}

/* Leaves in `text` the points with at most `field_limit` fields at each site. */
static bool fits(const struct boot_format *format, struct answers answers, size_t field_limit,
		 probe_vec *probes, struct text *text)
{
	struct budget budget = format->budget;

	budget.field_limit = field_limit;
	*probes = plan_probes(answers, &budget);
	text_truncate(text, 0);
	return format->write(probes, text);
}

/* For points that fit without any fields. */
static probe_vec fit(const struct boot_format *format, struct answers answers, struct text *text)
{
	size_t field_limit = format->budget.field_limit;
	probe_vec probes;

	while (!fits(format, answers, field_limit, &probes, text) && field_limit) {
		size_t most = 1;

		vec_each(probe, &probes)
			most = MAX(most, probe->field_count);
		field_limit = most - 1;
	}
	return probes;
}

bool boot_check(const struct boot_format *format, struct answers answers, struct error *error)
{
	size_t count = count_given_sites(answers, true);
	AUTO_TEXT struct text text = {0};
	probe_vec probes;

	if (!count)
		return error_fail(error, ENOENT, "no site here can be probed");
	for (size_t i = 0; i < answers.count; i++) {
		if (!format->check_kernel(&answers.items[i], error))
			return false;
	}
	return fits(format, answers, 0, &probes, &text) ||
	       error_fail(error, ENOENT, "%zu site%s will not fit %s", count, plural(count),
			  format->limit);
}

void boot_render(const struct boot_format *format, struct answers answers, struct text *text)
{
	AUTO_TEXT struct text fitted = {0};

	fit(format, answers, &fitted);
	text_add(text, text_string(&fitted));
}

probe_vec boot_probes(const struct boot_format *format, struct answers answers)
{
	AUTO_TEXT struct text text = {0};
	struct error error;

	return boot_check(format, answers, &error) ? fit(format, answers, &text) : (probe_vec){0};
}

void boot_explain(const struct boot_format *format, const struct answer *answer, string_vec *lines)
{
	struct answers one = answers_of_one(answer);
	AUTO_TEXT struct text text = {0};
	struct error error;

	/* What the kernel lacks is no news about a point that can be probed after boot. */
	if (!count_given_sites(one, true) ||
	    (!format->check_kernel(answer, &error) && !has_boot_only_site(answer)))
		return;
	if (!boot_check(format, one, &error)) {
		vec_push(answer->arena, lines,
			 arena_printf(answer->arena, "%s: left out: %s", format->name, error.text));
		return;
	}
	probe_vec probes = fit(format, one, &text);

	explain_cuts(answer, &probes, format->name, format->limit, lines);
}

bool has_boot_only_site(const struct answer *answer)
{
	vec_each(site, &answer->point->sites) {
		if (site->verdict.kind == VERDICT_BOOT_ONLY && site_is_given_at_boot(site))
			return true;
	}
	return false;
}
