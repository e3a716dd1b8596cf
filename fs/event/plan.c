#include "fs/event/plan.h"

#include <inttypes.h>

#include "fs/event/event_kind.h"
#include "fs/event/event_name.h"
#include "fs/event/padding.h"
#include "fs/event/spelling.h"

enum {
	MAX_RECORD_SIZE = 3072, /* of the fields of an event, not counting the text of strings */
};

/* The events so far, while sites are being sorted into them. */
struct planner {
	struct arena *arena;
	const struct budget *budget;
	struct names stems;
	u32_vec events_of_stem;
	struct names lines; /* each probe as the kernel compares it with others */
	u32_vec repeats_of_line;
	struct names keys; /* for each event, what a probe must have to join it */
	struct names events;
};

const struct budget tracefs_budget = {MAX_EVENT_NAME, MAX_ARGUMENTS, MAX_DEFINITION_LENGTH,
				      .is_for_lines = true};

/* What stands before the event's name. */
static const char *heading_of(const struct probe *probe)
{
	const struct answer *answer = probe->answer;
	uint32_t slots = asked_slots(answer, probe->site->kind);

	/* With a precision of 0, a 0 has no digits. */
	return arena_printf(answer->arena, "%c%.0u:%s/", event_kind_of(answer, probe->site->kind)->letter, slots,
			    event_group(answer));
}

const char *probe_line(const struct probe *probe)
{
	return arena_printf(probe->answer->arena, "%s%s %s%s", heading_of(probe),
			    probe->event, probe->place, probe->fields);
}

static bool is_given(const struct site *site, bool at_boot)
{
	return at_boot ? site_is_given_at_boot(site) : site_is_given(site);
}

size_t count_given_sites(struct answers answers, bool at_boot)
{
	size_t count = 0;

	vec_each(answer, &answers) {
		vec_each(site, &answer->point->sites)
			count += is_given(site, at_boot);
	}
	return count;
}

static void fit_fields(const struct answer *answer, const struct budget *budget,
		       struct probe *probe)
{
	size_t taken = (budget->is_for_lines ? strlen(heading_of(probe)) + strlen(" ") : 0) +
		       strlen(probe->event) + ORDINAL_ROOM + strlen(probe->place);
	const field_vec *fields = &probe->site->fields;
	AUTO_TEXT struct text text = {0};
	size_t length = 0;
	size_t size = 0;

	for (; probe->first_cut < fields->count; probe->first_cut++) {
		const struct field *field = &fields->items[probe->first_cut];

		if (!field->fetch)
			continue;
		text_add(&text, " ");
		text_add(&text, field->name);
		text_add(&text, "=");
		field_spell(field, &text);
		size += cast_size(field->cast, answer->target->image->word_size);
		if (probe->field_count == budget->field_limit || size > MAX_RECORD_SIZE ||
		    taken + text.length > budget->length_limit)
			break;
		length = text.length;
		probe->field_count++;
	}
	probe->fields = arena_strndup(answer->arena, text_string(&text), length);
}

struct probe lone_probe(const struct answer *answer, const struct site *site,
			const struct budget *budget)
{
	struct probe probe = {
		.answer = answer,
		.site = site,
		.event = event_stem(answer, site, budget->name_limit),
		.place = place_spelling(&site->place, answer->arena),
	};

	if (site->reference_counter)
		probe.place = arena_printf(answer->arena, "%s(0x%" PRIx64 ")", probe.place,
					   site->reference_counter);
	fit_fields(answer, budget, &probe);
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
	struct arena *arena = planner->arena;
	AUTO_TEXT struct text key = {0};

	if (!probe->answer->target->abilities->shared_events)
		return arena_printf(arena, "%zu", planner->events.strings.count);

	text_printf(&key, "%s%s %" PRIu32, heading_of(probe), probe->event,
		    tally(&planner->lines, &planner->repeats_of_line, probe_line(probe), arena));
	for (size_t i = 0; i < probe->first_cut; i++) {
		const struct field *field = &probe->site->fields.items[i];

		if (!field->fetch)
			continue;
		text_printf(&key, " %s:", field->name);
		cast_spell(field->cast, &key);
	}
	return arena_strdup(arena, key.bytes);
}

static void join_event(struct planner *planner, struct probe *probe)
{
	struct arena *arena = planner->arena;

	probe->event_number = names_add(&planner->keys, event_key(planner, probe));
	/* A numbered name may be one that another point has chosen. */
	while (probe->event_number == planner->events.strings.count) {
		uint32_t ordinal =
			tally(&planner->stems, &planner->events_of_stem, probe->event, arena);

		names_add(&planner->events,
			  event_name(probe->event, ordinal, planner->budget->name_limit, arena));
	}
	probe->event = planner->events.strings.items[probe->event_number];
}

probe_vec plan_probes(struct answers answers, const struct budget *budget)
{
	struct planner planner = {.arena = answers.items->arena, .budget = budget};
	probe_vec probes = {0};

	for (size_t i = 0; i < answers.count; i++) {
		const struct answer *answer = &answers.items[i];

		vec_each(site, &answer->point->sites) {
			if (is_given(site, budget->is_for_boot))
				vec_push(planner.arena, &probes, lone_probe(answer, site, budget));
		}
	}
	if (probes.count == 1)
		return probes;
	vec_each(probe, &probes)
		join_event(&planner, probe);
	names_release(&planner.stems);
	names_release(&planner.lines);
	names_release(&planner.keys);
	names_release(&planner.events);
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
