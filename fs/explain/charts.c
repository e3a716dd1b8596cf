#include "fs/explain/charts.h"

#include "fs/event/path_name.h"
#include "fs/explain/errnos.h"
#include "resolver/base/hash.h"
#include "resolver/point/find_path.h"

enum {
	MOST_NAMES = 1 << 16 /* that are remembered */
};

static struct chart *matching_chart(const struct target *target, const struct waypoint_name *name)
{
	struct chart *chart = target ? resolver_chart(target->resolver, name->routine) : NULL;

	if (!chart || chart->digest == name->digest)
		return chart;
	chart_destroy(chart);
	return NULL;
}

/* A module's name is in the event's, and is printed with most of its addresses. */
static struct chart *find_chart(struct charts *charts, const struct trace_event *event,
				const struct path_name *name, const struct target **target)
{
	struct chart *chart;

	*target = room_target(charts->room, event->at.module);
	chart = matching_chart(*target, &name->waypoint);
	for (size_t length = 1; !chart && length + 2 < name->words_length; length++) {
		if (!str_starts_with(event->name + length, "__"))
			continue;
		AUTO_FREE char *module = xprintf("%.*s", (int)length, event->name);

		*target = room_target(charts->room, module);
		chart = matching_chart(*target, &name->waypoint);
	}
	return chart;
}

/* The words may have been cut short. Those that the user has chosen stand for the routine. */
static uint32_t asked_function(struct chart *chart, const char *words, size_t length)
{
	const char *module = chart->body.image->module_name;
	struct body *body = &chart->body;
	uint32_t found = NO_INDEX;

	if (module && length > strlen(module) + 2 && str_starts_with(words, module))
		words += strlen(module) + 2, length -= strlen(module) + 2;
	for (uint32_t i = 0; i < body->copy_count; i++) {
		const struct copy *copy = body_copy(body, body->routine + i);
		const char *name = copy_name(body, copy);

		if (!strncmp(name, words, length) && (found == NO_INDEX || !name[length]))
			found = copy->function;
	}
	return found != NO_INDEX ? found : body_routine(body)->function;
}

static const char *source_line(void *context, const struct position *position)
{
	const struct followed *followed = context;

	return room_source_line(followed->room, followed->target, position);
}

static const char *error_name(void *context, uint32_t error)
{
	const struct followed *followed = context;

	return errno_name(followed->target->image->arch, error);
}

static struct followed *follow(struct charts *charts, const struct trace_event *event,
			       const struct path_name *name)
{
	const struct target *target;
	struct chart *chart = find_chart(charts, event, name, &target);

	if (!chart) {
		AUTO_FREE char *reason = xprintf(
			"the events of the path of %.*s are not this image's: they were made for "
			"another build, with other -o options, or by another version of probefs",
			(int)name->words_length, event->name);

		room_add_gap(charts->room, -1, reason);
		return arena_new(&charts->arena, struct followed);
	}
	struct followed *followed = arena_new(&charts->arena, struct followed);

	*followed = (struct followed){charts->room, target, .chart = chart};
	vec_push(&charts->arena, &followed->asked,
		 asked_function(chart, event->name, name->words_length));
	script_write(chart, followed->asked.items[0],
		     (struct source_access){source_line, error_name, followed});
	for (size_t i = 0; i < chart->flow->nodes.count; i++)
		followed->may_tail_call |= chart->nodes[i].transfer == TRANSFER_TAIL_CALL;
	vec_push(&charts->arena, &charts->all, followed);
	return followed;
}

const struct path_event *charts_find(struct charts *charts, const struct trace_event *event)
{
	static const struct path_event unreadable = {NULL, NO_INDEX};
	uint64_t key = hash_string(0, event->name);
	struct path_event *found = memo_find(&charts->events, key);
	struct path_name name;

	if (found || !path_name_parse(event->name, &name) || !event->field_count)
		return found;
	if (charts->events.count == MOST_NAMES)
		return &unreadable;
	uint64_t routine_key =
		hash_number(hash_bytes(name.waypoint.digest, event->name, name.words_length),
			    name.waypoint.routine);
	struct followed *followed = memo_find(&charts->routines, routine_key);

	if (!followed)
		memo_keep(&charts->routines, routine_key, followed = follow(charts, event, &name));
	found = arena_new(&charts->arena, struct path_event);
	*found = (struct path_event){followed->chart ? followed : NULL, name.waypoint.number};
	memo_keep(&charts->events, key, found);
	return found;
}

void charts_release(struct charts *charts)
{
	vec_each(followed, &charts->all)
		chart_destroy((*followed)->chart);
	memo_release(&charts->events);
	memo_release(&charts->routines);
	arena_release(&charts->arena);
}
