#include "fs/event/path_name.h"

#include <inttypes.h>

#include "resolver/base/str.h"

#define MARK "__path_"

const char *path_name_spell(const struct answer *answer, const struct site *site, size_t limit)
{
	const struct waypoint_name *waypoint = &site->waypoint;
	const char *module = answer->target->image->module_name;
	struct arena *arena = answer->arena;
	const char *numbers = arena_printf(arena, MARK "%" PRIx32 "_%04" PRIx32, waypoint->routine,
					   waypoint->digest);
	char *words = arena_printf(arena, "%s%s%s", module ?: "", module ? "__" : "",
				   answer->query->event ?: site->function);

	if (!answer->target->abilities->immediates)
		numbers = arena_printf(arena, "%s_%" PRIx32, numbers, waypoint->number);
	else if (site->kind == PROBE_RETURN)
		numbers = arena_printf(arena, "%s_r", numbers);
	for (char *at = words; *at; at++) {
		if (!is_word_char(*at) || (at == words && is_digit(*at)))
			*at = '_';
	}
	return arena_printf(arena, "%.*s%s", (int)(limit - strlen(numbers)), words, numbers);
}

static bool take_hex(const char **at, uint32_t *number)
{
	size_t length = strspn(*at, "0123456789abcdef");

	if (!length || length > 8)
		return false;
	*number = (uint32_t)strtoul(*at, NULL, 16);
	*at += length;
	return true;
}

bool path_name_parse(const char *name, struct path_name *parsed)
{
	const char *at = NULL;

	for (const char *found = name; (found = strstr(found, MARK)); found++)
		at = found;
	if (!at)
		return false;
	*parsed = (struct path_name){(size_t)(at - name), .waypoint.number = NO_INDEX};
	at += strlen(MARK);
	if (!take_hex(&at, &parsed->waypoint.routine) || *at++ != '_' ||
	    strspn(at, "0123456789abcdef") != PATH_DIGEST_BITS / 4 ||
	    !take_hex(&at, &parsed->waypoint.digest))
		return false;
	if (str_starts_with(at, "_r"))
		at += 2;
	else if (*at == '_' && at[1] != '_' && (at++, !take_hex(&at, &parsed->waypoint.number)))
		return false;
	return !*at || str_starts_with(at, "__");
}
