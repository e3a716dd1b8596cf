#include "fs/event/plan.h"

#include <inttypes.h>

#include "fs/event/event_kind.h"
#include "fs/event/event_name.h"
#include "fs/event/padding.h"
#include "fs/event/spelling.h"
#include "resolver/base/hash.h"
#include "resolver/base/memo.h"

enum {
	MAX_RECORD_SIZE = 3072, /* of the fields of an event, not counting the text of strings */
};

/* The events so far, while sites are being sorted into them. */
struct planner {
	struct arena *arena;
	const struct budget *budget;
	struct names stems;
	u32_vec events_of_stem;
	struct memo repeats;	  /* how often each line has come, by its hash */
	struct memo first_probes; /* of the events, by what a probe must have to join */
	struct names events;
	struct arena scratch;
	struct text spelling;
};

const struct budget tracefs_budget = {MAX_EVENT_NAME, MAX_ARGUMENTS, MAX_DEFINITION_LENGTH,
				      .is_for_lines = true};

/* What stands before the event's name. */
static void spell_heading(const struct probe *probe, struct text *text)
{
	const struct answer *answer = probe->answer;
	uint32_t slots = asked_slots(answer, probe->site->kind);

	text_repeat(text, event_kind_of(answer, probe->site->kind)->letter, 1);
	if (slots)
		text_printf(text, "%" PRIu32, slots);
	text_add(text, ":");
	text_add(text, event_group(answer));
	text_add(text, "/");
}

void probe_spell(const struct probe *probe, struct text *text)
{
	spell_heading(probe, text);
	text_add(text, probe->event);
	text_add(text, " ");
	text_add(text, probe->place);
	text_add(text, probe->fields);
}

const char *probe_line(const struct probe *probe)
{
	AUTO_TEXT struct text text = {0};

	probe_spell(probe, &text);
	return arena_strdup(probe->answer->arena, text.bytes);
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
	size_t taken = strlen(probe->event) + ORDINAL_ROOM + strlen(probe->place);
	const field_vec *fields = &probe->site->fields;
	AUTO_TEXT struct text text = {0};
	size_t length = 0;
	size_t size = 0;

	if (budget->is_for_lines) {
		spell_heading(probe, &text);
		taken += text.length + strlen(" ");
		text_truncate(&text, 0);
	}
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

static struct probe probe_named(const char *stem, const struct answer *answer,
				const struct site *site, const struct budget *budget)
{
	struct probe probe = {
		.answer = answer,
		.site = site,
		.event = stem,
		.place = place_spelling(&site->place, answer->arena),
	};

	if (site->reference_counter)
		probe.place = arena_printf(answer->arena, "%s(0x%" PRIx64 ")", probe.place,
					   site->reference_counter);
	fit_fields(answer, budget, &probe);
	return probe;
}

struct probe lone_probe(const struct answer *answer, const struct site *site,
			const struct budget *budget)
{
	return probe_named(event_stem(answer, site, budget->name_limit), answer, site, budget);
}

static void add_probes(const struct answer *answer, const struct budget *budget, probe_vec *probes)
{
	const struct site *named = NULL;
	const char *stem = NULL;

	vec_each(site, &answer->point->sites) {
		if (!is_given(site, budget->is_for_boot))
			continue;
		if (!named || !have_one_stem(answer, named, site))
			stem = event_stem(answer, named = site, budget->name_limit);
		vec_push(answer->arena, probes, probe_named(stem, answer, site, budget));
	}
}

/* How many times a string has come, this time included. */
static uint32_t tally(struct names *names, u32_vec *counts, const char *string, struct arena *arena)
{
	uint32_t number = names_add(names, string);

	if (number == counts->count)
		vec_push(arena, counts, 0);
	return ++counts->items[number];
}

/* How many times the probe's very line has come, this time included. */
static uint32_t count_repeat(struct planner *planner, const struct probe *probe)
{
	text_truncate(&planner->spelling, 0);
	probe_spell(probe, &planner->spelling);
	uint64_t key = hash_string(0, planner->spelling.bytes);
	uint32_t *count = memo_find(&planner->repeats, key);

	if (!count)
		memo_keep(&planner->repeats, key, count = arena_new(&planner->scratch, uint32_t));
	return ++*count;
}

/*
 * Probes may share an event if the names and types of their fields agree. The kernel refuses the
 * very same probe twice, so each repeat of one needs an event of its own.
 */
static uint64_t event_key(struct planner *planner, const struct probe *probe)
{
	struct text *key = &planner->spelling;

	if (!probe->answer->target->abilities->shared_events)
		return hash_number(0, planner->events.strings.count);
	uint32_t repeat = count_repeat(planner, probe);

	text_truncate(key, 0);
	spell_heading(probe, key);
	text_add(key, probe->event);
	for (size_t i = 0; i < probe->first_cut; i++) {
		const struct field *field = &probe->site->fields.items[i];

		if (!field->fetch)
			continue;
		text_add(key, " ");
		text_add(key, field->name);
		text_add(key, ":");
		cast_spell(field->cast, key);
	}
	return hash_number(hash_string(0, key->bytes), repeat);
}

static void join_event(struct planner *planner, struct probe *probe)
{
	struct arena *arena = planner->arena;

	const char *stem = probe->event;
	uint64_t key = event_key(planner, probe);
	const struct probe *first = memo_find(&planner->first_probes, key);

	if (first) {
		probe->event_number = first->event_number;
		probe->event = first->event;
		return;
	}
	memo_keep(&planner->first_probes, key, probe);
	probe->event_number = (uint32_t)planner->events.strings.count;
	/* A numbered name may be one that another point has chosen. */
	do {
		uint32_t ordinal = tally(&planner->stems, &planner->events_of_stem, stem, arena);

		probe->event = event_name(stem, ordinal, planner->budget->name_limit, arena);
	} while (names_add(&planner->events, probe->event) != probe->event_number);
}

probe_vec plan_probes(struct answers answers, const struct budget *budget)
{
	struct planner planner = {.arena = answers.items->arena, .budget = budget};
	probe_vec probes = {0};

	vec_reserve(planner.arena, &probes, count_given_sites(answers, budget->is_for_boot));
	for (size_t i = 0; i < answers.count; i++)
		add_probes(&answers.items[i], budget, &probes);
	if (probes.count == 1)
		return probes;
	vec_each(probe, &probes)
		join_event(&planner, probe);
	names_release(&planner.stems);
	memo_release(&planner.repeats);
	memo_release(&planner.first_probes);
	arena_release(&planner.scratch);
	text_release(&planner.spelling);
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
