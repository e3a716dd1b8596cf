/*
 * A line for each thing that is left out, cut or doubtful: "SUBJECT: CODE: sentence". The codes
 * are fixed, since scripts and `apply` go by them. docs/tree.md lists them.
 */
#include "fs/event/plan.h"
#include "fs/event/spelling.h"
#include "fs/format/format.h"

static const char *const remark_codes[] = {
	[REMARK_PLAIN] = "",
	[REMARK_MAY_MISLEAD] = "may mislead: ",
	[REMARK_TOO_EARLY] = "too early: ",
};

const char *remark_spelling(const struct remark *remark, struct arena *arena)
{
	return arena_printf(arena, "%s%s%s%s", remark->subject ?: "", remark->subject ? ": " : "",
			    remark_codes[remark->code], remark->sentence);
}

/* The same remark on a field at any number of sites. */
struct field_remark {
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
	if (!site->place.base)
		return "";
	struct probe probe = lone_probe(answer, site, &tracefs_budget);

	return arena_printf(answer->arena, "; withheld: %s", probe_line(&probe));
}

static void explain_site(const struct answer *answer, const struct site *site, string_vec *lines)
{
	const char *label = site_label(site, answer->arena);

	if (!site_is_given(site))
		add_line(answer, lines, "%s: %s: %s%s", label,
			 site_is_given_at_boot(site) ? "left out of kprobe" : "left out",
			 site->omission.sentence, withheld_line(answer, site));
	else if (site->verdict.kind != VERDICT_ACCEPTED)
		add_line(answer, lines, "%s: given out unchecked: %s", label, site->verdict.reason);
	vec_each(warning, &site->warnings)
		add_line(answer, lines, "%s: %s", label, remark_spelling(warning, answer->arena));
}

static void explain_remark(const struct answer *answer, const struct field_remark *remark,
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
	VEC(struct field_remark) remarks = {0};
	struct names keys = {0};
	size_t given_count = 0;

	vec_each(site, &answer->point->sites) {
		if (!site_is_given_at_boot(site))
			continue;
		given_count++;
		vec_each(field, &site->fields) {
			if (field->fetch && !field->is_doubtful)
				continue;

			uint32_t number = names_add(&keys, arena_printf(answer->arena, "%s %d %s",
									field->name, !field->fetch,
									field->note ?: ""));

			if (number >= remarks.count)
				vec_push(answer->arena, &remarks,
					 (struct field_remark){field, site, 1});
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
		vec_push(answer->arena, &lines, remark_spelling(note, answer->arena));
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
