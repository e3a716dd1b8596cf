#include "fs/event/event_name.h"

#include <inttypes.h>

#include "fs/event/path_name.h"
#include "resolver/base/hash.h"

enum {
	HASH_ROOM = sizeof("__01234567") - 1
};

static uint64_t hash_argument(uint64_t hash, const struct argument *argument)
{
	const struct cast *cast = &argument->cast;
	const uint8_t traits[] = {
		(uint8_t)argument->kind,
		argument->is_optional,
		argument->is_user,
		(uint8_t)cast->kind,
		cast->bits,
		cast->bit_width,
		cast->bit_offset,
		cast->count,
	};

	hash = hash_bytes(hash, traits, sizeof(traits));
	hash = hash_string(hash_string(hash, argument->name), argument->word);
	hash = hash_number(hash, (uint64_t)argument->number);
	vec_each(step, &argument->steps) {
		hash = hash_string(hash_number(hash, step->kind), step->word);
		hash = hash_number(hash, (uint64_t)step->number);
	}
	return hash;
}

uint64_t hash_request(const struct request *request)
{
	const uint8_t traits[] = {(uint8_t)request->kind, request->function_is_glob,
				  request->has_arguments};
	uint64_t hash = hash_bytes(0, traits, sizeof(traits));

	hash = hash_string(hash_string(hash, request->function), request->file);
	hash = hash_string(hash_string(hash, request->pattern), request->provider);
	hash = hash_number(hash_number(hash, request->line), request->offset);
	if (request->wants_exits)
		hash = hash_number(hash, true);
	vec_each(argument, &request->arguments)
		hash = hash_argument(hash, argument);
	return hash;
}

/* An identifier of at most `length` characters: what fits of `words`, and a hash of them all. */
static const char *hashed_name(const char *words, uint64_t seed, size_t length, struct arena *arena)
{
	char *name = arena_printf(arena, "%s%s", is_digit(*words) ? "_" : "", words);

	for (char *at = name; *at; at++) {
		if (!is_word_char(*at))
			*at = '_';
	}
	return arena_printf(arena, "%.*s__%08" PRIx32, (int)(length - HASH_ROOM), name,
			    (uint32_t)hash_string(seed, words));
}

/* Removes `mark` and the number behind it from the end of a name. */
static bool cut_numbered_suffix(char *name, const char *mark)
{
	char *digits = name + strlen(name);
	size_t length = strlen(mark);

	while (digits > name && is_digit(digits[-1]))
		digits--;
	if (!*digits || (size_t)(digits - name) <= length ||
	    !str_starts_with(digits - length, mark))
		return false;
	*(digits - length) = '\0';
	return true;
}

static bool cut_suffix(char *name, const char *suffix)
{
	if (!str_ends_with(name, suffix))
		return false;
	name[strlen(name) - strlen(suffix)] = '\0';
	return true;
}

static bool has_function(const struct resolver *resolver, const char *name)
{
	return resolver && resolver_function_named(resolver, name) != NO_INDEX;
}

/* Whether a function is called what an event of another one is: foo_L7, foo__return, foo__2. */
static bool is_named_like_event(const struct answer *answer, const char *function)
{
	const struct resolver *resolver = answer->target->resolver;
	char *name = arena_strdup(answer->arena, function);

	if (cut_numbered_suffix(name, "__") && has_function(resolver, name))
		return true;
	return (cut_suffix(name, "__return") || cut_numbered_suffix(name, "_L")) &&
	       has_function(resolver, name);
}

static bool has_event_per_line(const struct request *request)
{
	return request->kind == POINT_LINES || request->kind == POINT_PATTERN;
}

/* What a site is, in perf's words for it. */
static const char *describe(const struct request *request, const struct site *site,
			    struct arena *arena)
{
	bool is_named = request->function && !request->function_is_glob;
	const char *function = is_named ? request->function : site->function ?: "probe";

	switch (request->kind) {
	case POINT_ENTRY:
	case POINT_PATH:
		break;
	case POINT_RETURN:
		return arena_printf(arena, "%s__return", function);
	case POINT_LINE:
		return arena_printf(arena, "%s_L%" PRIu32, function, request->line);
	case POINT_LINES:
	case POINT_PATTERN:
		return arena_printf(arena, "%s_L%" PRIu32, function, site->relative_line);
	case POINT_OFFSET:
		return arena_printf(arena, "%s_%" PRIu64, function, request->offset);
	case POINT_FILE_LINE:
		return arena_printf(arena, "%s_L%" PRIu32, basename(request->file), request->line);
	case POINT_ADDRESS:
		return arena_printf(arena, "at_%" PRIx64, request->offset);
	case POINT_MARKER:
		return arena_printf(arena, "%s_%s", request->provider ?: "sdt", function);
	}
	return function;
}

/* Whether the description says all that there is to the request. */
static bool is_plain(const struct answer *answer)
{
	const struct request *request = &answer->query->request;

	if (request->has_arguments || request->file || request->function_is_glob ||
	    request->wants_exits)
		return false;
	if (request->kind == POINT_ENTRY)
		return !is_named_like_event(answer, request->function);
	return request->kind == POINT_RETURN || request->kind == POINT_LINE;
}

static const char *chosen_stem(const struct answer *answer, const struct site *site, size_t limit)
{
	const char *stem = answer->query->event;

	if (has_event_per_line(&answer->query->request))
		stem = arena_printf(answer->arena, "%s_L%" PRIu32, stem, site->relative_line);
	return strlen(stem) <= limit ? stem
				     : hashed_name(stem, 0, limit - ORDINAL_ROOM, answer->arena);
}

const char *event_stem(const struct answer *answer, const struct site *site, size_t limit)
{
	const struct request *request = &answer->query->request;
	const struct target *target = answer->target;
	struct error error;

	if (request->kind == POINT_PATH)
		return path_name_spell(answer, site, limit - ORDINAL_ROOM);
	if (answer->query->event)
		return chosen_stem(answer, site, limit);

	const char *stem = describe(request, site, answer->arena);

	if (target->image->module_name)
		stem = arena_printf(answer->arena, "%s__%s", target->image->module_name, stem);
	if (is_plain(answer) && event_name_check(stem, &error) &&
	    strlen(stem) + ORDINAL_ROOM <= limit && !has_function(target->kernel, stem))
		return stem;
	return hashed_name(stem, hash_request(request), limit - ORDINAL_ROOM, answer->arena);
}

bool have_one_stem(const struct answer *answer, const struct site *one, const struct site *other)
{
	return answer->query->request.kind != POINT_PATH && one->function == other->function &&
	       one->relative_line == other->relative_line;
}

const char *event_name(const char *stem, uint32_t ordinal, size_t limit, struct arena *arena)
{
	if (ordinal == 1)
		return stem;

	const char *suffix = arena_printf(arena, "__%" PRIu32, ordinal);

	if (strlen(stem) + strlen(suffix) > limit)
		stem = hashed_name(stem, 0, limit - strlen(suffix), arena);
	return arena_printf(arena, "%s%s", stem, suffix);
}

const char *event_group(const struct answer *answer)
{
	return answer->query->group ?: answer->target->group;
}
