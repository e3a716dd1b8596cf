/* A line for each thing that is left out, cut or doubtful, with the reason. */
#include "fs/event/plan.h"

/* The same remark on a field at any number of sites. */
struct remark {
	const struct field *field;
	const struct site *first_site;
	size_t site_count;
};

PRINTF(3, 4)
static void add_line(const struct answer *answer, string_vec *lines, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	vec_push(answer->arena, lines, arena_vprintf(answer->arena, format, values));
	va_end(values);
}

static const char *withheld_line(const struct answer *answer, const struct site *site)
{
	struct dialect dialect = tracefs_dialect(answer);

	if (!site->place.base)
		return "";

	struct probe probe = lone_probe(answer, site, &dialect);

	return arena_printf(answer->arena, "; withheld: %s", tracefs_line(answer, &probe));
}

static void explain_site(const struct answer *answer, const struct site *site, string_vec *lines)
{
	const char *label = site_label(site, answer->arena);
	const char *reason = site->verdict.reason ?: "the kernel refuses it";

	if (site_obstacle(site))
		add_line(answer, lines, "%s: left out: %s%s", label, site_obstacle(site),
			 withheld_line(answer, site));
	else if (!site_is_given(answer, site, false))
		add_line(answer, lines, "%s: left out of kprobe: %s%s", label, reason,
			 withheld_line(answer, site));
	else if (site->verdict.kind != VERDICT_ACCEPTED)
		add_line(answer, lines, "%s: given out unchecked: %s", label, reason);
	vec_each(warning, &site->warnings)
		add_line(answer, lines, "%s: %s", label, *warning);
}

static void explain_remark(const struct answer *answer, const struct remark *remark,
			   size_t given_count, string_vec *lines)
{
	const struct field *field = remark->field;
	const char *where = "";

	if (given_count > 1 && remark->site_count == 1)
		where = arena_printf(answer->arena, " at 1 of %zu sites (%s)", given_count,
				     site_label(remark->first_site, answer->arena));
	else if (given_count > 1)
		where = arena_printf(answer->arena, " at %zu of %zu sites", remark->site_count,
				     given_count);
	add_line(answer, lines, "%s: %s%s: %s", field->name, field->fetch ? "doubtful" : "left out",
		 where, field->note ?: "it cannot be had here");
}

static void explain_fields(const struct answer *answer, string_vec *lines)
{
	VEC(struct remark) remarks = {0};
	struct names keys = {0};
	size_t given_count = 0;

	vec_each(site, &answer->point->sites) {
		if (site_obstacle(site))
			continue;
		given_count++;
		vec_each(field, &site->fields) {
			if (field->fetch && !field->is_doubtful)
				continue;

			uint32_t number = names_add(&keys, arena_printf(answer->arena, "%s %d %s",
									field->name, !field->fetch,
									field->note ?: ""));

			if (number >= remarks.count)
				vec_push(answer->arena, &remarks, (struct remark){field, site, 1});
			else
				remarks.items[number].site_count++;
		}
	}
	names_release(&keys);
	vec_each(remark, &remarks)
		explain_remark(answer, remark, given_count, lines);
}

string_vec why_lines(const struct answer *answer)
{
	const struct format *format;
	string_vec lines = {0};

	vec_each(note, &answer->point->notes)
		vec_push(answer->arena, &lines, *note);
	if (!answer->point->sites.count) {
		if (!lines.count)
			add_line(answer, &lines, "there is no code here to put a probe on");
		return lines;
	}
	vec_each(site, &answer->point->sites)
		explain_site(answer, site, &lines);
	explain_fields(answer, &lines);
	for (size_t i = 0; (format = format_at(i)); i++) {
		if (format->explain && format_suits(format, answer->target))
			format->explain(answer, &lines);
	}
	return lines;
}

static void render(const struct answer *answer, struct text *text)
{
	string_vec lines = why_lines(answer);

	vec_each(line, &lines) {
		text_add_clean(text, *line);
		text_add(text, "\n");
	}
}

const struct format why_format = {
	.name = "why",
	.detail = DETAIL_FULL,
	.render = render,
};
