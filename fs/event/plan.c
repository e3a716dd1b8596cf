#include "fs/event/plan.h"

#include <inttypes.h>

#include "fs/event/event_name.h"

enum {
	MAX_RECORD_SIZE = 3072, /* of the fields of an event, not counting the text of strings */
	STRING_FIELD_SIZE = 4,
};

/* The events so far, while sites are being sorted into them. */
struct planner {
	const struct answer *answer;
	const struct dialect *dialect;
	struct names stems;
	u32_vec events_of_stem;
	struct names lines; /* each probe as the kernel compares it with others */
	u32_vec repeats_of_line;
	struct names keys; /* for each event, what a probe must have to join it */
	string_vec events;
};

static size_t element_size(const char *type, size_t word_size)
{
	if (strchr(type, '/'))
		return strtoul(strchr(type, '/') + 1, NULL, 10) / 8;
	if (*type && is_digit(type[1]))
		return strtoul(type + 1, NULL, 10) / 8;
	if (starts_with(type, "char"))
		return 1;
	return starts_with(type, "symbol") ? word_size : STRING_FIELD_SIZE;
}

static size_t field_size(const struct field *field, size_t word_size)
{
	if (!field->type)
		return word_size;

	const char *bracket = strchr(field->type, '[');

	return element_size(field->type, word_size) *
	       (bracket ? strtoul(bracket + 1, NULL, 10) : 1);
}

static void add_field(struct text *text, const struct field *field)
{
	text_add(text, " ");
	text_add(text, field->name);
	text_add(text, "=");
	text_add(text, field->fetch);
	if (field->type) {
		text_add(text, ":");
		text_add(text, field->type);
	}
}

static void fit_fields(const struct answer *answer, const struct dialect *dialect,
		       struct probe *probe)
{
	size_t taken = strlen(probe->event) + ORDINAL_ROOM + strlen(probe->place);
	const field_vec *fields = &probe->site->fields;
	AUTO_TEXT struct text text = {0};
	size_t length = 0;
	size_t size = 0;

	for (; probe->first_cut < fields->count; probe->first_cut++) {
		const struct field *field = &fields->items[probe->first_cut];

		if (!field->fetch)
			continue;
		add_field(&text, field);
		size += field_size(field, answer->target->image->word_size);
		if (probe->field_count == dialect->field_limit || size > MAX_RECORD_SIZE ||
		    taken + text.length > dialect->length_limit)
			break;
		length = text.length;
		probe->field_count++;
	}
	probe->fields = arena_strndup(answer->arena, text_string(&text), length);
}

struct probe lone_probe(const struct answer *answer, const struct site *site,
			const struct dialect *dialect)
{
	struct probe probe = {
		.site = site,
		.event = event_stem(answer, site, dialect->name_limit),
		.place = spell_place(&site->place, answer->arena),
	};

	if (site->reference_counter)
		probe.place = arena_printf(answer->arena, "%s(0x%" PRIx64 ")", probe.place,
					   site->reference_counter);
	fit_fields(answer, dialect, &probe);
	return probe;
}

/* How many times a string has come, this time included. */
static uint32_t tally(struct names *names, u32_vec *counts, const char *string, struct arena *arena)
{
	uint32_t number = names_add(names, string);

	if (number == counts->count)
		vec_push(arena, counts, 0);
	return ++counts->items[number];
}

/*
 * Probes may share an event if the names and types of their fields agree. The kernel refuses the
 * very same probe twice, so each repeat of one needs an event of its own.
 */
static const char *event_key(struct planner *planner, const struct probe *probe)
{
	struct arena *arena = planner->answer->arena;
	AUTO_TEXT struct text key = {0};

	if (!planner->answer->target->abilities->shared_events)
		return arena_printf(arena, "%zu", planner->events.count);

	const char *line =
		arena_printf(arena, "%s %s%s", probe->event, probe->place, probe->fields);

	text_printf(&key, "%s %" PRIu32, probe->event,
		    tally(&planner->lines, &planner->repeats_of_line, line, arena));
	for (size_t i = 0; i < probe->first_cut; i++) {
		const struct field *field = &probe->site->fields.items[i];

		if (field->fetch)
			text_printf(&key, " %s:%s", field->name, field->type ?: "");
	}
	return arena_strdup(arena, key.bytes);
}

static void join_event(struct planner *planner, struct probe *probe)
{
	struct arena *arena = planner->answer->arena;

	probe->event_number = names_add(&planner->keys, event_key(planner, probe));
	if (probe->event_number == planner->events.count) {
		uint32_t ordinal =
			tally(&planner->stems, &planner->events_of_stem, probe->event, arena);

		vec_push(arena, &planner->events,
			 event_name(probe->event, ordinal, planner->dialect->name_limit, arena));
	}
	probe->event = planner->events.items[probe->event_number];
}

probe_vec plan_probes(const struct answer *answer, const struct dialect *dialect)
{
	struct planner planner = {.answer = answer, .dialect = dialect};
	probe_vec probes = {0};

	vec_each(site, &answer->point->sites) {
		if (site_is_given(answer, site, dialect->is_for_boot))
			vec_push(answer->arena, &probes, lone_probe(answer, site, dialect));
	}
	if (probes.count == 1)
		return probes;
	vec_each(probe, &probes)
		join_event(&planner, probe);
	names_release(&planner.stems);
	names_release(&planner.lines);
	names_release(&planner.keys);
	return probes;
}

void explain_cuts(const struct answer *answer, const probe_vec *probes, const char *format,
		  const char *limit, string_vec *lines)
{
	AUTO_TEXT struct text list = {0};
	struct names cut = {0};
	size_t site_count = 0;

	vec_each(probe, probes) {
		const field_vec *fields = &probe->site->fields;

		site_count += probe->first_cut < fields->count;
		for (size_t i = probe->first_cut; i < fields->count; i++) {
			if (fields->items[i].fetch)
				names_add(&cut, fields->items[i].name);
		}
	}
	vec_each(name, &cut.strings)
		text_printf(&list, "%s%s", list.length ? ", " : "", *name);
	names_release(&cut);
	if (site_count)
		vec_push(answer->arena, lines,
			 arena_printf(answer->arena,
				      "%s: cut at %zu of %zu site%s, to fit %s; name the arguments "
				      "that you need: %s",
				      format, site_count, probes->count, plural(probes->count),
				      limit, list.bytes));
}
