#include "fs/format/boot.h"

/* Leaves in `text` the point with at most `field_limit` fields at each site. */
static bool fits(const struct boot_format *format, const struct answer *answer, size_t field_limit,
		 probe_vec *probes, struct text *text)
{
	struct dialect dialect = format->dialect;

	dialect.field_limit = field_limit;
	*probes = plan_probes(answer, &dialect);
	text_truncate(text, 0);
	return format->write(answer, probes, text);
}

/* For a point that fits without any fields. */
static probe_vec fit(const struct boot_format *format, const struct answer *answer,
		     struct text *text)
{
	size_t field_limit = format->dialect.field_limit;
	probe_vec probes;

	while (!fits(format, answer, field_limit, &probes, text) && field_limit) {
		size_t most = 1;

		vec_each(probe, &probes)
			most = MAX(most, probe->field_count);
		field_limit = most - 1;
	}
	return probes;
}

const char *boot_obstacle(const struct boot_format *format, const struct answer *answer)
{
	size_t count = count_given_sites(answer, true);
	const char *inability = format->inability(answer);
	AUTO_TEXT struct text text = {0};
	probe_vec probes;

	if (!count)
		return "no site here can be probed";
	if (inability || fits(format, answer, 0, &probes, &text))
		return inability;
	return arena_printf(answer->arena, "%zu site%s will not fit %s", count, plural(count),
			    format->limit);
}

void boot_render(const struct boot_format *format, const struct answer *answer, struct text *text)
{
	AUTO_TEXT struct text fitted = {0};

	fit(format, answer, &fitted);
	text_add(text, text_string(&fitted));
}

void boot_explain(const struct boot_format *format, const struct answer *answer, string_vec *lines)
{
	AUTO_TEXT struct text text = {0};

	/* What the kernel lacks is no news about a point that can be probed after boot. */
	if (!count_given_sites(answer, true) ||
	    (format->inability(answer) && !has_boot_only_site(answer)))
		return;

	const char *obstacle = boot_obstacle(format, answer);

	if (obstacle) {
		vec_push(answer->arena, lines,
			 arena_printf(answer->arena, "%s: left out: %s", format->name, obstacle));
		return;
	}

	probe_vec probes = fit(format, answer, &text);

	explain_cuts(answer, &probes, format->name, format->limit, lines);
}

bool has_boot_only_site(const struct answer *answer)
{
	vec_each(site, &answer->point->sites) {
		if (site->verdict.kind == VERDICT_BOOT_ONLY && !site_obstacle(site))
			return true;
	}
	return false;
}
