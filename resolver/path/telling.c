/* Puts a replayed call in order: its lines by the inlined calls that they are in, and its result.
 */
#include "resolver/debuginfo/types.h"
#include "resolver/path/branching.h"
#include "resolver/path/carrying.h"
#include "resolver/path/origin.h"
#include "resolver/path/reckoning.h"

enum {
	MAX_ERRNO = 4095
};

struct replayer *replayer_create(void)
{
	return xcalloc(1, sizeof(struct replayer));
}

void replayer_destroy(struct replayer *replayer)
{
	free(replayer->terms.all.items);
	free(replayer->terms.journal.items);
	free(replayer->strides.items);
	free(replayer->scenes.items);
	free(replayer->reckonings.items);
	free(replayer->sightings.items);
	free(replayer->operands.items);
	free(replayer);
}

static bool read_result(const struct replayer *replayer, uint64_t *result)
{
	const struct chart *chart = replayer->chart;
	const struct field *field = &chart->script->result.field;
	const struct hit *last = vec_last(&replayer->recording->hits);
	const uint64_t *words = &replayer->recording->readings.items[last->first_reading + 1];
	unsigned word_bits = replayer->processor.word_bits;
	const struct term *term = term_at(&replayer->terms, replayer->result);

	if (!chart->script->has_result || replayer->recording->ending)
		return false;
	if (field->cast.bits > word_bits) {
		bool is_big = chart->body.image->big_endian;

		if (last->waypoint != RETURN_WAYPOINT || last->reading_count < 3)
			return false;
		*result = words[!is_big] << 32 | words[is_big];
		return true;
	}
	*result = field_number(field, term->bits);
	return term_is_known(term, field->cast.bits);
}

/* An `unsigned int` or a `short` is no errno; a pointer or an `unsigned long` may be. */
static uint32_t error_of(const struct field *field, uint64_t result, unsigned word_bits)
{
	int64_t number = sign_extend(result, field->cast.bits);
	bool may_fail = field->cast.kind == CAST_SIGNED ? field->cast.bits >= 32
							: field->cast.bits == word_bits;

	return may_fail && number < 0 && number >= -MAX_ERRNO ? (uint32_t)-number : 0;
}

struct teller {
	struct story *story;
	struct arena *arena;
	uint32_t current; /* episode */
};

static struct episode *episode_at(const struct teller *teller, uint32_t number)
{
	return &teller->story->episodes.items[number];
}

static void add_scene(struct teller *teller, struct scene scene)
{
	struct story *story = teller->story;

	scene.episode = teller->current;
	vec_push(teller->arena, &story->scenes, scene);
	for (uint32_t at = teller->current; at != NO_INDEX; at = episode_at(teller, at)->outer)
		episode_at(teller, at)->end_scene = (uint32_t)story->scenes.count;
}

static struct copy *caller_of(const struct copy *whole)
{
	return whole->parent ? whole->parent->whole : NULL;
}

static bool is_within(const struct copy *inner, const struct copy *outer)
{
	while (inner && inner != outer)
		inner = caller_of(inner);
	return inner;
}

/* Compilers may run a caller's statement before the last of an inlined call. */
static bool resume_episode(struct teller *teller, const struct copy *copy)
{
	enum {
		FURTHEST = 16
	};
	size_t count = teller->story->episodes.count;

	for (size_t i = count; i-- && count - i < FURTHEST;) {
		if (episode_at(teller, (uint32_t)i)->copy == copy) {
			teller->current = (uint32_t)i;
			return true;
		}
	}
	return false;
}

static void enter(struct teller *teller, struct copy *copy, bool is_new, uint32_t step)
{
	struct chart *chart = teller->story->chart;

	while (!is_within(copy, episode_at(teller, teller->current)->copy) && teller->current)
		teller->current = episode_at(teller, teller->current)->outer;
	if (!caller_of(copy) || (!is_new && (episode_at(teller, teller->current)->copy == copy ||
					     resume_episode(teller, copy))))
		return;
	struct copy *caller = caller_of(copy);

	while (!script_shows(chart, caller))
		caller = caller_of(caller);
	enter(teller, caller, false, step);
	while (episode_at(teller, teller->current)->copy != caller && teller->current)
		teller->current = episode_at(teller, teller->current)->outer;
	vec_push(teller->arena, &teller->story->episodes,
		 {copy_name(&chart->body, copy), copy, teller->current,
		  episode_at(teller, teller->current)->depth + 1,
		  .first_scene = (uint32_t)teller->story->scenes.count});
	teller->current = (uint32_t)teller->story->episodes.count - 1;
	add_scene(teller, (struct scene){SCENE_INLINED, .step = step});
}

static void tell(struct teller *teller, struct scene scene)
{
	bool is_entry = scene.cue && scene.cue->is_entry;

	if (scene.kind == SCENE_LINE)
		enter(teller, scene.place.copy, is_entry, scene.step);
	if (is_entry)
		episode_at(teller, teller->current)->arguments = scene.values;
	add_scene(teller, scene);
}

/* The scene of an origin is the last of its line, if no other line of its function came between. */
static struct scene *scene_of(struct replayer *replayer, const struct origin_place *origin)
{
	struct scene *scene = replayer->scenes.items;
	struct scene *end = scene + replayer->scenes.count;

	while (scene < end && scene->step <= origin->step)
		scene++;
	for (struct scene *near = scene; near-- > replayer->scenes.items;) {
		if (near->kind == SCENE_LINE && near->place.copy == origin->place.copy &&
		    near->place.line <= origin->place.line) {
			if (near->place.line == origin->place.line)
				return near;
			break;
		}
	}
	for (; scene < end; scene++) {
		if (scene->kind == SCENE_LINE && scene->place.copy == origin->place.copy)
			return scene->place.line == origin->place.line ? scene : NULL;
	}
	return NULL;
}

/* An inlined function that may hand an error back through a pointer need not return it. */
static bool returns_what_it_makes(struct chart *chart, struct copy *copy)
{
	struct type result = type_of(copy->ref);

	const struct scope *scope = scope_read(&copy->scope, &chart->body.arena);

	vec_each(variable, &scope->variables) {
		struct type type = type_of(variable->ref);

		if (variable->is_parameter && type.kind == TYPE_POINTER &&
		    result.kind == TYPE_POINTER && type_target(&type).kind == TYPE_SIGNED &&
		    type_target(&type).size >= 4)
			return false;
	}
	return result.kind == TYPE_POINTER || (result.kind == TYPE_SIGNED && result.size >= 4);
}

static void credit_episodes(struct teller *teller)
{
	for (uint32_t at = teller->current; at; at = episode_at(teller, at)->outer) {
		struct episode *episode = episode_at(teller, at);

		episode->has_origin = true;
		episode->has_result = returns_what_it_makes(teller->story->chart, episode->copy);
	}
}

static void tell_scenes(struct teller *teller, struct replayer *replayer)
{
	const struct origin *origin = &teller->story->origin;
	bool is_placed = origin->places.count == 1 && origin->places.items->place.line;
	bool is_missing = false;

	vec_each(place, &origin->places) {
		struct scene *scene = scene_of(replayer, place);

		if (scene)
			scene->is_origin = true;
		is_missing = !scene && is_placed;
	}
	for (size_t i = 0; i <= replayer->scenes.count; i++) {
		const struct scene *scene =
			i < replayer->scenes.count ? &replayer->scenes.items[i] : NULL;
		const struct origin_place *place = origin->places.items;

		if (is_missing && (!scene || scene->step > place->step ||
				   (scene->step == place->step && scene->kind == SCENE_CALL))) {
			tell(teller,
			     (struct scene){SCENE_LINE, .step = place->step, .place = place->place,
					    .position = place->positions.items[0],
					    .is_origin = true});
			credit_episodes(teller);
			is_missing = false;
		}
		if (scene)
			tell(teller, *scene);
		if (scene && scene->is_origin && is_placed)
			credit_episodes(teller);
	}
}

struct story *story_of(struct replayer *replayer, const struct recording *recording,
		       struct arena *arena)
{
	struct chart *chart = recording->chart;
	struct copy *routine = body_routine(&chart->body);
	struct story *story = arena_new(arena, struct story);
	struct episode own = {copy_name(&chart->body, routine), routine, .outer = NO_INDEX};

	replayer->recording = recording;
	replayer->chart = story->chart = chart;
	replayer->arena = arena;
	replay(replayer);
	reckon_values(replayer);
	story->has_entry = recording->hits.items->waypoint == ENTRY_WAYPOINT;
	story->has_ended = !recording->ending;
	story->has_gap = replayer->has_gap;
	story->forks = replayer->forks;
	story->stack_at_entry = replayer->processor.stack_at_entry;
	own.has_result = read_result(replayer, &story->result);
	if (own.has_result)
		story->error = error_of(&chart->script->result.field, story->result,
					replayer->processor.word_bits);
	if (story->error) {
		story->result = -(uint64_t)story->error;
		story->origin = origin_find(replayer, story->error);
		own.has_origin = true;
	}
	vec_push(arena, &story->episodes, own);
	story->scenes.capacity = replayer->scenes.count + 8;
	story->scenes.items = arena_alloc(arena, story->scenes.capacity, sizeof(struct scene));
	tell_scenes(&(struct teller){story, arena, 0}, replayer);
	story_mark_ways(story);
	if (!replayer->is_doubtful)
		story_carry_values(story);
	return story;
}
