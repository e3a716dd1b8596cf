#include "fs/explain/known_points.h"

#include "fs/event/boot_plan.h"
#include "fs/event/event_name.h"
#include "fs/explain/name_guesses.h"
#include "fs/explain/tree_paths.h"
#include "resolver/base/hash.h"
#include "resolver/base/memo.h"

enum {
	/* Calls may hold on to sites, so points are never dropped. No more come after this. */
	MAX_KEPT_BYTES = 512 << 20,
	MAX_UNKNOWN_NAMES = 1 << 16,
};

struct known_points {
	struct reading_room *room;
	struct memo points;  /* by request */
	struct memo by_name; /* of struct named_sites */
	struct memo by_stem; /* likewise, for events whose ordinal is not what it would be here */
	struct memo unknown_names;
	struct arena arena;
};

struct named_sites {
	struct event_sites sites;
	const struct point *point;
};

struct known_points *known_points_create(struct reading_room *room)
{
	struct known_points *known = xcalloc(1, sizeof(*known));

	known->room = room;
	return known;
}

void known_points_destroy(struct known_points *known)
{
	memo_release(&known->points);
	memo_release(&known->by_name);
	memo_release(&known->by_stem);
	memo_release(&known->unknown_names);
	arena_release(&known->arena);
	free(known);
}

static const struct point *resolve(struct known_points *known, const struct target *target,
				   struct request *request, struct error *error)
{
	uint64_t key = hash_number(hash_request(request), (uintptr_t)target);
	struct point *point = memo_find(&known->points, key);
	struct point made = {0};

	if (point)
		return point;
	request->detail = DETAIL_FULL;
	if (known->arena.size > MAX_KEPT_BYTES) {
		error_set(error, ENOMEM, "the trace has too many points");
		return NULL;
	}
	if (!resolver_resolve(target->resolver, request, &made, error)) {
		arena_release(&made.arena);
		return NULL;
	}
	arena_adopt(&known->arena, &made.arena);
	point = arena_copy(&known->arena, &made, 1, sizeof(made));
	memo_keep(&known->points, key, point);
	return point;
}

/* A later point takes a name from an earlier one. */
static struct event_sites *file_site(struct known_points *known, struct memo *memo,
				     const char *name, const struct answer *answer,
				     const struct site *site)
{
	uint64_t key = hash_string(0, name);
	struct named_sites *named = memo_find(memo, key);

	if (!named || named->point != answer->point) {
		named = arena_new(&known->arena, struct named_sites);
		*named = (struct named_sites){{answer->target, .has_their_fields = true},
					      answer->point};
		memo_keep(memo, key, named);
	}
	if (!named->sites.sites.count || *vec_last(&named->sites.sites) != site)
		vec_push(&known->arena, &named->sites.sites, site);
	return &named->sites;
}

static bool add_query(struct known_points *known, const struct target *target, struct query *query,
		      struct error *error)
{
	uint64_t key = hash_string(hash_number(hash_request(&query->request), (uintptr_t)target),
				   query->event);
	AUTO_ARENA struct arena arena = {0};
	struct answer answer = {target, query, resolve(known, target, &query->request, error),
				&arena};

	if (!answer.point || memo_find(&known->points, key))
		return answer.point;
	memo_keep(&known->points, key, (void *)answer.point);
	probe_vec probes = plan_probes(answers_of_one(&answer), &tracefs_budget);

	vec_each(probe, &probes)
		file_site(known, &known->by_name, probe->event, &answer, probe->site)->field_count =
			probe->field_count;
	vec_each(site, &answer.point->sites) {
		file_site(known, &known->by_stem, event_stem(&answer, site, MAX_EVENT_NAME),
			  &answer, site);
		file_site(known, &known->by_stem, event_stem(&answer, site, BOOTCONFIG_NAME_LIMIT),
			  &answer, site);
	}
	return true;
}

bool known_points_add_path(struct known_points *known, const char *path, struct error *error)
{
	AUTO_ARENA struct arena arena = {0};
	size_t point_count = known->points.count;
	const struct target *target;
	struct query query = {0};
	/* The events of a path tell their own point. */
	bool is_added =
		query_of_path(known->room, path, &target, &query, &arena, error) &&
		(query.request.kind == POINT_PATH || add_query(known, target, &query, error));

	/* A point may refer to the words of its request. */
	if (known->points.count != point_count)
		arena_adopt(&known->arena, &arena);
	return is_added;
}

static const char *without_ordinal(const char *name, struct arena *arena)
{
	size_t length = strlen(name);
	size_t start = length;

	while (start && is_digit(name[start - 1]))
		start--;
	if (start == length || length - start + strlen("__") > ORDINAL_ROOM ||
	    start <= strlen("__") || !str_starts_with(name + start - strlen("__"), "__"))
		return name;
	return arena_strndup(arena, name, start - strlen("__"));
}

static void add_described(struct known_points *known, const struct target *target, const char *stem,
			  struct request *request)
{
	struct error error;
	struct answer answer = {target, .point = resolve(known, target, request, &error)};

	if (!answer.point || !answer.point->sites.count)
		return;
	vec_each(site, &answer.point->sites)
		file_site(known, &known->by_stem, stem, &answer, site);
	struct event_sites *sites = memo_find(&known->by_stem, hash_string(0, stem));

	sites->has_their_fields = false;
}

static bool guess_in(struct known_points *known, const struct target *target, const char *stem,
		     const char *symbol)
{
	AUTO_ARENA struct arena arena = {0};
	size_t point_count = known->points.count;
	struct guess guess;
	struct error error;

	if (!target || !guess_request(target, stem, symbol, &guess, &arena))
		return false;
	if (guess.is_proven)
		add_query(known, target, &(struct query){.request = guess.request}, &error);
	else if (known->arena.size <= MAX_KEPT_BYTES)
		add_described(known, target, stem, &guess.request);
	if (known->points.count != point_count)
		arena_adopt(&known->arena, &arena);
	return true;
}

/* A return, and a bare number, do not show their module. The event's name begins with it. */
static void guess(struct known_points *known, const char *stem, const struct printed_address *at)
{
	AUTO_ARENA struct arena arena = {0};
	const char *end = *stem ? strstr(stem + 1, "__") : NULL;

	if (guess_in(known, room_target(known->room, at->module), stem, at->symbol) || at->size ||
	    !end)
		return;
	const char *module = arena_strndup(&arena, stem, (size_t)(end - stem));

	guess_in(known, room_target(known->room, module), stem, at->symbol);
}

/* Those with the very name come first, and so win where several are at one address. */
static const struct event_sites *gather(struct known_points *known, const char *name,
					const char *stem)
{
	struct named_sites *exact = memo_find(&known->by_name, hash_string(0, name));
	struct named_sites *all = memo_find(&known->by_stem, hash_string(0, name))
					  ?: memo_find(&known->by_stem, hash_string(0, stem));

	if (!exact || !all || exact->point != all->point)
		return exact ? &exact->sites : all ? &all->sites : NULL;
	if (exact->sites.sites.count < all->sites.sites.count) {
		vec_each(site, &all->sites.sites)
			vec_push(&known->arena, &exact->sites.sites, *site);
	}
	return &exact->sites;
}

const struct event_sites *known_points_find(struct known_points *known,
					    const struct trace_event *event)
{
	AUTO_ARENA struct arena arena = {0};
	const char *stem = without_ordinal(event->name, &arena);
	const struct event_sites *sites = gather(known, event->name, stem);
	uint64_t key = hash_string(hash_string(0, event->name), event->at.module);

	if (sites || memo_find(&known->unknown_names, key))
		return sites;
	guess(known, stem, &event->at);
	if (stem != event->name && !gather(known, event->name, stem))
		guess(known, event->name, &event->at);
	sites = gather(known, event->name, stem);
	if (known->unknown_names.count == MAX_UNKNOWN_NAMES)
		memo_release(&known->unknown_names);
	if (!sites)
		memo_keep(&known->unknown_names, key, known);
	return sites;
}
