/*
 * Each task has a stack of open calls. An interrupt begins and ends between two events of the task,
 * so its calls nest like any others. Every event has the stack pointer, which tells the calls of a
 * recursion apart, and shows when one has ended unseen.
 *
 * A call that ends within another becomes part of that one's story, and is told with it.
 */
#include "fs/explain/calls.h"

#include "fs/explain/story_output.h"

enum {
	BUCKETS = 1 << 10,
	MOST_OPEN = 1 << 12,
	MOST_HITS_OF_CALL = 1 << 13,
	LARGEST_CALL = 8 << 20, /* in bytes, with the stories inside it */
	/* Stack pointers that are further apart may be on different stacks. */
	SAME_STACK = 1 << 12,
};

#define ENDING_UNSEEN "the end of the call is not in the trace"

struct open_call {
	struct recording recording;
	struct call_facts facts;
	uint64_t stack; /* at its entry; 0 if that was not seen */
	struct open_call *outer;
	struct arena arena; /* holds this too */
};

struct task {
	int64_t key;
	struct open_call *innermost;
	struct task *next;
};

struct calls {
	struct charts charts;
	struct replayer *replayer;
	struct story_printer printer;
	story_listener *listener;
	void *context;
	size_t open_count;
	struct task *buckets[BUCKETS];
};

static void print(void *printer, const struct story *story, struct arena *arena)
{
	(void)arena;
	story_print(printer, story);
}

struct calls *calls_create(struct reading_room *room)
{
	struct calls *calls = xcalloc(1, sizeof(*calls));

	calls->charts.room = calls->printer.room = room;
	calls->replayer = replayer_create();
	calls_listen(calls, print, &calls->printer);
	return calls;
}

void calls_listen(struct calls *calls, story_listener *listener, void *context)
{
	calls->listener = listener;
	calls->context = context;
}

/* Every CPU's idle task has the pid 0. */
static struct task **task_link(struct calls *calls, const struct trace_event *event)
{
	int64_t key = event->pid > 0 ? event->pid : -2 - (int64_t)event->cpu;
	struct task **link = &calls->buckets[(uint64_t)key % BUCKETS];

	while (*link && (*link)->key != key)
		link = &(*link)->next;
	if (!*link) {
		*link = xcalloc(1, sizeof(**link));
		(*link)->key = key;
	}
	return link;
}

static void drop_if_idle(struct task **link)
{
	struct task *task = *link;

	if (task->innermost)
		return;
	*link = task->next;
	free(task);
}

static uint32_t current_leg(const struct open_call *call)
{
	return (uint32_t)call->recording.hits.count - 1;
}

/* `caller` is where it returned to, or NULL. */
static void end_innermost(struct calls *calls, struct task *task, const char *ending,
			  const struct printed_address *caller)
{
	struct open_call *call = task->innermost;
	struct open_call *outer = task->innermost = call->outer;
	AUTO_ARENA struct arena arena = call->arena;

	calls->open_count--;
	call->recording.ending = ending;
	struct story *story = story_of(calls->replayer, &call->recording, &arena);
	const struct target *target;
	uint64_t address = 0;

	story->facts = &call->facts;
	if (!outer || outer->arena.size + arena.size > LARGEST_CALL) {
		calls->listener(calls->context, story, &arena);
		return;
	}
	if (caller && !(room_locate(calls->charts.room, caller, &target, &address) &&
			target == outer->facts.followed->target))
		address = 0;
	arena_adopt(&outer->arena, &arena);
	vec_push(&outer->arena, &outer->recording.inner_calls,
		 {story, current_leg(outer),
		  address & ~(uint64_t)chart_arch(outer->recording.chart)->has_mode_bit});
}

static void end_all(struct calls *calls, const char *ending)
{
	for (size_t i = 0; i < BUCKETS && calls->open_count; i++) {
		while (calls->buckets[i]) {
			while (calls->buckets[i]->innermost)
				end_innermost(calls, calls->buckets[i], ending, NULL);
			drop_if_idle(&calls->buckets[i]);
		}
	}
}

static struct open_call *begin_call(struct calls *calls, struct task *task,
				    struct followed *followed, const struct trace_event *event)
{
	struct arena arena = {0};
	struct open_call *call = arena_new(&arena, struct open_call);

	call->recording.chart = followed->chart;
	call->facts = (struct call_facts){followed, arena_strdup(&arena, event->task), event->pid,
					  event->has_time, .start = event->nanoseconds};
	call->outer = task->innermost;
	call->arena = arena;
	calls->open_count++;
	return task->innermost = call;
}

static bool is_same_routine(const struct followed *one, const struct followed *other)
{
	return one->target == other->target &&
	       one->chart->body.routine == other->chart->body.routine;
}

/* Only a function that is jumped to begins where its caller did. */
static bool has_ended_before(const struct open_call *call, const struct followed *entered,
			     uint64_t stack)
{
	if (!call->stack || chart_arch(call->recording.chart)->stack_grows_up)
		return false;
	if (stack == call->stack)
		return call->facts.followed == entered || !call->facts.followed->may_tail_call;
	return stack > call->stack && stack - call->stack < SAME_STACK;
}

/* NULL if the event is to be passed over. */
static struct open_call *enter(struct calls *calls, struct task *task, struct followed *followed,
			       const struct trace_event *event, uint64_t stack)
{
	struct open_call *call = task->innermost;
	const struct chart *chart = followed->chart;

	if (call && call->stack == stack && is_same_routine(call->facts.followed, followed)) {
		struct followed *first = (struct followed *)call->facts.followed;

		if (first != followed) {
			vec_push(&calls->charts.arena, &first->asked, followed->asked.items[0]);
			followed->is_repeat = true;
			return NULL;
		}
		/* A loop may begin with the routine. */
		if (chart->blocks[chart->waypoints.items[ENTRY_WAYPOINT].block].ways_in.count)
			return call;
	}
	while (task->innermost && has_ended_before(task->innermost, followed, stack))
		end_innermost(calls, task, ENDING_UNSEEN, NULL);
	call = begin_call(calls, task, followed, event);
	call->stack = stack;
	return call;
}

/* Not every architecture's return probe has the stack pointer, so only a match counts there. */
static struct open_call *call_of_hit(const struct task *task, const struct followed *followed,
				     uint32_t waypoint, uint64_t stack)
{
	const struct arch *arch = chart_arch(followed->chart);
	bool is_return = waypoint == RETURN_WAYPOINT;
	int64_t popped = arch->link_register == NO_REGISTER ? arch->word_size : 0;
	int64_t depth = is_return ? -popped : followed->chart->waypoints.items[waypoint].depth;
	struct open_call *nearest = NULL;

	for (struct open_call *call = task->innermost; call; call = call->outer) {
		if (call->facts.followed != followed)
			continue;
		if ((is_return || depth >= 0) && call->stack == stack + (uint64_t)depth)
			return call;
		if (!nearest &&
		    (is_return || !call->stack || arch->stack_grows_up || stack <= call->stack))
			nearest = call;
		if (!call->stack)
			break;
	}
	return nearest;
}

static bool read_hit(const struct trace_event *event, const struct path_event *source,
		     struct hit *hit, uint64_t *readings)
{
	const struct chart *chart = source->followed->chart;
	const struct printed_field *field = event->fields;
	uint64_t number = source->waypoint;

	if (str_equal(field->name, WAYPOINT_FIELD) && !printed_number(field++->text, &number))
		return false;
	if (number >= chart->waypoints.count)
		return false;
	*hit = (struct hit){.waypoint = (uint32_t)number};
	for (; field < event->fields + event->field_count; field++) {
		size_t index = hit->reading_count++;

		if (index >= chart->waypoints.items[number].gauges.count ||
		    field->name[0] != gauge_letter(index) ||
		    !printed_number(field->text, &readings[index]))
			return false;
	}
	/* A format for boot may have cut the others. */
	return hit->reading_count;
}

static bool leads_only_out(const struct chart *chart, uint32_t waypoint)
{
	const u32_vec *ways = &chart->blocks[chart->waypoints.items[waypoint].block].ways;

	return ways->count == 1 && ways->items[0] == chart->exit;
}

static void record_hit(struct calls *calls, struct task *task, struct open_call *call,
		       const struct trace_event *event, struct hit hit, const uint64_t *readings)
{
	struct recording *recording = &call->recording;

	while (task->innermost != call)
		end_innermost(calls, task, ENDING_UNSEEN, NULL);
	hit.first_reading = (uint32_t)recording->readings.count;
	for (size_t i = 0; i < hit.reading_count; i++)
		vec_push(&call->arena, &recording->readings, readings[i]);
	vec_push(&call->arena, &recording->hits, hit);
	call->facts.end = event->nanoseconds;
	if (hit.waypoint == RETURN_WAYPOINT)
		end_innermost(calls, task, NULL, &event->caller);
	else if (!chart_has_return(recording->chart) &&
		 leads_only_out(recording->chart, hit.waypoint))
		end_innermost(calls, task, NULL, NULL);
	else if (recording->hits.count == MOST_HITS_OF_CALL)
		end_innermost(calls, task,
			      "the call is too long to be told at once, and goes on below", NULL);
}

bool calls_take(struct calls *calls, const struct trace_event *event)
{
	const struct path_event *source = charts_find(&calls->charts, event);
	uint64_t readings[MAX_GAUGES];
	struct hit hit;

	if (!source || !source->followed || source->followed->is_repeat)
		return source;
	if (!read_hit(event, source, &hit, readings)) {
		calls_note_loss(calls);
		room_add_gap(calls->charts.room, event->pid, "an event is cut short or garbled");
		return true;
	}
	if (calls->open_count == MOST_OPEN)
		end_all(calls, "too many calls are open at once to follow this one further");
	struct task **link = task_link(calls, event);
	struct open_call *call =
		hit.waypoint == ENTRY_WAYPOINT
			? enter(calls, *link, source->followed, event, readings[0])
			: call_of_hit(*link, source->followed, hit.waypoint, readings[0])
				  ?: begin_call(calls, *link, source->followed, event);

	if (call)
		record_hit(calls, *link, call, event, hit, readings);
	drop_if_idle(link);
	return true;
}

static void add_sighting(struct open_call *call, struct cue *cue, const struct trace_event *event,
			 const struct site *site)
{
	struct sighting sighting = {cue, .leg = current_leg(call)};
	const struct printed_field *printed = event->fields;

	vec_each(field, &site->fields) {
		struct sighted_value value = {.field = field};

		if (!field->fetch || printed == event->fields + event->field_count)
			continue;
		value.is_number = printed_number(printed->text, &value.number);
		value.printed = value.is_number ? NULL : arena_strdup(&call->arena, printed->text);
		vec_push(&call->arena, &sighting.values, value);
		printed++;
	}
	vec_push(&call->arena, &call->recording.sightings, sighting);
}

bool calls_observe(struct calls *calls, const struct trace_event *event,
		   const struct target *target, const struct site *site)
{
	if (!calls->open_count || site->kind == PROBE_RETURN)
		return false;
	struct task **link = task_link(calls, event);
	struct open_call *call = (*link)->innermost;
	struct cue *cue =
		call && call->facts.followed->target == target && call->arena.size < LARGEST_CALL
			? script_find(call->recording.chart, site)
			: NULL;

	/* An event at a routine's entry may be that of the next call in a recursion. */
	if (cue && cue->node == call->recording.chart->waypoints.items[ENTRY_WAYPOINT].node)
		cue = NULL;
	if (cue)
		add_sighting(call, cue, event, site);
	drop_if_idle(link);
	return cue;
}

void calls_note_loss(struct calls *calls)
{
	end_all(calls, "events were lost here");
}

void calls_destroy(struct calls *calls)
{
	end_all(calls, ENDING_UNSEEN);
	story_printer_release(&calls->printer);
	replayer_destroy(calls->replayer);
	charts_release(&calls->charts);
	free(calls);
}
