/*
 * An address alone does not tell the line: several begin at one instruction. So the event's name
 * gives the sites that it may be from, and the address picks one. Only if that fails does the
 * event get the line of its instruction.
 */
#include "fs/explain/event_sources.h"

#include "resolver/base/hash.h"
#include "resolver/browse/holder.h"
#include "resolver/browse/printed_size.h"
#include "resolver/point/frames.h"

enum {
	MAX_KEPT_BYTES = 32 << 20
};

void event_sources_release(struct event_sources *sources)
{
	memo_release(&sources->memo);
	arena_release(&sources->arena);
}

void event_sources_tidy(struct event_sources *sources)
{
	uint64_t epoch = room_epoch(sources->preamble->room) + sources->preamble->count;

	if (epoch != sources->epoch || sources->arena.size > MAX_KEPT_BYTES)
		event_sources_release(sources);
	sources->epoch = epoch;
}

/* The addresses, as linked, that a symbol and an offset may mean. */
static u64_vec candidates_for(const struct image *image, const struct printed_address *at,
			      struct arena *arena)
{
	u64_vec addresses = {0};

	for (const struct symbol *symbol = symbol_named(&image->symbols, at->symbol); symbol;
	     symbol = symbol_next_namesake(&image->symbols, symbol)) {
		if (!at->size || symbol_has_printed_size(image, symbol, at->size))
			vec_push(arena, &addresses, symbol->address + at->offset);
	}
	return addresses;
}

/* A module's sections are loaded one by one, so its addresses do not even keep their low bits. */
static bool may_be_loaded_at(struct reading_room *room, const struct target *target,
			     uint64_t address, uint64_t number)
{
	const struct showing *showing = room_showing(room, target);
	uint64_t offset = (number & ~(uint64_t)target->image->arch->has_mode_bit) - address;

	if (showing->load_offset_is_known)
		return !image_wrap(target->image, offset - showing->load_offset);
	return target->image->kind != IMAGE_MODULE && offset % LOAD_ALIGNMENT == 0;
}

static bool is_at(const struct image *image, const struct site *site, const u64_vec *addresses,
		  const struct trace_event *event)
{
	const struct symbol *symbol =
		event->is_return ? symbol_at(&image->symbols, site->address) : NULL;

	vec_each(address, addresses) {
		/* A return is printed without the offset of its probe. */
		if (*address == site->address || (symbol && symbol->address == *address))
			return true;
	}
	return false;
}

/* How many of the event's fields are the site's, in their order. */
static size_t count_shared_fields(const struct site *site, const struct trace_event *event)
{
	size_t count = 0;

	vec_each(field, &site->fields)
		count += field->fetch && count < event->field_count &&
			 str_equal(field->name, event->fields[count].name);
	return count;
}

static bool is_same_line(const struct site *one, const struct site *other)
{
	const struct position *a = one->positions.items;
	const struct position *b = other->positions.items;

	return a && b && a->line == b->line && a->file && b->file && str_equal(a->file, b->file);
}

struct choice {
	const struct site *site;
	bool has_rival; /* at another address, and of the same line */
};

static struct choice choose_site(struct reading_room *room, const struct event_sites *named,
				 const struct trace_event *event, bool takes_any)
{
	AUTO_ARENA struct arena arena = {0};
	const struct image *image = named->target->image;
	u64_vec addresses = {0};
	struct choice best = {0};

	if (event->at.symbol)
		addresses = candidates_for(image, &event->at, &arena);
	vec_each(item, &named->sites) {
		const struct site *site = *item;

		if (event->at.symbol
			    ? !is_at(image, site, &addresses, event)
			    : !takes_any && !may_be_loaded_at(room, named->target, site->address,
							      event->at.offset))
			continue;
		if (best.site && best.site->address != site->address) {
			if (!is_same_line(best.site, site))
				return (struct choice){0};
			best.has_rival = true;
		}
		if (!best.site ||
		    count_shared_fields(site, event) > count_shared_fields(best.site, event))
			best.site = site;
	}
	return best;
}

/* Makes the symbol and the offset out of a bare number, whose address as linked is known. */
static void name_address(struct reading_room *room, const struct target *target, uint64_t address,
			 struct printed_address *at)
{
	const struct image *image = target->image;
	const struct symbol *symbol = symbol_at(&image->symbols, address);

	if (!symbol || image->kind == IMAGE_PROGRAM)
		return;
	if (!room_showing(room, target)->load_offset_is_known)
		room_set_load_offset(room, target,
				     (at->offset & ~(uint64_t)image->arch->has_mode_bit) - address);
	*at = (struct printed_address){symbol->name, image->module_name, address - symbol->address,
				       .loaded = at->offset, .has_offset = true};
}

static void take_address(struct event_sources *sources, uint64_t address,
			 struct event_source *source)
{
	struct point frames = {0};
	struct error error;

	if (resolver_frames(source->target->resolver, address, false, &frames, &error)) {
		source->position_count = frames.sites.items->positions.count;
		source->positions = arena_copy(&sources->arena, frames.sites.items->positions.items,
					       source->position_count, sizeof(struct position));
	} else {
		source->problem = arena_strdup(&sources->arena, error.text);
	}
	arena_release(&frames.arena);
}

static bool take_site(struct event_sources *sources, const struct trace_event *event,
		      struct event_source *source)
{
	struct reading_room *room = sources->preamble->room;
	const struct event_sites *named = known_points_find(sources->preamble->points, event);

	if (!named || (event->at.size && named->target != room_target(room, event->at.module)))
		return false;
	struct choice choice = choose_site(room, named, event, false);

	if (!choice.site && !event->at.symbol && named->target->image->kind == IMAGE_MODULE)
		choice = choose_site(room, named, event, true);
	if (event->at.symbol && symbol_named(&named->target->image->symbols, event->at.symbol))
		source->at.module = named->target->image->module_name;
	if (!choice.site || room_showing(room, named->target)->other_build)
		return false;
	if (!event->at.symbol && !choice.has_rival)
		name_address(room, named->target, choice.site->address, &source->at);
	source->target = named->target;
	if (!preamble_find(sources->preamble, event->name))
		source->planned_field_count = named->field_count;
	source->has_rival = choice.has_rival;
	source->site = named->has_their_fields ? choice.site : NULL;
	source->positions = choice.site->positions.items;
	source->position_count = MIN(choice.site->positions.count, choice.has_rival ? 1 : SIZE_MAX);
	/* A marker has no line of its own. */
	if (!choice.site->positions.count)
		take_address(sources, choice.site->address, source);
	return true;
}

/* What the event's address lacks, its definition may have. */
static void complete_address(struct reading_room *room, const struct defined_event *defined,
			     struct printed_address *at, struct arena *arena)
{
	const struct target *found_target = NULL;
	uint64_t found = 0;

	vec_each(place, &defined->places) {
		const struct target *target;
		uint64_t address;

		if (at->symbol) {
			if (!at->size && place->module)
				at->module = arena_strdup(arena, place->module);
		} else if (room_locate(room, place, &target, &address) &&
			   ((place->module && defined->places.count == 1) ||
			    may_be_loaded_at(room, target, address, at->offset))) {
			if (found_target && found != address)
				return;
			found_target = target;
			found = address;
		}
	}
	if (found_target)
		name_address(room, found_target, found, at);
}

static void take_instruction(struct event_sources *sources, bool is_return_address,
			     struct event_source *source)
{
	struct reading_room *room = sources->preamble->room;
	uint64_t address;

	if (room_locate_instruction(room, &source->at, is_return_address, &source->target,
				    &address))
		take_address(sources, address, source);
	else
		source->problem = arena_strdup(&sources->arena, room_problem(room));
}

/* A return, or a probe on the first instruction, is the function's as a whole. */
static void take_function(struct event_sources *sources, struct event_source *source)
{
	struct position own = source->positions[source->position_count - 1];

	own.line = holder_of(source->target->resolver, &own).first_line ?: own.line;
	source->positions = arena_copy(&sources->arena, &own, 1, sizeof(own));
	source->position_count = 1;
}

static struct event_source *start_source(struct event_sources *sources, uint64_t key,
					 const struct printed_address *at)
{
	struct event_source *source = arena_new(&sources->arena, struct event_source);

	source->at = *at;
	source->at.symbol = at->symbol ? arena_strdup(&sources->arena, at->symbol) : NULL;
	source->at.module = at->module ? arena_strdup(&sources->arena, at->module) : NULL;
	memo_keep(&sources->memo, key, source);
	return source;
}

static struct event_source *finish_source(struct reading_room *room, struct event_source *source)
{
	if (source->position_count)
		source->text = room_source_line(room, source->target, source->positions);
	return source;
}

struct event_source *event_source_of(struct event_sources *sources, const struct trace_event *event)
{
	struct reading_room *room = sources->preamble->room;
	uint64_t key = hash_printed_address(hash_string(event->is_return, event->name), &event->at);
	struct event_source *source = memo_find(&sources->memo, key);
	const struct target *target;
	uint64_t address;

	if (source)
		return source;
	const struct defined_event *defined = preamble_find(sources->preamble, event->name);

	source = start_source(sources, key, &event->at);
	source->field_count = defined ? defined->field_count : 0;
	/* This finds out if the size is of another build. */
	if (event->at.size)
		room_locate(room, &event->at, &target, &address);
	if (take_site(sources, event, source))
		return finish_source(room, source);
	if (defined)
		complete_address(room, defined, &source->at, &sources->arena);
	take_instruction(sources, false, source);
	if (source->position_count &&
	    (event->is_return || (source->at.symbol && !source->at.offset)))
		take_function(sources, source);
	return finish_source(room, source);
}

const struct event_source *event_source_of_caller(struct event_sources *sources,
						  const struct trace_event *event)
{
	uint64_t key = hash_printed_address(hash_string(0, NULL), &event->caller);
	struct event_source *source = memo_find(&sources->memo, key);

	if (source)
		return source;
	source = start_source(sources, key, &event->caller);
	take_instruction(sources, true, source);
	return source;
}
